from rtqa import settings
from rtqa.settings import *  # noqa: F403

INSTALLED_APPS = [*settings.INSTALLED_APPS, "tests.site.slow_job"]
