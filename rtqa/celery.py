"""The Celery application: `celery --app rtqa.celery worker`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rtqa.settings")

app = Celery("rtqa")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.imports = ["apps.jobs.worker"]
