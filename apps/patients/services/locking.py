import secrets

from apps.patients.models import SiteKey


def site_key() -> SiteKey:
    return SiteKey.objects.get_or_create({"secret": secrets.token_hex(32)}, pk=1)[0]


def lock_cases() -> None:
    """Wait for any other transaction that changes cases, and hold the next off."""
    SiteKey.objects.select_for_update().get(pk=site_key().pk)
