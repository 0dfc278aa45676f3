import numpy as np
import pytest

from rtqa.dicom.contour_data import decimals
from rtqa.dicom.structure_sets import read_structure_set
from rtqa.dicom.writing import item
from rtqa.geometry.grid import Grid
from rtqa.geometry.masks import occupancy
from tests.dicom import samples
from tests.dicom.samples import square

TEN_PLANES = range(0, 20, 2)


def read(*drawn, slices_z_mm=None, **options):
    return read_structure_set(samples.reread(samples.structure_set(*drawn, **options)), slices_z_mm)


def volume_cc(structure):
    axis_mm = np.arange(-59.5, 60)
    filled = occupancy(structure, Grid(x_mm=axis_mm, y_mm=axis_mm, z_mm=axis_mm))
    return pytest.approx(filled.sum() / 1000, rel=2e-3)


def keyhole(z):
    outer, inner = square(40, z), square(20, z)
    return [*outer, outer[0], inner[0], *inner[::-1]]


@pytest.mark.parametrize(
    ("kind", "contours"),
    [
        ("CLOSED_PLANAR", [square(side, z) for z in TEN_PLANES for side in (40, 20)]),
        ("CLOSEDPLANAR_XOR", [square(side, z) for side in (20, 40) for z in TEN_PLANES]),
        ("CLOSED_PLANAR", [keyhole(z) for z in TEN_PLANES]),
        ("CLOSED_PLANAR", [c for z in TEN_PLANES for c in (square(40, z), square(20, z + 0.004))]),
    ],
)
def test_holes(kind, contours):
    assert volume_cc(read(contours, kind=kind).structures[0]) == 24


def test_islands_beside_within_and_above():
    beside = [square(10, z, x) for z in TEN_PLANES for x in (-20, 20)]
    within = [square(side, z) for z in TEN_PLANES for side in (40, 20, 10)]
    above = [square(10, z) for z in (0, 2, 16, 18)]
    assert [volume_cc(s) for s in read(beside, within, above).structures] == [4, 26, 0.8]


def test_a_repeated_contour_does_not_erase_itself():
    again = [
        square(40, 4)[::-1],
        np.roll(square(40, 6), 1, axis=0),
        [*square(40, 8), (-20, -20, 8)],
    ]
    found = read([*(square(40, z) for z in TEN_PLANES), *again])
    assert volume_cc(found.structures[0]) == 32
    assert found.notes == ("S1: repeated contours (3) are counted once.",)


@pytest.mark.parametrize("slices_z_mm", [None, np.arange(0, 50, 2.0), np.arange(0, 50, 2.5), [21]])
def test_contours_between_slices_and_other_structures_keep_their_own_thickness(slices_z_mm):
    body = [square(80, z) for z in range(0, 50, 2)]
    cube = [square(20, z, 10, -20) for z in range(21, 40, 2)]
    fine = [square(10, z) for z in np.arange(0, 10, 0.5)]
    found = read(body, cube, fine, [square(10, 4)], [square(10, 5)], slices_z_mm=slices_z_mm)
    expected = [320, 8, 1]
    assert [volume_cc(structure) for structure in found.structures[:3]] == expected
    assert volume_cc(found.structures[3]) == 0.2


def test_rounded_planes_take_the_z_of_their_slices():
    slices_z_mm = np.arange(8) * 1.25
    (found,) = read([square(9, z) for z in (1.3, 2.5, 3.7)], slices_z_mm=slices_z_mm).structures
    assert [plane.z_mm for plane in found.planes] == [1.25, 2.5, 3.75]
    assert found.slices_z_mm.tolist() == slices_z_mm.tolist()


def test_points_open_lines_and_empty_structures_have_no_volume():
    (marker, empty) = read([[(1, 2, 3)]], [], kind="POINT").structures
    assert (marker.points_xyz_mm, marker.planes, empty.planes) == (((1, 2, 3),), (), ())
    wire = read([square(10, 0)], kind="OPEN_PLANAR")
    assert wire.structures[0].planes == ()
    assert "open contours" in wire.notes[0]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"ContourData": [0, 0, 0, 9, 0, 0, 9, 0, 9, 0, 0, 9]}, "axial planes"),
        ({"ContourData": [0] * 11}, "damaged"),
        ({"ContourData": [1e9] * 12}, "10 m away"),
        ({"NumberOfContourPoints": 40}, "fewer points"),
        ({"ContourGeometricType": ""}, "whether it is closed"),
    ],
)
def test_one_bad_structure_is_declined_alone(changes, reason):
    dataset = samples.structure_set([square(9, 0)], [square(9, 0)])
    dataset.ROIContourSequence[0].ContourSequence[0].update(item(**changes))
    found = read_structure_set(samples.reread(dataset))
    assert [structure.name for structure in found.structures] == ["S2"]
    assert reason in found.declined[0].reason
    assert found.notes[0].startswith("S1 is left out")


def test_structures_are_matched_by_number_and_kept_to_one_frame():
    dataset = samples.structure_set(*([square(side, 0)] for side in (2, 4, 6)))
    dataset.ROIContourSequence = dataset.ROIContourSequence[::-1]
    dataset.StructureSetROISequence[0].ReferencedFrameOfReferenceUID = "1.9"
    dataset.StructureSetROISequence[1].ROIName = "Rückenmark"
    dataset.SpecificCharacterSet = "ISO_IR 100"
    found = read_structure_set(samples.reread(dataset))
    assert {s.name: s.planes[0].outlines_xy_mm[0].max() for s in found.structures} == {
        "Rückenmark": 2,
        "S3": 3,
    }
    assert "another frame" in found.declined[0].reason


def test_decimals_are_exactly_those_of_float():
    random = np.random.default_rng(0)
    for digits in range(14):
        written = [f"{value:.{digits}f}" for value in random.uniform(-99, 99, 500)]
        assert decimals("\\".join(written).encode()).tolist() == [*map(float, written)]
    for odd in ("1e-3", " 2.5 ", "+4", ".5", "5.", "-.25", "1234567890123456"):
        assert decimals(f"1\\{odd}".encode()).tolist() == [1, float(odd)]
    for wrong in (b"1\\\\2", b"1,5", b"-", b"1.2.3", b"1-2", b"--1", b"."):
        with pytest.raises(ValueError, match="convert"):
            decimals(wrong)


@pytest.mark.parametrize(("slope", "notes"), [(0.0006, 0), (0.003, 1)])
def test_slightly_tilted_contours_are_levelled_and_keep_their_holes(slope, notes):
    rings = [ring for z in (0, 2, 4) for ring in (square(200, z), square(10, z, x=80, y=80))]
    found = read([[(x, y, z + slope * (x + y / 2)) for x, y, z in ring] for ring in rings])
    (structure,) = found.structures
    assert [plane.z_mm for plane in structure.planes] == pytest.approx([0, 2, 4], abs=1e-4)
    assert [len(plane.outlines_xy_mm) for plane in structure.planes] == [2, 2, 2]
    assert sum("levelled" in note for note in found.notes) == notes


def test_contours_are_not_levelled_far():
    found = read([[(x, y, 0.02 * x) for x, y, _ in square(200, 0)]])
    assert "axial planes" in found.declined[0].reason


def test_noise_in_z_is_not_taken_for_a_tilt():
    islands = [square(2, 0, x=-90), square(2, 0, x=90)]
    islands[0][1] = (*islands[0][1][:2], 0.1)
    (structure,) = read(islands).structures
    assert [plane.z_mm for plane in structure.planes] == [0]
