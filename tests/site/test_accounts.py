import re
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from knox.models import AuthToken
from rest_framework.test import APIClient

from apps.accounts import services
from apps.accounts.models import User
from apps.audit.models import Event

PASSWORD = "a long test phrase"
NEW_ACCOUNT = {"username": "first", "password1": PASSWORD, "password2": PASSWORD}


def log_in(client, username, password):
    return client.post(reverse("accounts:login"), {"username": username, "password": password})


def whoami(token):
    return APIClient().get("/api/v1/users/me/", headers={"Authorization": f"Bearer {token}"})


def test_setup_link_makes_one_administrator_and_then_stops_working(client, db):
    link = reverse("accounts:setup", args=[services.setup_key_create()])
    assert client.post(link, NEW_ACCOUNT, follow=True).context["user"].is_administrator
    client.logout()
    assert client.post(link, {**NEW_ACCOUNT, "username": "second"}).status_code == 404
    assert User.objects.count() == 1


def test_setup_needs_the_printed_key(client, db):
    key = services.setup_key_create()
    assert client.post(reverse("accounts:setup", args=[key + "x"]), NEW_ACCOUNT).status_code == 404
    assert key not in client.get(reverse("accounts:login")).text
    assert not User.objects.exists()


def test_setup_refuses_a_weak_password(client, db):
    link = reverse("accounts:setup", args=[services.setup_key_create()])
    response = client.post(link, {"username": "first", "password1": "1234", "password2": "1234"})
    assert "too short" in response.text
    assert not User.objects.exists()


def test_failed_logins_lock_out_until_an_administrator_sets_a_password(client, client_as, planner):
    services.password_set(user=planner, account=planner, password=PASSWORD)
    for _ in range(5):
        log_in(client, "planner", "wrong")
    assert log_in(client, "planner", PASSWORD).status_code == 429
    assert Event.objects.filter(action="user.login_failed", subject="planner").count() >= 5

    new = {"new_password1": PASSWORD + "2", "new_password2": PASSWORD + "2"}
    client_as("administrator").post(reverse("accounts:user-password", args=[planner.pk]), new)
    assert log_in(client, "planner", PASSWORD + "2").url == "/"


def test_administrator_adds_a_user_with_a_role(client_as, client):
    client_as("administrator").post(reverse("accounts:user-add"), NEW_ACCOUNT | {"role": "planner"})
    account = User.objects.get(username="first")
    assert (account.is_planner, account.is_physicist) == (True, False)
    assert log_in(client, "first", PASSWORD).url == "/"


@pytest.mark.parametrize("path", ["/accounts/users/", "/accounts/users/add/", "/api/v1/users/"])
def test_physicist_cannot_manage_users(client_as, path):
    assert client_as("physicist").get(path).status_code == 403


def test_deactivating_a_user_ends_their_session_and_tokens(client_as, planner):
    session, token = client_as("planner"), services.token_create(user=planner)
    client_as("administrator").post(planner.get_absolute_url(), {"role": "planner"})
    assert session.get("/").status_code == 302
    assert whoami(token).status_code == 401
    assert Event.objects.get(action="user.changed").details == {"is_active": "True → False"}


def test_the_last_administrator_cannot_step_down(client_as, administrator):
    form = {"role": "viewer", "is_active": "on"}
    response = client_as("administrator").post(administrator.get_absolute_url(), form)
    assert "needs one active administrator" in response.text
    assert User.objects.get().is_administrator


def test_changing_a_password_needs_the_old_one_and_keeps_the_session(client_as, viewer):
    services.password_set(user=viewer, account=viewer, password=PASSWORD)
    client, page = client_as("viewer"), reverse("accounts:password")
    new = {"new_password1": PASSWORD + "2", "new_password2": PASSWORD + "2"}
    assert "entered incorrectly" in client.post(page, new | {"old_password": "wrong"}).text
    client.post(page, new | {"old_password": PASSWORD})
    assert User.objects.get().check_password(PASSWORD + "2")
    assert client.get("/").status_code == 200


def test_a_token_is_shown_once_and_only_its_owner_revokes_it(client_as):
    client, page = client_as("viewer"), reverse("accounts:tokens")
    token = re.search(r'id="new-token">(\w+)<', client.post(page, {"days": 30}).text)[1]
    assert token not in client.get(page).text
    revoke = reverse("accounts:token-revoke", args=[AuthToken.objects.get().token_key])
    client_as("planner").post(revoke)
    assert whoami(token).json()["role"] == "viewer"
    client.post(revoke)
    assert whoami(token).status_code == 401


def test_an_expired_token_is_refused(viewer):
    token = services.token_create(user=viewer)
    AuthToken.objects.update(expiry=timezone.now() - timedelta(seconds=1))
    assert whoami(token).status_code == 401
