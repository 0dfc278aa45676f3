"""The few figures of its DVHs by which one plan is weighed against another."""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from rtqa.analysis.dvh import Dvh
from rtqa.errors import InputError

TARGET_METRICS, ORGAN_METRICS = ("D98", "D95", "D2"), ("mean", "D50", "D25", "D2")
DvhPoints = Mapping[str, Mapping[str, float | None]]  # Gy, by role and metric
Role = TypeVar("Role", bound=str)


def pareto_objectives_pct(
    dvhs: Mapping[Role, Dvh], prescriptions_gy: Mapping[str, float], roles: Iterable[Role]
) -> dict[str, float]:
    """What priorities trade: a target's D2 − D98 and an organ's D25, in % of the highest dose."""

    def at_gy(role: Role, volume_pct: float) -> float:
        if (dose_gy := dvhs[role].dose_to_pct(volume_pct)) is None:
            raise InputError(f"The dose does not cover {dvhs[role].name}.")
        return dose_gy

    found_gy = {
        role: at_gy(role, 2) - at_gy(role, 98) if role in prescriptions_gy else at_gy(role, 25)
        for role in roles
    }
    return {role: 100 * gy / max(prescriptions_gy.values()) for role, gy in found_gy.items()}


def objective_label(role: str, targets: Collection[str]) -> str:
    return "D2 − D98" if role in targets else "D25"


def dvh_points_gy(
    dvhs: Mapping[Role, Dvh], targets: Collection[str]
) -> dict[str, dict[str, float | None]]:
    """None for a structure that the dose does not wholly cover."""

    def at_gy(dvh: Dvh, metric: str) -> float | None:
        if dvh.uncovered_cc:
            return None
        return dvh.mean_gy if metric == "mean" else dvh.dose_to_pct(float(metric[1:]))

    return {
        role: {m: at_gy(dvh, m) for m in (TARGET_METRICS if role in targets else ORGAN_METRICS)}
        for role, dvh in dvhs.items()
    }


def is_coverage(metric: str) -> bool:
    """Whether more dose is better."""
    return metric in ("D98", "D95")
