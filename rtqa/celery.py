"""The Celery application: `celery --app rtqa.celery worker`."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "rtqa.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")  # they would load every view into each worker

app = Celery("rtqa")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.conf.imports = ["apps.jobs.worker"]
