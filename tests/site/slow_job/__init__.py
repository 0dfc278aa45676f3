"""An app that gives a live site some jobs to run. `settings.py` installs it."""
