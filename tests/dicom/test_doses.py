import numpy as np
import pytest

from rtqa.dicom.doses import read_dose
from rtqa.dicom.writing import item
from rtqa.errors import InputError
from tests.dicom import samples
from tests.dicom.samples import P


def read(*args, **kwargs):
    return read_dose(samples.reread(samples.dose(*args, **kwargs)))


@pytest.mark.parametrize(
    "orientation", [*samples.EIGHT_WAYS, (1, 0, 0, 0, 0, -1), (0, 1, 0, 0, 0, -1)]
)
def test_the_ramp_is_the_same_however_it_is_stored(orientation):
    volume = read(orientation).volume
    z, y, x = np.meshgrid(*volume.grid.axes_zyx_mm, indexing="ij")
    assert volume.at(P) == pytest.approx(12.1)
    np.testing.assert_allclose(volume.values_zyx, samples.ramp(x, y, z), atol=1e-5)
    assert volume.values_zyx.flags.c_contiguous
    assert all((np.diff(axis) > 0).all() for axis in volume.grid.axes_zyx_mm)


def test_pixel_spacing_is_between_rows_then_columns():
    grid = read(corner=(0, 0, 0), spacing=(2, 3)).volume.grid
    assert (grid.x_mm[1], grid.y_mm[1]) == (3, 2)


@pytest.mark.parametrize(
    ("first_z", "offsets", "written"),
    [
        (20, [0, 5, 10], [0, 5, 10]),
        (20, [0, 5, 10], [20, 25, 30]),
        (20, [0, 3, 14], [0, 3, 14]),
        (40, [0, -5, -15], [0, -5, -15]),
        (40, [0, -5, -15], [40, 35, 25]),
        (30, [0], None),
    ],
)
def test_frame_offsets(first_z, offsets, written):
    dose = read(corner=(-50, -50, first_z), offsets=offsets, GridFrameOffsetVector=written)
    assert dose.volume.at(P) == pytest.approx(12.1)


def test_absolute_offsets_of_a_feet_first_grid_are_patient_z_and_say_so():
    dose = read(
        (-1, 0, 0, 0, 1, 0),
        corner=(50, -50, 40),
        offsets=[0, 5, 15],
        GridFrameOffsetVector=[40, 35, 25],
    )
    assert dose.volume.at(P) == pytest.approx(12.1)
    assert "patient z" in dose.notes[0]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"DoseUnits": "RELATIVE"}, "relative units, not Gy"),
        ({"DoseUnits": ""}, "unstated units"),
        ({"DoseType": "ERROR"}, "type ERROR"),
        ({"DoseGridScaling": None}, "Dose Grid Scaling"),
        ({"DoseGridScaling": 0}, "Dose Grid Scaling"),
        ({"BitsStored": 16}, "Bits Stored"),
        ({"PixelSpacing": None}, "Pixel Spacing"),
        ({"GridFrameOffsetVector": [0, 5]}, "Grid Frame Offset Vector"),
        ({"GridFrameOffsetVector": [7, 12, 17]}, "cannot be placed"),
        ({"GridFrameOffsetVector": [0, 5, 5]}, "same position"),
        ({"NumberOfFrames": 2}, "does not hold 2 × 21 × 21"),
        ({"ImageOrientationPatient": [0.8, 0.6, 0, -0.6, 0.8, 0]}, "oblique, by 36.87°"),
    ],
)
def test_what_gives_no_gy_is_refused(changes, cause):
    with pytest.raises(InputError, match=rf"^file\.dcm: .*{cause}"):
        read(offsets=[0, 5, 10], **changes).volume.at(P)


def test_a_relative_dose_can_still_be_looked_at():
    assert read(DoseUnits="RELATIVE").stored.at(P) == pytest.approx(12.1)


def test_rounded_directions_are_accepted():
    dose = read(ImageOrientationPatient=[1, 2e-5, 0, -2e-5, 1, 0])
    assert dose.volume.at(P) == pytest.approx(12.1, abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "volumes"), [("CUMULATIVE", [8, 8, 4]), ("DIFFERENTIAL", [0, 4, 4])]
)
def test_a_file_of_dvhs_alone(kind, volumes):
    dataset = samples.dose()
    del dataset.PixelData, dataset.Rows
    dataset.DVHSequence = [
        item(
            DVHReferencedROISequence=[item(ReferencedROINumber=7)],
            DVHType=kind,
            DoseUnits="GY",
            DVHDoseScaling=0.5,
            DVHVolumeUnits="CM3",
            DVHData=[value for volume in volumes for value in (2, volume)],
        )
    ]
    dose = read_dose(samples.reread(dataset))
    (dvh,) = dose.dvhs
    assert (dvh.structure_number, dvh.volume_cc, dvh.mean_gy) == (7, 8, 2)
    with pytest.raises(InputError, match="DVHs but no dose grid"):
        dose.volume.at(P)
