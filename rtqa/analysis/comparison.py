"""Two doses side by side. A difference is always evaluated minus reference."""

from dataclasses import asdict, dataclass, field
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rtqa.analysis.gamma import PLAN_CRITERIA, GammaCriteria
from rtqa.analysis.gamma.index import DECIMALS, counted_points
from rtqa.arrays import Floats, Mask
from rtqa.errors import InputError
from rtqa.geometry.grid import Volume

PROFILE_STEP_MM = 0.5
LONGEST_PROFILE_MM = 5000.0


@dataclass(frozen=True, kw_only=True)
class DoseLabel:
    """What a dose says of itself, in DICOM's terms."""

    uid: str
    patient_id: str = field(repr=False)
    frame_of_reference_uid: str
    summation_type: str
    dose_type: str
    beam_numbers: tuple[int, ...] = ()

    @property
    def basis(self) -> str:
        beams = f" ({', '.join(map(str, self.beam_numbers))})" if self.beam_numbers else ""
        summation = self.summation_type + beams if self.summation_type else "unstated"
        return f"{summation}, {self.dose_type.lower() or 'unstated type'}"


@dataclass(frozen=True, kw_only=True)
class DifferenceSummary:
    """Over the points that gamma counts. Figures are None if the evaluated dose covers none."""

    normalisation_gy: float
    points: int
    points_outside: int  # of the evaluated dose, and so in none of the figures
    mean_gy: float | None = None
    mean_absolute_gy: float | None = None
    rms_gy: float | None = None
    lowest_gy: float | None = None
    highest_gy: float | None = None
    largest_at_xyz_mm: tuple[float, ...] | None = None
    within_tolerance_pct: float | None = None  # of all the points, by the dose criterion alone
    # Gamma cannot see dose that was added where the reference has little.
    highest_below_cutoff_gy: float | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class LineProfiles:
    """Each dose is NaN where the line is outside its grid."""

    distance_mm: Floats  # from the start
    points_xyz_mm: Floats
    reference_gy: Floats
    evaluated_gy: Floats


def doubts(reference: DoseLabel, evaluated: DoseLabel) -> list[str]:
    """Reasons why agreement between two doses may not mean what it seems to."""
    frame = reference.frame_of_reference_uid
    reasons = {
        "The doses have different patient IDs.": reference.patient_id != evaluated.patient_id,
        "The doses share no frame of reference. Their coordinates are compared as they stand.": (
            not frame or frame != evaluated.frame_of_reference_uid
        ),
        f"The doses differ in basis: {reference.basis} against {evaluated.basis}.": (
            reference.basis != evaluated.basis
        ),
        "The doses have the same UID, so this may be one dose against itself.": (
            bool(reference.uid) and reference.uid == evaluated.uid
        ),
    }
    return [reason for reason, applies in reasons.items() if applies]


def difference(*, reference: Volume, evaluated: Volume) -> Volume:
    """In Gy on the reference grid. NaN outside the evaluated dose."""
    resampled = evaluated.resampled(reference.grid)
    return Volume(reference.grid, resampled.values_zyx - reference.values_zyx)


def summarise_difference(
    *,
    reference: Volume,
    difference: Volume,
    criteria: GammaCriteria = PLAN_CRITERIA,
    mask: Mask | None = None,
) -> DifferenceSummary:
    counted = counted_points(reference, criteria, mask)
    everywhere_gy = difference.values_zyx.reshape(-1)
    apart_gy = everywhere_gy[counted.flat_index].astype(float)
    covered = np.isfinite(apart_gy)
    counts: dict[str, Any] = {
        "normalisation_gy": counted.normalisation,
        "points": covered.size,
        "points_outside": int(np.count_nonzero(~covered)),
    }
    if not covered.any():
        return DifferenceSummary(**counts)
    largest = counted.flat_index[np.nanargmax(np.abs(apart_gy))]
    index_zyx = np.unravel_index(largest, reference.grid.shape_zyx)
    at_zyx_mm = [float(a[i]) for a, i in zip(reference.grid.axes_zyx_mm, index_zyx, strict=True)]
    within = (np.abs(apart_gy) / counted.dose_unit).round(DECIMALS) <= 1
    rest = np.isfinite(everywhere_gy) if mask is None else np.isfinite(everywhere_gy) & mask.ravel()
    rest[counted.flat_index] = False
    apart_gy = apart_gy[covered]
    return DifferenceSummary(
        **counts,
        mean_gy=float(apart_gy.mean()),
        mean_absolute_gy=float(np.abs(apart_gy).mean()),
        rms_gy=float(np.sqrt(np.mean(apart_gy**2))),
        lowest_gy=float(apart_gy.min()),
        highest_gy=float(apart_gy.max()),
        largest_at_xyz_mm=tuple(at_zyx_mm[::-1]),
        within_tolerance_pct=100 * float(within.mean()),
        highest_below_cutoff_gy=float(everywhere_gy[rest].max()) if rest.any() else None,
    )


def line_profiles(
    *, reference: Volume, evaluated: Volume, start_xyz_mm: ArrayLike, end_xyz_mm: ArrayLike
) -> LineProfiles:
    """Both doses at the same evenly spaced points, the two ends included."""
    start, end = np.asarray(start_xyz_mm, dtype=float), np.asarray(end_xyz_mm, dtype=float)
    if not start.shape == end.shape == (3,) or not np.isfinite([start, end]).all():
        raise InputError("Each end of a profile needs three numbers: x, y and z in mm.")
    length_mm = float(np.linalg.norm(end - start))
    if not 0 < length_mm <= LONGEST_PROFILE_MM:
        raise InputError(
            f"The ends of a profile must differ, by no more than {LONGEST_PROFILE_MM:g} mm."
        )
    count = ceil(length_mm / PROFILE_STEP_MM) + 1
    points_xyz_mm = np.linspace(start, end, count)
    return LineProfiles(
        distance_mm=np.linspace(0, length_mm, count),
        points_xyz_mm=points_xyz_mm,
        reference_gy=reference.at(points_xyz_mm),
        evaluated_gy=evaluated.at(points_xyz_mm),
    )


def difference_record(summary: DifferenceSummary) -> dict[str, Any]:
    """In plain values for JSON."""
    return {name: _plain(value) for name, value in asdict(summary).items()}


def profiles_record(profiles: LineProfiles) -> dict[str, Any]:
    """In plain values for JSON, with null outside a dose's grid."""
    return {name: _plain(values) for name, values in asdict(profiles).items()}


def _plain(values: Any) -> Any:
    if values is None:
        return None
    return np.where(np.isnan(values), np.array(None), np.round(values, 5)).tolist()
