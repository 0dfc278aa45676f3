"""Every URL of every app, against no login and against the lowest role."""

import re

import pytest
from django.urls import URLResolver, get_resolver

PUBLIC = {"/health/", "/accounts/login/"}
SETUP = "/accounts/setup/1/"
# A viewer may change only their own account; the job services decide for themselves.
VIEWER_MAY_POST = re.compile(
    r"/accounts/(login|logout|password|tokens|setup)/|.*/jobs/1/(cancel|retry)/"
    r"|.*/patients/search/"  # only reads, by POST so that names stay out of addresses
)


def every_path(patterns=None, prefix="/"):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        part = re.sub(r"\(\?P<\w+>[^)]*\)|<[^>]+>", "1", str(entry.pattern)).strip("^$")
        if isinstance(entry, URLResolver):
            yield from every_path(entry.url_patterns, prefix + part)
        else:
            yield prefix + part


def test_the_walk_finds_pages_and_api_routes():
    assert {"/", "/machines/1/edit/", "/api/v1/reports/1/pdf/", SETUP} <= set(every_path())


@pytest.mark.parametrize("method", ["get", "post", "delete"])
def test_everything_but_health_and_login_needs_a_login(client, db, method):
    def is_guarded(path):
        response = getattr(client, method)(path)
        to_login = response.get("Location", "").startswith("/accounts/login/?next=")
        return to_login or response.status_code == (404 if path == SETUP else 401)

    assert {path for path in every_path() if not is_guarded(path)} == PUBLIC


def test_a_viewer_can_post_nowhere(client_as):
    client = client_as("viewer")
    paths = [path for path in every_path() if not VIEWER_MAY_POST.match(path)]
    answers = {path: client.post(path).status_code for path in paths}
    assert {path: code for path, code in answers.items() if code not in (403, 405)} == {}


def test_no_page_of_an_empty_site_breaks(client_as):
    client = client_as("administrator")
    answers = {path: client.get(path).status_code for path in every_path()}
    assert {path: code for path, code in answers.items() if code >= 500} == {}
    assert answers["/api/v1/schema/"] == answers["/api/v1/docs/"] == 200


def test_pages_forbid_inline_and_foreign_scripts(client, db):
    policy = client.get("/accounts/login/")["Content-Security-Policy"]
    assert policy.startswith("default-src 'self';")
    assert "script-src" not in policy


def test_a_refusal_says_which_role_is_needed(client_as):
    response = client_as("planner").get("/machines/add/")
    assert response.status_code == 403
    assert "needs the physicist role" in response.text


def test_an_unexpected_error_shows_a_plain_page(client_as, monkeypatch):
    monkeypatch.setattr("apps.home.services.machine_statuses", lambda: 1 / 0)
    client = client_as("viewer")
    client.raise_request_exception = False
    response = client.get("/")
    assert response.status_code == 500
    assert "Something went wrong" in response.text
    assert "ZeroDivisionError" not in response.text


def test_no_page_is_left_in_a_cache(client_as):
    assert "no-store" in client_as("viewer").get("/reports/")["Cache-Control"]
