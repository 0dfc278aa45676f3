"""The gamma index (Low et al., 1998) for curves, planes and volumes."""

from rtqa.analysis.gamma.criteria import PLAN_CRITERIA, GammaCriteria, GammaLimits
from rtqa.analysis.gamma.curves import distance_to_agreement_mm
from rtqa.analysis.gamma.index import gamma, warm
from rtqa.analysis.gamma.results import GammaResult, gamma_record

__all__ = [
    "PLAN_CRITERIA",
    "GammaCriteria",
    "GammaLimits",
    "GammaResult",
    "distance_to_agreement_mm",
    "gamma",
    "gamma_record",
    "warm",
]
