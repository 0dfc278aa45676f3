import pytest

from apps.beamdata.models import Baseline, ScanSet
from apps.beamdata.services.demo import demo_start
from apps.home.services import demo_remove, needing_attention
from apps.machines.models import Machine
from rtqa.errors import InputError
from tests.beamdata.samples import complete_file


def test_the_demo_ends_on_a_report_of_its_four_faults(inline_jobs, physicist):
    job = demo_start(user=physicist)
    job.refresh_from_db()
    last, *earlier = ScanSet.objects.all()
    report = last.latest_check.report
    assert (job.result_url, report.demo) == (report.get_absolute_url(), True)
    causes = {scan["causes"][0] for scan in report.results["scans"] if scan["causes"]}
    assert causes == {"depth_offset", "tilt", "off_centre", "ssd"}
    assert [each.verdict for each in earlier] == ["pass"] * 3
    assert Baseline.objects.get().scan_set == earlier[-1]
    assert [item.url for item in needing_attention(physicist)] == [job.result_url]


def test_removing_the_demo_leaves_a_clinics_own_scans(checked_set, physicist, machine):
    own = checked_set()
    demo_start(user=physicist)
    demo_remove(user=physicist)
    assert (ScanSet.objects.get(), Machine.objects.get()) == (own, machine)


def test_the_demo_machine_takes_no_uploads(draft_of):
    with pytest.raises(InputError, match="demo machine"):
        draft_of(complete_file(), machine=Machine.objects.create(name="Demo", demo=True))
