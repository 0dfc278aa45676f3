"""Starting and removing the demo's case."""

from apps.accounts.models import User
from apps.jobs.models import Job
from apps.jobs.services import job_start
from apps.patients.models import Case, Protocol
from apps.patients.services.deletion import cases_delete
from apps.patients.services.locking import lock_cases
from apps.patients.tasks import build_demo


def demo_start(user: User) -> None:
    job_start(kind=build_demo, user=user, title="Load the demo case")


def demo_delete() -> None:
    Job.objects.filter(kind=build_demo.name).delete()  # one still running stops at its next step
    lock_cases()
    if cases := list(Case.objects.filter(demo=True)):
        cases_delete(cases)
    Protocol.objects.filter(demo=True).purge()
