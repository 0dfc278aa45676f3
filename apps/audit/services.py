from collections.abc import Mapping
from typing import Any, TypeVar

from django.db import models

from apps.accounts.models import User
from apps.audit.models import Event

Row = TypeVar("Row", bound=models.Model)


def record(
    *, user: User | None, action: str, subject: models.Model | None = None, **details: Any
) -> Event:
    """Add to the audit trail. `action` is `noun.verb`; `user` is None for the site itself."""
    event = Event(user=user, action=action, details=details)
    if subject is not None:
        event.subject_type = subject._meta.label_lower
        event.subject_id = str(subject.pk)
        event.subject = str(subject)
    event.save()
    return event


def update_and_record(*, user: User, action: str, subject: Row, changes: Mapping[str, Any]) -> Row:
    """Validate and save changes to a row, and record each one's old and new value."""
    # Read afresh: a model form has already written the new values into `subject`.
    row = type(subject)._default_manager.get(pk=subject.pk)
    changed = {}
    for name, new in changes.items():
        if (old := getattr(row, name)) != new:
            changed[name] = f"{old} → {new}"
            setattr(row, name, new)
    if changed:
        row.full_clean()
        row.save()
        record(user=user, action=action, subject=row, **changed)
    return row
