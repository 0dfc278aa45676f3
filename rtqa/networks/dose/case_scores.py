"""How a model does on one planned patient, and which plans of a cohort stand out."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

from rtqa.analysis.dvh import Dvh
from rtqa.analysis.objectives import DvhPoints, dvh_points_gy, pareto_objectives_pct
from rtqa.analysis.pareto import pareto_distances
from rtqa.networks.dose.anatomy import PatientAnatomy, PlannedPatient
from rtqa.networks.dose.export import Basis
from rtqa.networks.dose.model import Network, Predictor
from rtqa.networks.dose.review import PlanReview, review_plan
from rtqa.networks.dose.scope import DvhErrors
from rtqa.networks.dose.scores import dvh_figures, errors_of, scores


@dataclass(frozen=True, kw_only=True)
class CaseScores:
    # `scores` over its plans; with priorities also pareto_rmse_pct, pareto_hausdorff_pct and so on
    scores: Mapping[str, float]
    prescriptions_gy: Mapping[str, float]
    planned: DvhPoints  # of its first plan
    predicted: DvhPoints


def case_scores(network: Network, patient: PlannedPatient, *, normalised: bool) -> CaseScores:
    """`normalised` gives each prediction its plan's D95, as is done for the optimiser's plans."""
    anatomy, traded = patient.anatomy, network.treatment.priorities
    predicted_gy = Predictor(network, anatomy).doses_gy(patient.priorities)
    if normalised:
        target = anatomy.masks[network.treatment.targets[0]]
        d95_gy = [np.percentile(gy[:, target], 5, 1) for gy in (patient.doses_gy, predicted_gy)]
        predicted_gy *= (d95_gy[0] / d95_gy[1].clip(1e-6))[:, None, None, None]
    pairs = zip(predicted_gy, patient.doses_gy, strict=True)
    found = scores(errors_of(anatomy, ours, theirs) for ours, theirs in pairs)
    dvhs = [[_dvhs(anatomy, each) for each in gy] for gy in (predicted_gy, patient.doses_gy)]
    if traded and len(predicted_gy) > 1 and anatomy.masks.keys() >= set(traded):
        one, other = (
            [[*pareto_objectives_pct(p, anatomy.prescriptions_gy, traded).values()] for p in plans]
            for plans in dvhs
        )
        apart = asdict(pareto_distances(one, other, patient.priorities))
        found |= {f"pareto_{name}_pct": value for name, value in apart.items()}
    predicted, planned = (dvh_points_gy(plans[0], anatomy.prescriptions_gy) for plans in dvhs)
    return CaseScores(
        scores=found,
        prescriptions_gy=anatomy.prescriptions_gy,
        planned=planned,
        predicted=predicted,
    )


def mean_scores(cases: Sequence[CaseScores]) -> dict[str, float]:
    """The DVH score pools the errors of all structures of all cases, as OpenKBP's does."""

    def mean(name: str) -> float:
        have = [each for each in cases if name in each.scores]
        counts = [dvh_figures(each.planned, each.prescriptions_gy) for each in have]
        weights = counts if name == "dvh_score_gy" else None
        return float(np.average([each.scores[name] for each in have], weights=weights))

    return {name: mean(name) for name in dict.fromkeys(n for each in cases for n in each.scores)}


def one_each(
    cases: Sequence[CaseScores], patients: Sequence[Hashable]
) -> dict[Hashable, CaseScores]:
    """Each patient's last case. The errors on one patient's plans are alike, and so count once."""
    return dict(zip(patients, cases, strict=True))


def structure_errors(cases: Iterable[CaseScores]) -> DvhErrors:
    """Predicted minus planned, in percent of each case's highest prescription."""
    found: dict[str, dict[str, list[float]]] = {}
    for each in cases:
        pct = 100 / max(each.prescriptions_gy.values())
        for role, points in each.planned.items():
            for metric, planned_gy in points.items():
                if (gy := each.predicted[role][metric]) is not None and planned_gy is not None:
                    found.setdefault(role, {}).setdefault(metric, []).append(
                        pct * (gy - planned_gy)
                    )
    return {
        role: {
            metric: {
                "bias_pct": float(np.mean(errors)),
                "sd_pct": float(np.std(errors, ddof=1)) if len(errors) > 1 else 0.0,
                "patients": len(errors),
            }
            for metric, errors in metrics.items()
        }
        for role, metrics in found.items()
    }


def reviews(cases: Sequence[CaseScores], patients: Sequence[Hashable]) -> list[PlanReview]:
    """Each held-out plan, judged by the model's errors on one plan of each other patient."""
    each_once = one_each(cases, patients)
    return [
        review_plan(
            case.planned,
            case.predicted,
            Basis(
                trained_on="",
                structures={role: role for role in case.planned},
                prescriptions_gy=case.prescriptions_gy,
            ),
            structure_errors(each for other, each in each_once.items() if other != patient),
        )
        for case, patient in zip(cases, patients, strict=True)
    ]


def _dvhs(anatomy: PatientAnatomy, dose_gy: NDArray) -> dict[str, Dvh]:
    """Of whole voxels."""
    found = {}
    for role, mask in anatomy.masks.items():
        if (inside_gy := np.sort(dose_gy[mask]).astype(float)).size:
            volume_cc = anatomy.volume_cc(role)
            found[role] = Dvh(
                name=role,
                number=0,
                volume_cc=volume_cc,
                covered_cc=volume_cc,
                mean_gy=float(inside_gy.mean()),
                dose_gy=inside_gy,
                at_least_cc=np.linspace(volume_cc, 0, inside_gy.size),
            )
    return found
