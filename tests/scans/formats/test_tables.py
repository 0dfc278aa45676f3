"""Plain CSV files and workbooks, and what their names may add."""

import io

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose

from rtqa.scans.formats import read_files
from tests.scans.formats.samples import (
    ACROSS_MM,
    DEPTHS_MM,
    depth_dose,
    only_scan,
    plain,
    profile,
    read,
    refusal,
)

PDD = plain(DEPTHS_MM, depth_dose())
SMALL_MM = np.arange(-20, 20.1, 0.5)
SMALL_FIELD = plain(SMALL_MM, profile(SMALL_MM, 11))
IN_CM = plain(ACROSS_MM / 10, profile())


@pytest.mark.parametrize(
    "text",
    [
        plain(),
        plain(layout="{:.1f}, {:.1f},"),
        plain(layout="{:.1f};{:.1f}").replace(".", ","),
        plain(layout='"{:.1f}","{:.1f}"').replace(".", ","),
        plain(layout="{:8.1f} {:8.1f}", heading="6 MV profile\nPosition (mm) Dose\n"),
        plain(layout="\t{:.1f}\t{:.1f}%"),
        plain(layout="{:.1f}|{:.1f}"),
        plain(heading="Annual QA,\n,\nPosition,Dose\nmm,%\n") + "Checked by,AB\n",
        plain(ACROSS_MM / 10, profile(), heading="x [cm],dose\n"),
        plain(profile(), ACROSS_MM, heading="Dose,Position (mm)\n"),
        plain(np.arange(ACROSS_MM.size), ACROSS_MM, profile(), heading=",x,dose\n"),
        plain(0 * ACROSS_MM, ACROSS_MM, 0 * ACROSS_MM + 99, profile(), heading="x,y,z,dose\n"),
        plain(ACROSS_MM, profile(), profile() / 50, heading="mm,Dose,Uncertainty\n"),
        plain().replace("\n20.00", "\nPosition,Dose\n20.00"),
        plain(heading="Depth (cm),10\n"),
        plain(heading="Scan at 10 cm,Dose\n"),
        IN_CM,
    ],
)
def test_layouts_give_the_same_curve(text):
    scan = only_scan(text)
    assert_allclose(scan.position_mm, ACROSS_MM)
    assert_allclose(scan.dose, profile())


def test_rows_may_come_in_any_order():
    order = np.random.default_rng(0).permutation(ACROSS_MM.size)
    assert_allclose(only_scan(plain(ACROSS_MM[order], profile()[order])).dose, profile())


def test_a_bare_table_says_nothing_of_its_set_up():
    scan = only_scan(PDD)
    assert scan.missing == ("axis", "energy_mv", "field_mm", "ssd_mm", "fff", "depth_mm")
    assert (scan.radiation, scan.from_filename) == (None, ())


@pytest.mark.parametrize("separator", [",", " "])
def test_each_dose_column_is_a_curve_described_by_its_title(separator):
    titles = "Depth (cm),5x5cm,10x10cm\n" if separator == "," else " 5x5cm 10x10cm\n"
    text = plain(DEPTHS_MM / 10, depth_dose(), depth_dose() + 1).replace(",", separator)
    scans = read(titles + text, "pdd.csv").scans
    assert [(scan.axis, scan.field_mm) for scan in scans] == [
        ("depth", (50, 50)),
        ("depth", (100, 100)),
    ]
    assert_allclose(scans[1].position_mm, DEPTHS_MM)
    assert_allclose(scans[1].dose, depth_dose() + 1)


def test_curves_side_by_side_keep_their_own_positions():
    rows = [f"{a},{b}" for a, b in zip(PDD.split(), plain().split() + [","] * 70, strict=True)]
    first, second = read("\n".join(rows) + "\n").scans
    assert_allclose(first.position_mm, DEPTHS_MM)
    assert_allclose(second.position_mm, ACROSS_MM)
    assert_allclose(second.dose, profile())


def test_a_calculated_column_is_not_a_measurement():
    text = plain(ACROSS_MM, profile(), profile(), heading="x (mm),Measured,TPS\n")
    assert [scan.source for scan in read(text, "calc.csv").scans] == ["tank", "calculated"]


