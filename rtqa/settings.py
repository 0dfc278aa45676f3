"""Django settings. Everything a site may change comes from the environment: docs/operations.md."""

import os
import secrets
import tempfile
from contextlib import suppress
from datetime import timedelta
from importlib.util import find_spec
from pathlib import Path

import environ
from tzlocal import get_localzone_name

from rtqa import __version__

env = environ.Env()

RTQA_HOME = Path(env.str("RTQA_HOME", "") or "~/.rtqa").expanduser().resolve()
RTQA_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)


def _secret_key(path: Path) -> str:
    if not path.exists():
        # Linked into place whole, so that processes starting together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()


def _installed_at(package: str) -> Path:
    """A package's folder, found without the cost of importing it."""
    spec = find_spec(package)
    assert spec is not None
    return Path(str(spec.origin)).parent


SECRET_KEY = env.str("RTQA_SECRET_KEY", "") or _secret_key(RTQA_HOME / "secret-key")
DEBUG = env.bool("RTQA_DEBUG", False)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("RTQA_ALLOWED_HOSTS", default=[])]

# Each app's urls.py, api.py, tasks.py and hooks.py are found by name: docs/architecture.md.
RTQA_APPS = [
    "apps.common",
    "apps.accounts",
    "apps.audit",
    "apps.machines",
    "apps.jobs",
    "apps.registry",
    "apps.reports",
    "apps.home",
    "apps.beamdata",
    "apps.scanlibrary",
    "apps.beammodels",
    "apps.patients",
    "apps.viewer",
    "apps.dosecheck",
    "apps.optimisation",
    "apps.dosetraining",
    "apps.doseprediction",
]
INSTALLED_APPS = [
    *RTQA_APPS,
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_filters",
    "django_htmx",
    "django_tables2",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "knox",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "apps.common.middleware.protective_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "apps.common.middleware.RefusalMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "rtqa.urls"
WSGI_APPLICATION = "rtqa.wsgi.application"

USE_I18N = False
TIME_ZONE = env.str("RTQA_TIME_ZONE", "") or get_localzone_name() or "UTC"
FORMAT_MODULE_PATH = "apps.common.formats"

# Database and files

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database = env.db_url_config(env.str("DATABASE_URL", "") or "sqlite:///rtqa.sqlite3")
if "sqlite" in _database["ENGINE"]:
    _database["NAME"] = RTQA_HOME / _database["NAME"]
    _database["OPTIONS"] = {
        "init_command": "PRAGMA journal_mode=WAL",
        "transaction_mode": "IMMEDIATE",  # writers wait their turn instead of failing
        "timeout": 30,
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}

MEDIA_ROOT = RTQA_HOME / "files"  # has no URL: views hand files out after checking the user
DATA_UPLOAD_MAX_NUMBER_FILES = 2000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000  # a form may ask about every curve of a large upload
DATA_UPLOAD_MAX_MEMORY_SIZE = 20 * 2**20

# Templates and static files: inside the package in a wheel, beside it in a clone

_package = Path(__file__).parent
_assets = _package if (_package / "templates").is_dir() else _package.parent
if not os.access(_package, os.W_OK):  # Numba keeps its compiled kernels beside the code if it can
    os.environ.setdefault("NUMBA_CACHE_DIR", str(RTQA_HOME / "kernels"))
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "apps.common.forms.Renderer"
FILTERS_EMPTY_CHOICE_LABEL = "Any"
DJANGO_TABLES2_TEMPLATE = "django_tables2/bootstrap5.html"
DJANGO_TABLES2_TABLE_ATTRS = {"class": "table table-hover"}
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static", ("plotly", _installed_at("plotly") / "package_data")]
WHITENOISE_USE_FINDERS = True  # so that there is no collectstatic step

# Accounts

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "accounts:login"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_AGE = 12 * 3600
SESSION_COOKIE_NAME = "rtqa_session"
CSRF_FAILURE_VIEW = "apps.common.views.csrf_failure"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # a clinic may share one address
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked_out.html"

if env.bool("RTQA_HTTPS", False):  # behind a proxy that ends TLS
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_REDIRECT_EXEMPT = ["^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600

# API

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "knox.auth.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["apps.accounts.permissions.RolePermission"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_FILTER_BACKENDS": ["django_filters.rest_framework.DjangoFilterBackend"],
    "DEFAULT_PAGINATION_CLASS": "apps.common.pagination.Pagination",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "apps.common.refusals.api_exception_handler",
}
REST_KNOX = {"AUTH_HEADER_PREFIX": "Bearer"}
SPECTACULAR_SETTINGS = {
    "TITLE": "rtqa",
    "DESCRIPTION": "Send a personal token as `Authorization: Bearer <token>`.",
    "VERSION": __version__,
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_PERMISSIONS": ["rest_framework.permissions.IsAuthenticated"],
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
    "ENUM_NAME_OVERRIDES": {
        "VerdictEnum": "apps.reports.verdicts.VERDICT_CHOICES",
        "MethodEnum": "apps.scanlibrary.models.Method",
        "DoseMethodEnum": "apps.dosetraining.models.DoseMethod",
        "DoseStudyKindEnum": "apps.dosetraining.models.StudyKind",
        "CohortSourceEnum": "apps.dosetraining.models.Source",
    },
}

# Jobs

CELERY_BROKER_URL = env.str("BROKER_URL", "") or "filesystem://localhost"
if CELERY_BROKER_URL.startswith("filesystem:"):
    _messages = RTQA_HOME / "broker"
    _messages.mkdir(exist_ok=True)
    CELERY_BROKER_TRANSPORT = "apps.jobs.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(_messages),
        "data_folder_out": str(_messages),
        "control_folder": str(RTQA_HOME / "broker-control"),
        "polling_interval": 0.1,
    }
CELERY_TASK_DEFAULT_QUEUE = "quick"
# Not "gpu", where a planner would wait behind a training.
RTQA_PREDICTION_QUEUE = env.str("RTQA_PREDICTION_QUEUE", "") or "quick"
CELERY_TASK_IGNORE_RESULT = True  # the job's row holds the outcome
CELERY_WORKER_POOL = "solo"  # one process a worker: small, and it keeps its models loaded
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_BROKER_CONNECTION_MAX_RETRIES = None

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": env.str("RTQA_LOG_LEVEL", "WARNING")},
    "loggers": {"django": {"handlers": [], "level": "NOTSET"}},
}
