import time

from django.conf import settings

from apps.jobs.kinds import job
from apps.machines.models import Machine
from apps.reports.services import report_create
from rtqa.analysis.verdicts import Verdict
from tests.site.samples import MARKUP, sample_document


def report_when_told(run, *, scans):
    """Waits for a file named `go`, so that a test can act while the job runs."""
    run.log("Started.")
    while not (settings.RTQA_HOME / "go").exists():
        run.progress(0.4, "Waiting for the test")
        time.sleep(0.02)
    verdicts = [Verdict.FAIL, Verdict.WARN, *[Verdict.PASS] * (scans - 2)]
    with run.finishing():
        report = report_create(
            user=run.user,
            kind="Scan check",
            document=sample_document(verdicts, name=MARKUP),
            machine=Machine.objects.first(),
        )
        run.set_result(url=report.get_absolute_url(), report=report.pk)


quick = job("test.quick")(report_when_told)
on_gpu = job("test.gpu", queue="gpu")(report_when_told)
