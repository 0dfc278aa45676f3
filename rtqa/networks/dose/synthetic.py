"""The optimiser's cohort of synthetic pelvises, as a dose model's patients."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from rtqa.dose.model import BeamModel
from rtqa.networks.dose.anatomy import PlannedPatient, Treatment
from rtqa.planning.protocols import PROTOCOLS, TRADED, VOXEL_MM, Protocol

PROSTATE = Treatment(
    targets=("ptv",),
    organs=("bladder", "rectum", "femur_l", "femur_r"),
    symmetric=True,
    priorities=TRADED,
    voxel_zyx_mm=(VOXEL_MM,) * 3,
)
PROTOCOL = PROTOCOLS["prostate-70"]


def planned_with(protocol: Protocol, model: BeamModel) -> dict[str, Any]:
    return {
        "protocol": protocol.name,
        "energy": str(model.energy),
        "mlc": model.head.mlc.name,
        "fractions": protocol.fractions,
    }


def planned_patient(path: Path) -> PlannedPatient:
    """Of one file of a cohort."""
    with np.load(path) as file:
        return planned_from(file)


def planned_from(arrays: Mapping[str, np.ndarray]) -> PlannedPatient:
    """Of the arrays that `plan_patient` gives."""
    from rtqa.geometry.grid import Grid
    from rtqa.networks.dose.contours import anatomy_on
    from rtqa.planning.anatomy import Anatomy
    from rtqa.planning.cohort import DOSE_STEP_PCT

    grid = Grid(x_mm=arrays["x_mm"], y_mm=arrays["y_mm"], z_mm=arrays["z_mm"])
    pelvis, dose_gy = Anatomy.of_seed(int(arrays["seed"])), PROTOCOL.prescription_gy
    roles = {str(role): each for role, each in pelvis.roles.items()}
    return PlannedPatient(
        anatomy=anatomy_on(grid, roles, {"ptv": dose_gy}, body=pelvis.body(), ct=pelvis.ct),
        doses_gy=arrays["dose_steps"] * np.float32(DOSE_STEP_PCT / 100 * dose_gy),
        priorities=arrays["priorities"],
    )
