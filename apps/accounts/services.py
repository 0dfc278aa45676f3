from datetime import timedelta
from typing import Any

from axes.utils import reset as lift_lock_out
from django.contrib.auth.password_validation import validate_password
from django.core import signing
from django.db import transaction
from knox.models import AuthToken

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record, update_and_record
from rtqa.errors import InputError

SETUP_KEY_LIFETIME = timedelta(hours=24)
TOKEN_DAYS = 365
_setup_signer = signing.TimestampSigner(salt="first-account", sep=".")


def setup_key_create() -> str:
    """The secret in the link that sets up the first account."""
    return _setup_signer.sign("setup")


def setup_key_is_valid(key: str) -> bool:
    try:
        _setup_signer.unsign(key, max_age=SETUP_KEY_LIFETIME)
    except signing.BadSignature:
        return False
    return not User.objects.exists()


@transaction.atomic
def first_account_create(*, password: str, **details: Any) -> User:
    if User.objects.exists():
        raise InputError("The first account has already been set up. Log in instead.")
    return _create(User(role=Role.ADMINISTRATOR, **details), password=password, by=None)


@transaction.atomic
def user_create(*, user: User, password: str, **details: Any) -> User:
    require_role(user, Role.ADMINISTRATOR)
    return _create(User(**details), password=password, by=user)


def _create(account: User, *, password: str, by: User | None) -> User:
    validate_password(password, account)
    account.set_password(password)
    account.full_clean()
    account.save()
    record(user=by, action="user.created", subject=account, role=account.role)
    return account


@transaction.atomic
def user_update(*, user: User, account: User, **changes: Any) -> User:
    require_role(user, Role.ADMINISTRATOR)
    account = update_and_record(user=user, action="user.changed", subject=account, changes=changes)
    if not User.objects.filter(role=Role.ADMINISTRATOR, is_active=True).exists():
        raise InputError("The site needs one active administrator. Appoint another first.")
    if not account.is_active:
        AuthToken.objects.filter(user=account).delete()
    return account


@transaction.atomic
def password_set(*, user: User, account: User, password: str) -> None:
    if account != user:
        require_role(user, Role.ADMINISTRATOR)
    validate_password(password, account)
    account.set_password(password)
    account.save(update_fields=["password"])
    lift_lock_out(username=account.username)
    record(user=user, action="user.password_changed", subject=account)


@transaction.atomic
def token_create(*, user: User, days: int = TOKEN_DAYS) -> str:
    """A new API token. Only its hash is stored, so it cannot be shown again."""
    row, token = AuthToken.objects.create(user=user, expiry=timedelta(days=days))
    record(user=user, action="token.created", subject=user, starts_with=row.token_key[:8])
    return token


@transaction.atomic
def token_revoke(*, user: User, token_key: str) -> None:
    deleted, _ = AuthToken.objects.filter(user=user, token_key=token_key).delete()
    if not deleted:
        raise InputError("You have no such token. It may have been revoked already.")
    record(user=user, action="token.revoked", subject=user, starts_with=token_key[:8])
