"""How near a predicted dose is to the plan's, by OpenKBP's two scores and the RMSE."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtqa.networks.dose.anatomy import PatientAnatomy

_TARGET_PERCENTILES = (1, 5, 99)


@dataclass(frozen=True)
class Errors:
    dose_gy: float  # the summed absolute error, over the number of voxels in the body
    dvh_gy: list[float]  # of each target's D99, D95 and D1, and each organ's mean and D0.1cc
    rmse_pct: float  # of the highest prescription, in the body on slices that hold a structure


def errors_of(anatomy: PatientAnatomy, predicted_gy: NDArray, planned_gy: NDArray) -> Errors:
    apart_gy = np.abs(predicted_gy - planned_gy).sum(dtype=float) / anatomy.body.sum()
    ours, theirs = (_dvh_points(anatomy, each) for each in (predicted_gy, planned_gy))
    judged = anatomy.body & anatomy.slices_with_a_structure[:, None, None]
    rmse_gy = np.sqrt(np.square(predicted_gy[judged] - planned_gy[judged]).mean(dtype=float))
    return Errors(
        dose_gy=float(apart_gy),
        dvh_gy=np.abs(np.subtract(ours, theirs)).tolist(),
        rmse_pct=float(100 * rmse_gy / anatomy.highest_gy),
    )


def scores(errors: Iterable[Errors]) -> dict[str, float]:
    found = list(errors)
    return {
        "dose_score_gy": float(np.mean([each.dose_gy for each in found])),
        "dvh_score_gy": float(np.mean([error for each in found for error in each.dvh_gy])),
        "rmse_pct": float(np.mean([each.rmse_pct for each in found])),
    }


def accuracy_row(patients: str, count: int, found: Mapping[str, float]) -> dict[str, Any]:
    """`scores` for a model's card."""
    return {
        "Patients": patients,
        "Number": count,
        "Dose score (Gy)": round(found["dose_score_gy"], 3),
        "DVH score (Gy)": round(found["dvh_score_gy"], 3),
        "RMSE (%)": round(found["rmse_pct"], 2),
    }


def dvh_figures(roles: Iterable[str], targets: Collection[str]) -> int:
    """How many errors a plan with these structures adds to the DVH score."""
    return sum(len(_TARGET_PERCENTILES) if role in targets else 2 for role in roles)


def _dvh_points(anatomy: PatientAnatomy, dose_gy: NDArray) -> list[float]:
    tenth_cc = max(1, round(100 / anatomy.voxel_zyx_mm.prod()))
    found = []
    for role, mask in anatomy.masks.items():
        if not (inside_gy := dose_gy[mask].astype(float)).size:
            continue
        if role in anatomy.prescriptions_gy:
            found += np.percentile(inside_gy, _TARGET_PERCENTILES).tolist()
        else:
            hottest_pct = max(100 - 100 * tenth_cc / inside_gy.size, 0)
            found += [inside_gy.mean(), np.percentile(inside_gy, hottest_pct)]
    return found
