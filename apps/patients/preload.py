"""A worker that serves this app's jobs imports this as it starts."""

from django.urls import reverse

from apps.patients.services.uploads import uploads_sweep
from apps.patients.warming import warm_in_background

warm_in_background()
uploads_sweep()
reverse("home")  # a job's result has an address, and the first one imports every view
