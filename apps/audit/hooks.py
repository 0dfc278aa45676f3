from typing import Any

from django.contrib.auth.signals import user_logged_in, user_login_failed
from django.dispatch import receiver

from apps.accounts.models import User
from apps.audit.services import record


@receiver(user_logged_in)
def record_login(user: User, **signal: Any) -> None:
    record(user=user, action="user.logged_in", subject=user)


@receiver(user_login_failed)
def record_failed_login(credentials: dict[str, Any], **signal: Any) -> None:
    # An unknown name is left out: it is often a password typed in the wrong box.
    account = User.objects.filter(username=credentials.get("username")).first()
    record(user=None, action="user.login_failed", subject=account)
