import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rtqa.dicom.ct import read_ct
from rtqa.dicom.doses import read_dose
from rtqa.errors import InputError
from tests.dicom import samples
from tests.dicom.samples import AXIAL, EIGHT_WAYS, P, ct_slice, ramp, reread

TURNS_DEG = [(1, 0, 0), (0, -2, 0), (0, 0, 5), (3, -2, 4)]


def turned(orientation, turn_deg):
    rotation = Rotation.from_euler("xyz", turn_deg, degrees=True)
    return rotation.apply(np.reshape(orientation, (2, 3)).astype(float)).ravel()


def ramp_on(grid):
    z, y, x = np.meshgrid(*grid.axes_zyx_mm, indexing="ij")
    return ramp(x, y, z)


@pytest.mark.parametrize("turn_deg", TURNS_DEG)
@pytest.mark.parametrize("orientation", [*EIGHT_WAYS, (1, 0, 0, 0, 0, -1)])
def test_a_turned_dose_is_resampled_only_where_it_has_values(orientation, turn_deg):
    dose = read_dose(reread(samples.dose(turned(orientation, turn_deg))))
    assert dose.volume.at(P) == pytest.approx(12.1, abs=1e-3)
    assert dose.volume.values_zyx == pytest.approx(ramp_on(dose.volume.grid), abs=1e-3)
    assert min(dose.volume.grid.shape_zyx) >= 17
    assert "is resampled" in dose.notes[0]


def test_a_turned_dose_may_have_uneven_descending_frames_and_oblong_pixels():
    stored = samples.dose(
        turned(AXIAL, (2, 1, 3)),
        corner=(-30, -40, 50),
        offsets=[0, -4, -10, -15, -25, -30, -40],
        spacing=(2, 3),
    )
    volume = read_dose(reread(stored)).volume
    assert volume.at(P) == pytest.approx(12.1, abs=1e-3)
    assert volume.values_zyx == pytest.approx(ramp_on(volume.grid), abs=1e-3)


def test_one_tilted_plane_cannot_be_resampled():
    with pytest.raises(InputError, match="00°, and are too steep or too few"):
        read_dose(reread(samples.dose(turned(AXIAL, (5, 0, 0)), offsets=[0])))


@pytest.mark.parametrize("turn_deg", [*TURNS_DEG, (20, 0, 0)])
@pytest.mark.parametrize("orientation", EIGHT_WAYS[::3])
def test_a_ct_from_a_tilted_gantry_is_resampled(orientation, turn_deg):
    slices = [ct_slice(z, turned(orientation, turn_deg)) for z in range(-10, 65, 5)]
    ct = read_ct(map(reread, slices))
    assert ct.volume.at(P) == pytest.approx(1210, abs=0.6)
    air = ct.volume.values_zyx == -1000
    assert air.mean() < 0.2
    assert np.abs(ct.volume.values_zyx - 100 * ramp_on(ct.volume.grid))[~air].max() < 1.5
    assert "is resampled" in ct.notes[0]
    by_z = {round(samples.header(s).slices_z_mm[0], 3): s.SOPInstanceUID for s in slices}
    assert ct.slice_uids == tuple(by_z[round(z, 3)] for z in ct.volume.grid.z_mm)
    assert (len(ct.slice_uids) == len(slices)) == (turn_deg == (0, 0, 5))


def test_slices_that_drift_sideways_are_resampled_unless_they_jump():
    drifting = [ct_slice(z, shift=(0, z / 10, 0)) for z in range(0, 50, 5)]
    assert read_ct(map(reread, drifting)).volume.at(P) == pytest.approx(1210, abs=0.6)
    with pytest.raises(InputError, match="shifted unevenly"):
        read_ct(map(reread, [*drifting, ct_slice(50)]))
