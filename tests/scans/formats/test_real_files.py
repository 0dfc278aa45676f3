"""The public tank scans: each is read rightly or declined with its cause."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rtqa.scans.formats import read_files, read_paths, shape, write_csv
from tests.scans.formats.samples import read, set_up, zipped


@pytest.fixture(scope="module")
def files(real_scans):
    return {file.name.partition("/")[2]: file for file in read_paths([real_scans])}


def scans_in(files, folder):
    return [scan for name, file in files.items() if name.startswith(folder) for scan in file.scans]


def test_only_the_known_files_have_problems(files):
    causes = {
        **{f"edge/18MV/18MV_Depth_{mm}x{mm}_PDD.csv": "too few" for mm in (100, 200, 300, 400)},
        "other-formats/omnipro6-wedge.txt": "WDA layout",
        "ptw/starcheck.mcc": "too few",
    }
    problems = {name: file.problems for name, file in files.items() if file.problems}
    assert problems.keys() == causes.keys()
    assert all(causes[name] in problem for name, (problem,) in problems.items())


@pytest.mark.parametrize(
    ("name", "format_name", "count", "first", "missing"),
    [
        ("clinac-23ex/6mv-pdd-2021.asc", "w2CAD", 6, "Depth dose 5×5 cm", ("energy_mv", "fff")),
        ("platform/15mv-2024.asc", "RFA300", 18, "Inline 10×10 cm at 16 mm", ("fff",)),
        ("synergy/photons-2024.csv", "IBA CSV", 36, "Inline 5×5 cm at 100 mm", ("fff",)),
        ("other-formats/omnipro6-pdd.txt", "OmniPro 6 text", 1, "Depth dose 10×10 cm", ("fff",)),
        ("other-formats/omnipro7-profile.txt", "OmniPro 7 text", 1, "Inline 10×6 cm at 13 mm", ()),
        ("ptw/ssd90-06MV_10x10.mcc", "PTW mcc", 9, "Inline 10×10 cm at 15 mm", ("fff",)),
        ("edge/xlsx/6MV_Crossline_40x40.xlsx", "Excel", 5, "Crossline 4×4 cm at 15 mm", ()),
        ("edge/6MV/6MV_Depth_10x10_PDD.csv", "Plain CSV", 1, "Depth dose 1×1 cm", ("ssd_mm",)),
        (
            "other-formats/sun-nuclear.snctxt",
            *("Sun Nuclear snctxt", 1, "Crossline 40×40 cm at 50 mm", ("fff",)),
        ),
        (
            "eclipse-calculated/clinac-23ex-profiles-100mm.txt",
            *("Eclipse text", 7, "Crossline 5×5 cm at 100 mm", ("energy_mv", "ssd_mm", "fff")),
        ),
    ],
)
def test_each_format_gives_its_curves(files, name, format_name, count, first, missing):
    file = files[name]
    assert (file.format, len(file.scans)) == (format_name, count)
    assert (file.scans[0].label, file.scans[0].missing) == (first, missing)


def test_every_photon_curve_fits_its_stated_set_up(files):
    for scan in scans_in(files, ""):
        assert (np.diff(scan.position_mm) > 0).all()
        if scan.radiation == "electron" or scan.source == "array":
            continue
        if scan.axis == "depth":
            assert 8 < scan.position_mm[scan.dose.argmax()] < 40, scan.file
            continue
        side_mm = scan.field_mm[scan.axis == "inline"]
        expected_mm = side_mm * ((scan.ssd_mm or 1000) + scan.depth_mm) / 1000
        width_mm = shape.width_at_half_height(scan.position_mm, scan.dose)
        step_mm = np.diff(scan.position_mm).max()
        assert width_mm == pytest.approx(expected_mm, abs=0.1 * expected_mm + step_mm + 2) or (
            scan.fff and 0.7 < width_mm / expected_mm < 1  # it falls to half before its edge
        ), scan.file


def test_the_same_scans_agree_in_rfa300_and_iba_csv(files):
    exported = {
        (scan.energy_mv, scan.label): scan for scan in files["platform/photons-2024.csv"].scans
    }
    dumped = files["platform/6mv-2024.asc"].scans + files["platform/15mv-2024.asc"].scans
    assert len(dumped) == len(exported) == 36
    for scan in dumped:
        twin = exported[scan.energy_mv, scan.label]
        assert scan.measured_on == twin.measured_on
        # Some profiles were centred between the two exports, which moves every point alike.
        shift_mm = scan.position_mm - twin.position_mm
        assert np.ptp(shift_mm) < 0.25
        assert np.abs(shift_mm).max() < 2
        assert_allclose(scan.dose / scan.dose.max(), twin.dose / twin.dose.max(), atol=0.002)


def test_electrons_arrays_and_calculations_are_not_photon_tank_scans(files):
    others = {
        name: {(scan.radiation, scan.source) for scan in file.scans}
        for name, file in files.items()
        if any((scan.radiation, scan.source) != ("photon", "tank") for scan in file.scans)
    }
    assert others == {
        "eclipse-calculated/clinac-23ex-pdd.txt": {(None, "calculated")},
        "eclipse-calculated/clinac-23ex-profiles-100mm.txt": {(None, "calculated")},
        "other-formats/omnipro7-profile.txt": {("electron", "tank")},
        "ptw/E6_20X20pddxy.mcc": {("electron", "tank")},
        "ptw/starcheck.mcc": {("photon", "array")},
        "synergy/12mev-electron-pdd.asc": {("electron", "tank")},
    }


def test_an_off_axis_fields_profiles_lie_around_its_centre(files):
    scans = files["ptw/10x10oa.mcc"].scans
    middles_mm = [scan.position_mm[scan.dose > scan.dose.max() / 2].mean() for scan in scans]
    assert [(scan.axis, scan.field_centre_mm) for scan in scans] == [
        ("inline", (-110, 110)),
        ("crossline", (-110, 110)),
    ]
    assert middles_mm == pytest.approx([110, -110], abs=5)


def test_a_whole_commissioning_reads_from_one_zip(files):
    edge = {name: file.content for name, file in files.items() if name.startswith("edge/")}
    unzipped = read_files([("edge.zip", zipped(edge))])
    assert [file.content for file in unzipped] == list(edge.values())
    for scan in (scan for file in unzipped for scan in file.scans):
        assert scan.field_mm == tuple(map(float, re.search(r"(\d+)x(\d+)", scan.file).groups()))


def test_csv_export_loses_nothing(files):
    scans = [scan for folder in ("ptw", "other", "platform") for scan in scans_in(files, folder)]
    again = read(write_csv(scans)).scans
    assert [set_up(scan) for scan in again] == [set_up(scan) for scan in scans]
    for before, after in zip(scans, again, strict=True):
        assert_allclose(after.dose, before.dose, rtol=1e-7)
