from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import ProtectedError

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record, update_and_record
from apps.machines.models import Beam, Machine
from rtqa.errors import InputError
from rtqa.scans.scan import Energy


@transaction.atomic
def machine_create(*, user: User, energies: Iterable[Energy] = (), **details: Any) -> Machine:
    require_role(user, Role.PHYSICIST)
    machine = Machine(**details)
    machine.full_clean()
    machine.save()
    record(user=user, action="machine.created", subject=machine)
    for energy in energies:
        beam_ensure(user=user, machine=machine, energy=energy)
    return machine


@transaction.atomic
def machine_update(*, user: User, machine: Machine, **changes: Any) -> Machine:
    require_role(user, Role.PHYSICIST)
    return update_and_record(user=user, action="machine.changed", subject=machine, changes=changes)


def machine_delete(*, user: User, machine: Machine) -> None:
    _delete(machine, user=user, advice=" Edit it and mark it as retired instead.")


@transaction.atomic
def beam_ensure(*, user: User, machine: Machine, energy: Energy) -> Beam:
    """The machine's beam of this energy, added if new. A planner's upload may bring a new one."""
    require_role(user, Role.PLANNER)
    fields: dict[str, Any] = {"machine": machine, "energy_mv": energy.mv, "fff": energy.fff}
    Beam(**fields).clean_fields()
    beam, is_new = Beam.objects.get_or_create(**fields)
    if is_new:
        record(user=user, action="beam.created", subject=beam)
    return beam


def beam_delete(*, user: User, beam: Beam) -> None:
    _delete(beam, user=user)


@transaction.atomic
def _delete(row: Machine | Beam, *, user: User, advice: str = "") -> None:
    require_role(user, Role.PHYSICIST)
    record(user=user, action=f"{row._meta.model_name}.deleted", subject=row)
    try:
        row.delete()
    except ProtectedError as error:
        raise InputError(f"{row} has data or results, so it cannot be deleted.{advice}") from error
