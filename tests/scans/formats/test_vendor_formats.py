"""What is particular to each scanning system's files."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.scans.formats import samples
from tests.scans.formats.samples import (
    ACROSS_MM,
    DEPTHS_MM,
    depth_dose,
    eclipse,
    iba_csv,
    mcc,
    only_scan,
    profile,
    read,
    refusal,
    rfa300,
    set_up,
    track,
    w2cad,
)

DOWN = track(z=DEPTHS_MM, dose=depth_dose())


def test_w2cad_leaves_energy_filter_and_machine_to_be_asked():
    scan = only_scan(w2cad(), "6MV_FFF.asc")
    assert scan.missing == ("energy_mv", "fff")
    assert (scan.radiation, scan.machine, scan.detector) == ("photon", None, "CC13")
    assert (scan.axis, scan.ssd_mm, scan.depth_mm) == ("crossline", 1000, 100)


def test_the_points_decide_direction_depth_and_offset():
    scan = only_scan(w2cad(track(x=12.0, y=ACROSS_MM, z=50.0)))
    assert (scan.axis, scan.depth_mm, scan.off_axis_mm) == ("inline", 50, (12, 0))


@pytest.mark.parametrize(
    "rows",
    [
        track(x=ACROSS_MM / np.sqrt(2), y=ACROSS_MM / np.sqrt(2)),
        track(x=ACROSS_MM / np.sqrt(2), y=-ACROSS_MM / np.sqrt(2)),
        track(x=ACROSS_MM),
    ],
)
def test_a_diagonal_is_measured_from_the_beam_axis(rows):
    scan = only_scan(w2cad(rows, kind="DPR"))
    assert (scan.axis, scan.off_axis_mm) == ("diagonal", (0, 0))
    assert_allclose(scan.position_mm, ACROSS_MM, atol=0.1)
    assert_allclose(scan.dose, profile())


def test_rfa300_diagonal_is_positive_towards_positive_crossline():
    scan = only_scan(rfa300(track(x=0.6 * ACROSS_MM, y=0.8 * ACROSS_MM), kind="DIA"))
    assert scan.axis == "diagonal"
    assert_allclose(scan.position_mm, ACROSS_MM, atol=0.1)
    assert_allclose(scan.dose, profile())


@pytest.mark.parametrize(
    ("text", "wedge"),
    [
        (w2cad(kind="WDP", extra="%WDGL 30\n"), "30°"),
        (w2cad(kind="WLP"), "wedge"),
        (w2cad(DOWN, kind="WDD_SSD80"), "wedge"),
        (rfa300(extra="%MEA \t6\n"), "wedge"),
        (mcc(WEDGE_ANGLE="45.00"), "45°"),
        (mcc(WEDGE="None", WEDGE_ANGLE="0.00"), None),
        (samples.omnipro6(), "30°"),
        (samples.snctxt(), None),
        (iba_csv(), None),
    ],
)
def test_wedges_are_named(text, wedge):
    assert only_scan(text).wedge == wedge


@pytest.mark.parametrize(
    "text",
    [
        w2cad(DOWN, kind="MeasuredDepthDosesForApplicator", beam="ELE", extra="%SPD  90.0\n"),
        rfa300().replace("PHO", "ELE"),
        iba_csv(energy="6 MeV"),
        mcc(MODALITY="EL"),
    ],
)
def test_electrons_have_no_photon_energy(text):
    scan = only_scan(text)
    assert (scan.radiation, scan.energy, scan.ssd_mm) == ("electron", None, 900)


@pytest.mark.parametrize(
    ("text", "fff"),
    [
        (mcc(), None),
        (mcc(FILTER="FF"), False),
        (mcc(FILTER="FFF"), True),
        (iba_csv(), None),
        (iba_csv(energy="6 MV FFF"), True),
        (samples.snctxt(), True),
    ],
)
def test_the_filter_is_known_only_where_stated(text, fff):
    scan = only_scan(text)
    assert (scan.energy_mv, scan.fff) == (6, fff)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (w2cad(DOWN, kind="TMR"), "tissue ratio"),
        (rfa300(DOWN, kind="TMR"), "tissue ratio"),
        (mcc(SCAN_CURVETYPE="TPR"), "tissue ratio"),
        (mcc(SCAN_CURVETYPE="PDD", TASK_NAME="tba TPR"), "tissue ratio"),
        (iba_csv(kind="TMR"), "tissue ratio"),
        (iba_csv(medium="Air"), "measured in air"),
        (mcc(MEAS_MEDIUM="AIR"), "measured in air"),
        (mcc(MODALITY="PROTON"), "Only megavoltage photons and electrons"),
        (w2cad(DOWN, kind="BLD"), "its type, BLD"),
        (w2cad(track(x=ACROSS_MM, z=100 + ACROSS_MM)), "fan line"),
        (w2cad(track()), "does not move"),
        (w2cad(track(x=ACROSS_MM, y=np.abs(ACROSS_MM))), "not on one line"),
        (w2cad(track(x=ACROSS_MM)[:5]), "too few points"),
        (w2cad(track(x=ACROSS_MM, dose=-profile())), "zero or negative"),
        (w2cad(track(z=-DEPTHS_MM, dose=depth_dose())), "depths are negative"),
        (mcc(zip(ACROSS_MM, profile() * np.nan, strict=True)), "not numbers"),
        (iba_csv().replace("\n20,0; ", "\nPaused\n20,0; "), "interrupted by 'Paused'"),
        (w2cad().replace("<+020.0 +000.0", "<+020.0"), "should hold 4 numbers"),
    ],
)
def test_what_is_not_a_usable_tank_scan_is_declined_with_its_cause(text, cause):
    assert cause in refusal(text)


def test_a_bad_curve_is_named_and_the_others_kept():
    file = read(w2cad(track(x=ACROSS_MM), track(x=ACROSS_MM)[:3], DOWN))
    assert [scan.axis for scan in file.scans] == ["crossline", "depth"]
    [problem] = file.problems
    assert problem.startswith("scan.dat, curve 2: too few points")


@pytest.mark.parametrize("text", [w2cad().replace("$ENOF", ""), samples.snctxt(count=2)])
def test_a_file_cut_between_curves_keeps_them_and_says_so(text):
    file = read(text)
    assert (len(file.scans), len(file.problems)) == (1, 1)


def test_descending_and_repeated_positions_are_put_in_order():
    rows = np.vstack([DOWN[::-1], DOWN[:1] + np.array([0, 0, 0, 2])])
    scan = only_scan(rfa300(rows, kind="DPT"))
    assert_allclose(scan.position_mm, DEPTHS_MM)
    assert scan.dose[0] == pytest.approx(depth_dose()[0] + 1)
    assert scan.depth_mm is None
    assert scan.notes == ("Repeated readings were averaged at 1 of the positions.",)


def test_a_value_that_cannot_be_right_is_asked_for():
    scan = only_scan(mcc(SSD="100.00", ENERGY="0.00"))
    assert (scan.ssd_mm, scan.energy_mv) == (None, None)
    assert "The SSD given, 100, cannot be right." in scan.notes


def test_mcc_axis_directions_give_the_same_scan():
    towards_gun = only_scan(mcc(COLL_OFFSET_INPLANE=10, COLL_OFFSET_CROSSPLANE=-110))
    towards_target = only_scan(
        mcc(
            zip(-ACROSS_MM, profile(), strict=True),
            INPLANE_AXIS_DIR="GUN_TARGET",
            CROSSPLANE_AXIS_DIR="RIGHT_LEFT",
            COLL_OFFSET_INPLANE=-10,
            COLL_OFFSET_CROSSPLANE=110,
        )
    )
    assert towards_target.checksum == towards_gun.checksum
    assert set_up(towards_target) == set_up(towards_gun)
    assert (towards_gun.field_centre_mm, towards_gun.off_axis_mm) == ((-110, 10), (-110, 0))


def test_mcc_array_diagonal_is_neither_a_tank_scan_nor_inline():
    scan = only_scan(mcc(SCAN_DEVICE="STARCHECK", SCAN_DIAGONAL="FIRST_DIAGONAL"))
    assert (scan.source, scan.axis) == ("array", "diagonal")


def test_iba_without_a_reference_detector_gives_the_field_detector_and_says_so():
    scan = only_scan(iba_csv(ratio=0))
    assert scan.dose[ACROSS_MM == 10] == pytest.approx(0.8 * profile(np.array(10.0)))
    assert "no steady reference signal" in scan.notes[0]


def test_a_cone_has_no_square_field():
    assert only_scan(mcc(FIELD_TYPE="CIRCULAR")).field_mm is None


def test_processing_by_the_scanning_software_is_noted():
    assert only_scan(mcc(CORRECTIONS="SMOOTHED_CORR;SYMMETRY_CORR;")).notes == (
        "The file says this curve was smoothed.",
        "The file says this curve was made symmetric.",
    )
    assert only_scan(samples.snctxt("Center")).notes == ("The file says this curve was centred.",)


@pytest.mark.parametrize("distances", ["SSD, SAD [cm]:\t90\t100", "SAD, SSD [mm]:\t1000\t900"])
def test_omnipro_6_header(distances):
    scan = only_scan(samples.omnipro6(distances))
    assert (scan.ssd_mm, scan.depth_mm, scan.field_centre_mm) == (900, 100, (20, 0))
    assert (scan.detector, scan.cavity_radius_mm, scan.machine) == ("CC04", 2, "Linac 1")


def test_omnipro_7_date_is_kept_only_if_it_reads_one_way():
    assert "could be day first or month first" in only_scan(samples.omnipro7()).notes[0]
    scan = only_scan(samples.omnipro7().replace("2-3-2024", "1/18/2013"))
    assert str(scan.measured_on) == "2013-01-18"


def test_eclipse_is_calculated_and_keeps_nothing_of_the_patient():
    file = read(eclipse(), "profiles-100mm.txt")
    [scan] = file.scans
    assert (scan.source, scan.depth_mm, scan.from_filename) == ("calculated", 100, ("depth_mm",))
    assert "Surname" not in repr(file)
    assert "12345" not in repr(file)


def test_eclipse_line_drawn_backwards_gives_the_same_profile():
    scan = only_scan(eclipse("0.00, 8.00, 15.00", "0.00, -8.00, 15.00", dose=profile()[::-1]))
    assert scan.checksum == only_scan(eclipse()).checksum


def test_eclipse_depth_dose_must_start_at_the_surface():
    def line(dose):
        return eclipse("0.00, 0.00, 25.00", "0.00, 0.00, -5.00", DEPTHS_MM, dose)

    scan = only_scan(line(np.where(DEPTHS_MM > 0, depth_dose(), 0)))
    assert (scan.axis, scan.position_mm[0]) == ("depth", 2)
    in_air = np.where(DEPTHS_MM >= 10, depth_dose(np.abs(DEPTHS_MM - 10)), 0)
    assert "surface is in doubt" in refusal(line(in_air))
    assert "from the surface down" in refusal(line(depth_dose()[::-1]))
