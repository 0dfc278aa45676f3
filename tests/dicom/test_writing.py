import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from rtqa.dicom.ct import read_ct
from rtqa.dicom.demo import synthetic_case
from rtqa.dicom.doses import read_dose
from rtqa.dicom.orientation import ORIENTATIONS
from rtqa.dicom.pseudonyms import Pseudonyms
from rtqa.dicom.structure_sets import read_structure_set
from rtqa.dicom.writing import (
    Patient,
    decimal_string,
    to_bytes,
    write_ct,
    write_dose,
    write_structure_set,
)
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.structures import ContourPlane, Structure
from tests.dicom import samples
from tests.dicom.samples import PATIENT, folder_of, reread

Z_MM = np.arange(0, 20, 2.0)
RING = Structure(
    number=3,
    name="Rückenmark",
    kind="ORGAN",
    colour_rgb=(1, 2, 3),
    relative_electron_density=1.25,
    slices_z_mm=Z_MM,
    planes=tuple(
        ContourPlane(z, tuple(np.array(samples.square(side, z, 1 / 3))[:, :2] for side in (40, 20)))
        for z in Z_MM
    ),
)
MARKER = Structure(number=5, name="Iso", planes=(), slices_z_mm=Z_MM, points_xyz_mm=((1, 2, 3),))
EMPTY = replace(MARKER, number=6, points_xyz_mm=())


def ramp(z_mm=Z_MM, times=1):
    grid = Grid(
        x_mm=np.arange(32) * 2 - 100 / 3, y_mm=np.arange(-29.5, 30), z_mm=np.array(z_mm, float)
    )
    z, y, x = np.meshgrid(*grid.axes_zyx_mm, indexing="ij")
    return Volume(grid, (times * samples.ramp(x, y, z)).astype(np.float32))


def assert_same(found, expected, tolerance):
    for axes in zip(found.grid.axes_zyx_mm, expected.grid.axes_zyx_mm, strict=True):
        np.testing.assert_allclose(*axes, atol=1e-6)
    np.testing.assert_allclose(found.values_zyx, expected.values_zyx, atol=tolerance)


def tool(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return done.stdout + done.stderr


def read_mha(path):
    """The x, y and z of every voxel of a MetaImage, and its values."""
    head, _, data = path.read_bytes().partition(b"ElementDataFile = LOCAL\n")
    fields = dict(line.split(" = ") for line in head.decode().splitlines())
    size, spacing, origin, directions = (
        np.array(fields[key].split(), float)
        for key in ("DimSize", "ElementSpacing", "Offset", "TransformMatrix")
    )
    kind = {"MET_FLOAT": "<f4", "MET_SHORT": "<i2", "MET_UCHAR": "u1"}[fields["ElementType"]]
    indices = np.indices(size[::-1].astype(int)).reshape(3, -1)[::-1].T
    return (origin + indices * spacing @ directions.reshape(3, 3)).T, np.frombuffer(data, kind)


@pytest.mark.parametrize("value", [-100 / 3, -1e-100 / 3, 1e15 / 7, -1e-4 / 3, 0.1, -0.0])
def test_decimal_strings_fit(value):
    assert len(decimal_string(value)) <= 16
    assert float(decimal_string(value)) == pytest.approx(value, rel=1e-7, abs=0)


@pytest.mark.parametrize("position", ORIENTATIONS)
@pytest.mark.parametrize("z_mm", [[-3, 0, 2, 7], [5]])
def test_doses_and_cts_read_back(position, z_mm):
    dose = write_dose(PATIENT, ramp(z_mm), plan_uid="1.2", position=position)
    assert_same(read_dose(reread(dose)).volume, ramp(z_mm), 2e-4)
    ct = read_ct(map(reread, write_ct(PATIENT, ramp(z_mm, 100), position=position)))
    assert_same(ct.volume, ramp(z_mm, 100), 0.5)
    assert ct.patient_position == position


def test_structures_read_back_for_the_same_patient():
    dataset = reread(write_structure_set(PATIENT, [RING, MARKER, EMPTY]))
    ring, marker, empty = read_structure_set(dataset).structures
    for field in ("number", "name", "kind", "colour_rgb", "relative_electron_density"):
        assert getattr(ring, field) == getattr(RING, field)
    np.testing.assert_allclose(ring.planes[4].outlines_xy_mm, RING.planes[4].outlines_xy_mm)
    assert (marker.points_xyz_mm, empty.planes) == (((1, 2, 3),), ())
    assert Patient.of(dataset) == PATIENT


@pytest.mark.parametrize("times", [-1, np.nan])
def test_an_impossible_dose_is_not_written(times):
    with pytest.raises(ValueError, match="finite and not negative"):
        write_dose(PATIENT, ramp(times=times), plan_uid=None)


def test_dciodvfy_finds_no_errors(tmp_path):
    case = synthetic_case(position="HFDR", slices=3, pixels=16, dose_spacing_mm=20)
    datasets = [
        case.ct[0],
        case.structure_set,
        case.dose,
        *write_ct(PATIENT, ramp([5])),
        write_structure_set(PATIENT, [RING, MARKER, EMPTY]),
        write_dose(PATIENT, ramp([5], 0), plan_uid=None),
        write_dose(PATIENT, ramp(), plan_uid="1.2", summation_type="BEAM", beam_numbers=[2]),
    ]
    contents = [to_bytes(dataset) for dataset in datasets]
    contents += [Pseudonyms(bytes(16)).apply(reread(d))[1] for d in [*datasets[:3], case.plan]]
    for content in contents:
        (tmp_path / "file").write_bytes(content)
        report = tool("dciodvfy", tmp_path / "file")
        assert {"CTImage", "RTDose", "RTStructureSet", "RTPlan"} & set(report.split())
        assert "Error" not in report


@pytest.mark.parametrize("position", ["HFS", "HFP", "FFS", "FFDL"])
def test_plastimatch_reads_the_same_values(tmp_path, position):
    ct = write_ct(PATIENT, ramp(times=100), position=position)
    dose = write_dose(PATIENT, ramp(), plan_uid=None, position=position)
    structures = write_structure_set(PATIENT, [replace(RING, name="Ring")], ct=ct)
    tool(
        *("plastimatch", "convert", "--input", folder_of(tmp_path / "in", *ct, dose, structures)),
        *("--output-img", tmp_path / "ct.mha", "--output-dose-img", tmp_path / "dose.mha"),
        *("--output-prefix", tmp_path / "masks", "--xor-contours"),
    )
    for name, times, tolerance in [("ct.mha", 100, 0.51), ("dose.mha", 1, 1e-3)]:
        points, values = read_mha(tmp_path / name)
        assert values.size == ramp().values_zyx.size
        np.testing.assert_allclose(values, times * samples.ramp(*points), atol=tolerance)
    assert np.count_nonzero(read_mha(tmp_path / "masks/Ring.mha")[1]) * 4 == 24_000
