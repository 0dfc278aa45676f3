"""A worker that serves this app's jobs imports this as it starts."""

from apps.patients.services.uploads import uploads_sweep
from apps.patients.warming import warm_in_background

warm_in_background()
uploads_sweep()
