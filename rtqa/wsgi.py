"""The web application: `gunicorn rtqa.wsgi`."""

import os
import resource
from contextlib import suppress

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rtqa.settings")

# Django holds each file of a large upload open, and a usual limit is 1,024 files.
_soft, _hard = resource.getrlimit(resource.RLIMIT_NOFILE)
with suppress(ValueError):
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(_soft, 4096), _hard))

application = get_wsgi_application()
reverse("home")  # imports every view now, so that the first visitor does not wait for it
