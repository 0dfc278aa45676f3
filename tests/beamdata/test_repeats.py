"""One measurement counts once, whichever format it is exported in."""

from dataclasses import replace

import pytest

from apps.beamdata.references import references_for
from apps.beamdata.repeats import repeats_of
from apps.beamdata.selectors import scans_of
from apps.beamdata.services.baselines import baseline_approve
from apps.beamdata.services.confirmation import setup_confirm
from apps.beamdata.trends import trends_of
from tests.beamdata.samples import complete_file, file_of, healthy


def exported(scans, **changes):
    """Rounded, and a little recentred."""
    return [
        replace(s, dose=(100 * s.dose / s.dose.max()).round(1), position_mm=s.position_mm + 0.3)
        for s in (replace(scan, **changes) for scan in scans)
    ]


def test_another_export_in_the_same_upload_is_left_out(draft_of):
    draft = draft_of(complete_file(), complete_file(exported(healthy()), "again.csv"))
    assert [scan.file for scan in scans_of(draft)] == ["scans.csv"] * 3


@pytest.mark.parametrize(
    ("first", "second"), [({}, {}), ({"measured_on": None}, {}), ({}, {"measured_on": None})]
)
def test_another_export_is_neither_a_new_point_nor_its_own_reference(
    checked_set, physicist, machine, first, second
):
    earlier = checked_set([replace(scan, **first) for scan in healthy()])
    baseline_approve(user=physicist, scan_set=earlier)
    again = checked_set(exported(healthy(), **second))
    assert [(each.earlier, each.curves) for each in repeats_of(again)] == [(earlier, 3)]
    assert references_for(again) == {}
    assert "are themselves the baseline" in again.latest_check.report.document["notices"][1]
    assert [len(trend.points) for trend in trends_of(machine.beams.get())] == [1, 1, 1]


def test_a_close_curve_of_another_day_is_new(draft_of):
    draft_of(complete_file())
    later = exported(healthy(), measured_on=healthy(2021)[0].measured_on)
    assert repeats_of(draft_of(complete_file(later))) == []


def test_a_planning_systems_equal_curves_are_both_kept(draft_of):
    curves = [replace(healthy()[1], source="calculated", axis=a) for a in ("crossline", "inline")]
    assert len(scans_of(draft_of(complete_file(curves)))) == 2


def test_a_scan_marked_as_the_planning_systems_is_not_its_own_reference(checked_set):
    checked_set(exported(healthy()), planning_system=True)
    assert references_for(checked_set()) == {}


def test_the_real_pair_of_formats_is_recognised(draft_of, real_scans):
    folder = real_scans / "platform"
    names = "6mv-2023.asc", "6mv-2024.asc", "photons-2024.csv"
    _, asc, csv = (draft_of(file_of((folder / name).read_bytes(), name)) for name in names)
    [repeat] = repeats_of(csv)
    assert (repeats_of(asc), repeat.earlier) == ([], asc)
    assert repeat.curves == 18


def test_leaving_out_the_first_export_brings_in_the_second(draft_of, planner):
    draft = draft_of(complete_file(), complete_file(exported(healthy()), "again.csv"))
    first = {"id": draft.files.first().pk, "left_out": True}
    setup_confirm(user=planner, scan_set=draft, files=[first])
    assert [scan.file for scan in scans_of(draft)] == ["again.csv"] * 3
