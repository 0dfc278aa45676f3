from dataclasses import dataclass

from django.db import transaction

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.common import extensions
from apps.jobs.models import Job
from apps.machines.models import Machine
from apps.reports.models import Report
from apps.reports.services import demo_reports_delete, latest_verdicts
from rtqa.analysis.verdicts import Verdict, overall
from rtqa.errors import InputError


@dataclass(frozen=True)
class MachineStatus:
    machine: Machine
    reports: list[Report]  # the latest of each kind, newest first

    @property
    def verdict(self) -> Verdict:
        return overall(Verdict(report.verdict) for report in self.reports)


def machine_statuses() -> list[MachineStatus]:
    machines = Machine.objects.filter(retired=False).prefetch_related("beams")
    statuses = {machine.pk: MachineStatus(machine, []) for machine in machines}
    for report in latest_verdicts():
        if status := statuses.get(report.machine_id or 0):
            status.reports.append(report)
    return list(statuses.values())


def needing_attention(user: User) -> list[extensions.Attention]:
    """Failures first, then warnings, then the rest."""
    items = [item for source in extensions.attention for item in source(user)]
    return sorted(items, key=lambda i: (i.verdict != Verdict.FAIL, i.verdict != Verdict.WARN))


def demo_exists() -> bool:
    return Machine.objects.filter(demo=True).exists()


@transaction.atomic
def demo_create(*, user: User) -> str | None:
    """Load every app's demo. Returns the first address that one of them suggests."""
    require_role(user, Role.PHYSICIST)
    if demo_exists():
        raise InputError("The demo is already loaded. Remove it to load it afresh.")
    addresses = [build(user) for build in extensions.demo_builder]
    record(user=user, action="demo.created")
    return next(filter(None, addresses), None)


@transaction.atomic
def demo_remove(*, user: User) -> None:
    require_role(user, Role.PHYSICIST)
    for remove in extensions.demo_remover:
        remove()
    demo_reports_delete()
    Job.objects.filter(machine__demo=True).delete()  # one still running stops at its next step
    Machine.objects.filter(demo=True).delete()
    record(user=user, action="demo.removed")