def test_an_empty_cell_is_left_out_with_a_note():
    scan = only_scan(plain().replace("\n0.00,100.00", "\n0.00,#N/A"))
    assert 0 not in scan.position_mm
    assert scan.notes == ("Rows without a value were left out (1).",)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (plain(DEPTHS_MM[:20], depth_dose()[:20]), "could be in mm or in cm"),
        (plain(ACROSS_MM / 1000, profile(), layout="{},{}"), "could be in mm or in cm"),
        (plain(DEPTHS_MM, depth_dose(), heading="Depth (cm),Dose\n"), "says cm"),
        (plain(DEPTHS_MM, depth_dose(), heading="Depth (mm),TMR\n"), "tissue ratio"),
        (plain().replace(".", ","), "both its columns and its decimals"),
        (plain().replace("\n0.00,100.00", "\n0.00,1O0"), "'1O0' in column 2"),
        (plain(layout="{:.1f},{:.1f} Gy"), "'2.0 Gy' in column 2"),
        (PDD + "\n" + plain(DEPTHS_MM, 0.9 * depth_dose()), "several curves"),
        (plain(DEPTHS_MM, 15 * depth_dose(), layout="{}\t{:,.0f}"), "thousands separators"),
        (plain(heading="Profile in air\n"), "measured in air"),
        ("Minutes of the meeting\n1. Apologies\n", "no curve was found"),
    ],
)
def test_a_doubtful_table_is_declined_with_its_cause(text, cause):
    assert cause in refusal(text)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "10FFF_Crossline_100x200_24mm.csv",
            plain(),
            {"axis": "crossline", "energy_mv": 10, "fff": True, "field_mm": (100, 200)}
            | {"depth_mm": 24},
        ),
        (
            "beams/6X 10x10 inplane d5cm SSD90.txt",
            plain(),
            {"axis": "inline", "energy_mv": 6, "fff": False, "field_mm": (100, 100)}
            | {"depth_mm": 50, "ssd_mm": 900},
        ),
        ("10x10.csv", SMALL_FIELD, {"field_mm": (10, 10)}),
        ("10x10.csv", IN_CM, {"field_mm": (100, 100)}),
        ("PDD 10x10.csv", PDD, {"axis": "depth"}),
        ("PDD 10 x 10 cm.csv", PDD, {"axis": "depth", "field_mm": (100, 100)}),
        ("Depth_100x100.csv", PDD, {"axis": "depth", "field_mm": (100, 100)}),
        ("6MV_FFF_PDD.csv", plain(), {"energy_mv": 6, "fff": True}),
        ("9MeV.csv", plain(), {"energy_mv": 9}),
        ("profile_100cm.csv", plain(), {}),
    ],
)
def test_a_name_gives_what_it_states_for_the_user_to_confirm(name, text, expected):
    scan = only_scan(text, name)
    found = {each: getattr(scan, each) for each in scan.from_filename if each != "radiation"}
    assert found == expected


def test_content_outranks_the_name():
    text = plain(heading="Energy: 15 MV\nField size (cm): 10 x 10\nInline (mm),Dose\n")
    scan = only_scan(text, "6FFF_Crossline_200x200_50mm.csv")
    assert (scan.axis, scan.energy_mv, scan.fff, scan.field_mm) == ("inline", 15, None, (100, 100))
    assert scan.from_filename == ("depth_mm",)


@pytest.mark.parametrize(
    ("profiles", "field_mm"),
    [
        ({"a/6MV_10x10_inline.csv": plain()}, (100, 100)),
        ({"a/6MV_10x10_inline.csv": SMALL_FIELD}, (10, 10)),
        ({"a/6MV_10x10_inline.csv": SMALL_FIELD, "a/6MV_10x10_crossline.csv": plain()}, None),
        ({"b/6MV_10x10_inline.csv": plain()}, None),
    ],
)
def test_a_depth_doses_field_unit_comes_from_profiles_named_alike(profiles, field_mm):
    files = {"a/6MV_10x10_PDD.csv": PDD} | profiles
    [scan] = read_files((name, text.encode()) for name, text in files.items())[0].scans
    assert scan.field_mm == field_mm
    assert ("field_mm" in scan.from_filename) == (field_mm is not None)
    assert any("could be in mm or in cm" in note for note in scan.notes) == (field_mm is None)


def test_a_workbook_gives_a_curve_per_sheet():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes only"])
    for depth_mm in (50, 100):
        sheet = workbook.create_sheet(str(depth_mm))
        sheet.append(["energy[MV]:", 6])
        sheet.append(["SSD[mm]:", 1000])
        sheet.append(["Fieldsize[mm]:", -50, -100, 50, 100])
        sheet.append(["CurveType:", " Crossline"])
        sheet.append(["StartPoint[mm]:", -80, 0, depth_mm])
        for row in zip(ACROSS_MM, profile(), strict=True):
            sheet.append(row)
    workbook.save(content := io.BytesIO())

    file = read(content.getvalue(), "scans.zip")
    assert (file.format, file.problems) == ("Excel", ())
    assert [scan.label for scan in file.scans] == [
        "Crossline 10×20 cm at 50 mm",
        "Crossline 10×20 cm at 100 mm",
    ]
    assert file.scans[0].missing == ("fff",)
    assert_allclose(file.scans[1].dose, profile())
