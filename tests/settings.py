"""The site's settings, in a throw-away home."""

import atexit
import os
import shutil
import tempfile

os.environ["RTQA_HOME"] = tempfile.mkdtemp(prefix="rtqa-test-")
atexit.register(shutil.rmtree, os.environ["RTQA_HOME"], ignore_errors=True)

from rtqa.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]  # for speed
WHITENOISE_AUTOREFRESH = True  # or each test's client would index the static files
