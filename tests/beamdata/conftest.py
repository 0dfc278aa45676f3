import pytest

from apps.beamdata.models import ScanSet
from apps.beamdata.services.confirmation import scan_set_confirm
from apps.beamdata.services.uploads import scan_set_upload
from tests.beamdata.samples import complete_file


@pytest.fixture
def draft_of(machine, planner):
    """`draft_of(*files)` is an upload under `machine`."""

    def upload(*files, machine=machine):
        return scan_set_upload(user=planner, machine=machine, files=files).scan_set

    return upload


@pytest.fixture
def checked_set(inline_jobs, draft_of, machine, planner):
    """`checked_set(scans)` is a confirmed set whose check has run."""

    def check(scans=None, *more_files, machine=machine, **answers):
        draft = draft_of(complete_file(scans), *more_files, machine=machine)
        scan_set_confirm(user=planner, scan_set=draft, **answers)
        return ScanSet.objects.get(pk=draft.pk)

    return check
