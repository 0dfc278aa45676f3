import numpy as np
import pytest

from rtqa.geometry.grid import Grid
from rtqa.networks.dose.anatomy import PatientAnatomy, PlannedPatient, Treatment


@pytest.fixture(scope="session")
def treatment():
    return Treatment(
        targets=("ptv",),
        organs=("parotid_l", "parotid_r"),
        gantry_deg=(0, 120, 240),
        symmetric=True,
        priorities=("ptv", "parotid_l"),
    )


@pytest.fixture(scope="session")
def ball_patient():
    """A ball in a cylinder, whose dose falls off twice as fast with priority on the organ."""

    def make(radius_mm=20.0, x_mm=0.0, voxel_mm=6.0, organs=("parotid_l",)):
        axis_mm = (np.arange(round(120 / voxel_mm)) + 0.5) * voxel_mm - 60
        grid = Grid(x_mm=axis_mm, y_mm=axis_mm, z_mm=axis_mm[np.abs(axis_mm) < 40])
        z, y, x = np.meshgrid(*grid.axes_zyx_mm, indexing="ij")
        outside_mm = np.sqrt((x - x_mm) ** 2 + (y - 5) ** 2 + z**2) - radius_mm
        sides = {"parotid_l": x, "parotid_r": -x}
        masks = {role: np.sqrt((sides[role] - 40) ** 2 + y**2 + z**2) < 12 for role in organs}
        anatomy = PatientAnatomy(
            grid=grid,
            body=np.hypot(x, y) < 56,
            masks={"ptv": outside_mm < 0, **masks},
            prescriptions_gy={"ptv": 60.0},
        )
        doses = [60 * np.exp(-outside_mm.clip(0) / mm) * anatomy.body for mm in (30, 15)]
        return PlannedPatient(
            anatomy=anatomy, doses_gy=np.float32(doses), priorities=np.array([[9.0, 1], [1, 9]])
        )

    return make
