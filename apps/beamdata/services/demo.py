"""Starting and removing the demo."""

from apps.accounts.models import User
from apps.beamdata.models import Baseline, ScanSet, SetCheck
from apps.beamdata.services.uploads import scan_set_delete
from apps.beamdata.tasks import build_demo
from apps.jobs.models import Job
from apps.jobs.services import job_start
from apps.machines.services import machine_create
from rtqa.scans.scan import Energy


def demo_start(*, user: User) -> Job:
    machine = machine_create(
        user=user, name="Demo linac", institution="Synthetic data", energies=[Energy(6)], demo=True
    )
    title = "Load the demo scans"
    return job_start(
        kind=build_demo, user=user, title=title, machine=machine, machine_id=machine.pk
    )


def demo_sets_delete() -> None:
    sets = ScanSet.objects.filter(machine__demo=True)
    Baseline.objects.filter(scan_set__in=sets).delete()
    SetCheck.objects.filter(scan_set__in=sets).purge()
    for scan_set in sets:
        scan_set_delete(scan_set=scan_set)
