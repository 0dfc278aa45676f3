import csv
import io
import re
from dataclasses import replace

import pytest
from numpy.testing import assert_allclose

from rtqa.errors import InputError
from rtqa.scans.formats import write_csv, write_w2cad
from rtqa.scans.scan import Scan
from tests.scans.formats.samples import (
    ACROSS_MM,
    DEPTHS_MM,
    depth_dose,
    only_scan,
    profile,
    read,
    set_up,
)

PROFILE = Scan(
    position_mm=ACROSS_MM,
    dose=profile(),
    axis="inline",
    radiation="photon",
    energy_mv=6,
    fff=True,
    field_mm=(102.5, 200),
    ssd_mm=900,
    depth_mm=50,
    source="predicted",
    machine="Linac 1",
    notes=("Predicted from the 10x10 scan; not validated, so its band is wider.",),
)
PDD = replace(PROFILE, position_mm=DEPTHS_MM, dose=depth_dose(), axis="depth", depth_mm=None)
both_writers = pytest.mark.parametrize("write", [write_csv, write_w2cad])


@both_writers
@pytest.mark.parametrize("source", ["predicted", "calculated", "array", "tank"])
def test_exports_read_back_with_their_source_and_set_up(write, source):
    flattened = replace(PROFILE, axis="crossline", fff=False, off_axis_mm=(0, -12))
    scans = [replace(scan, source=source) for scan in (PROFILE, PDD, flattened)]
    file = read(write(scans), "18MV_measured_300x300.csv")
    assert file.problems == ()
    assert [set_up(scan) for scan in file.scans] == [set_up(scan) for scan in scans]
    assert [scan.checksum for scan in file.scans] == [scan.checksum for scan in scans]


@both_writers
def test_every_predicted_curve_is_plainly_marked(write):
    assert write([PROFILE, PDD]).count(b"PREDICTED by rtqa, not measured") == 2


@both_writers
def test_a_diagonal_keeps_its_distances(write):
    scan = only_scan(write([replace(PROFILE, axis="diagonal")]))
    assert scan.axis == "diagonal"
    assert_allclose(scan.position_mm, ACROSS_MM, atol=0.1)


def test_a_prediction_stays_one_without_its_heading():
    rows = write_csv([PROFILE]).decode("utf-8-sig").splitlines(keepends=True)
    assert only_scan("".join(row for row in rows if row[0] != "#")).source == "predicted"


def test_a_band_is_written_beside_the_dose_and_is_not_a_curve():
    content = write_csv([PROFILE, PDD], [(profile() - 1, profile() + 1), None])
    assert b"Predicted dose,Band low,Band high\r\n-80,2,1,3\r\n" in content
    assert [scan.checksum for scan in read(content).scans] == [PROFILE.checksum, PDD.checksum]


@pytest.mark.parametrize("separator", ",;")
def test_users_text_stays_text_in_a_spreadsheet(separator):
    scan = replace(PROFILE, machine="=1+1", detector="@A;+B", notes=("one\n-two",))
    text = write_csv([scan]).decode("utf-8-sig").partition("Position")[0]
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    assert only_scan(write_csv([scan])).machine == "=1+1"


def test_w2cad_has_eclipses_layout():
    scan = replace(PROFILE, dose=profile() / profile().max(), machine="Bünker\n$ENOM")
    rows = write_w2cad([scan]).decode("ascii").split("\r\n")
    rows = [row for row in rows if not row.startswith(("#", "%DATE"))]
    assert rows[:12] == [
        "$NUMS 001",
        "$STOM",
        "%VERSION 02",
        "%DETY CHA",
        "%BMTY PHO",
        "%FLSZ 102*200",
        "%TYPE OPP",
        "%AXIS Y",
        "%PNTS 081",
        "%STEP 020",
        "%SSD  0900",
        "%DPTH 050",
    ]
    assert rows[12] == "<+000.0 -080.0 +050.0 +002.0>"
    assert all(re.fullmatch(r"<([+-]\d{3}\.\d ?){4}>", row) for row in rows[12:-3])
    assert rows[-3:] == ["$ENOM", "$ENOF", ""]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"ssd_mm": None}, "needs its SSD"), ({"wedge": "30°"}, "only open")],
)
def test_w2cad_is_not_written_with_a_made_up_set_up(change, cause):
    with pytest.raises(InputError, match=cause):
        write_w2cad([replace(PROFILE, **change)])
