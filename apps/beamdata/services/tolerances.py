"""Saving a version of a tolerance set, and choosing the set in force."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.db import IntegrityError, transaction

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.beamdata.models import ToleranceChoice, ToleranceSet
from apps.beamdata.selectors import BUILT_IN, built_in_tolerances, tolerance_set_in_force
from apps.machines.models import Machine
from rtqa.errors import InputError
from rtqa.scans.checks.tolerances import ScanTolerances


@transaction.atomic
def tolerance_set_save(*, user: User, name: str, limits: Mapping[str, Any]) -> ToleranceSet:
    """The next version of `name`. Limits not given stay as in the last, or as built in."""
    require_role(user, Role.PHYSICIST)
    if name.casefold() == BUILT_IN.casefold():
        raise InputError("The built-in tolerances cannot change. Give your set another name.")
    last = ToleranceSet.objects.filter(name=name).first() or built_in_tolerances()
    before = asdict(last.tolerances)
    after = asdict(ScanTolerances.from_dict(before | dict(limits)))
    changes = {key: f"{before[key]} → {new}" for key, new in after.items() if new != before[key]}
    if last.pk and not changes:
        return last
    try:
        saved = ToleranceSet.objects.create(
            name=name, version=last.version + 1, limits=after, created_by=user
        )
    except IntegrityError as error:
        raise InputError(f"Someone has just saved {name}. Open it and edit it again.") from error
    record(user=user, action="tolerances.saved", subject=saved, **changes)
    return saved


@transaction.atomic
def tolerances_choose(*, user: User, machine: Machine | None, name: str) -> ToleranceSet:
    """For a machine, or with None for the site. No `name` goes back to the default."""
    require_role(user, Role.PHYSICIST)
    if name not in ("", BUILT_IN) and not ToleranceSet.objects.filter(name=name).exists():
        raise InputError(f"There is no tolerance set named {name}.")
    before = tolerance_set_in_force(machine)
    ToleranceChoice.objects.filter(machine=machine).delete()
    if name:
        ToleranceChoice.objects.create(machine=machine, name=name)
    after = tolerance_set_in_force(machine)
    record(user=user, action="tolerances.chosen", subject=machine, in_force=f"{before} → {after}")
    return after
