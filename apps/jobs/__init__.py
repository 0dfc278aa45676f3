"""Long work, run by Celery, with progress, log, cancel and retry."""
