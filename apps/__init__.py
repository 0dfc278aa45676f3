"""The site: one Django app per job."""
