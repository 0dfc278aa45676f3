"""The demo: four years of a synthetic linac's scans, the last with four planted faults."""

from django.core.files.base import ContentFile
from django.utils import timezone

from apps.beamdata.checking import check_set, check_store
from apps.beamdata.references import REFERENCES
from apps.beamdata.services.baselines import baseline_approve
from apps.beamdata.services.confirmation import setup_confirm
from apps.beamdata.services.uploads import scan_set_upload
from apps.jobs.runner import Run
from apps.machines.models import Machine
from rtqa.scans.demo import demo_files


class _Unwatched:
    """Progress written inside a transaction would be seen by nobody."""

    def log(self, text: str) -> None:
        pass

    def progress(self, share: float, step: str) -> None:
        pass


def build(run: Run, machine_id: int) -> None:
    run.progress(0.1, "Making four years of synthetic scans")
    files = demo_files(timezone.localdate().year)
    run.progress(0.4, "Checking each year")
    # Each year's check needs the rows of the first, and the demo appears whole or not at all.
    with run.finishing():
        machine = Machine.objects.get(pk=machine_id)
        for name, content in files:
            upload = [ContentFile(content, name=name)]
            draft, _ = scan_set_upload(user=run.user, machine=machine, files=upload, demo=True)
            title = f"Synthetic annual QA {draft.measured_on:%Y}"
            scan_set = setup_confirm(user=run.user, scan_set=draft, name=title)
            checked = check_set(
                _Unwatched(), scan_set.pk, revision=scan_set.revision, references=REFERENCES
            )
            report = check_store(user=run.user, checked=checked)
            if name == files[0][0]:
                baseline_approve(user=run.user, scan_set=scan_set, reason="The demo's first year.")
        run.set_result(url=report.get_absolute_url(), report=report.pk)
