"""The rules for a cohort's roles, doses and beams."""

import re
from collections.abc import Iterable

from apps.dosetraining.mapping import OUTER
from apps.dosetraining.models import Arrangement, Cohort
from apps.dosetraining.survey import treatment_of
from rtqa.analysis.roles.assignment import NONE
from rtqa.errors import InputError
from rtqa.networks.dose.anatomy import HIGHEST_GY

ROLE = re.compile(r"[a-z][a-z0-9_.-]{0,39}")
MOST_TARGETS, MOST_ORGANS, MOST_BEAMS = 6, 30, 18
_RESERVED = (OUTER, NONE, "targets")


def require_sound_roles(cohort: Cohort) -> None:
    roles = [*(each["role"] for each in cohort.targets), *cohort.organs]
    if bad := [role for role in roles if not ROLE.fullmatch(role) or role in _RESERVED]:
        raise InputError(
            f"“{bad[0]}” cannot be a role. Use up to 40 lower-case letters, digits and "
            f"underscores, as in parotid_l, and none of: {', '.join(_RESERVED)}."
        )
    if len(set(roles)) < len(roles):
        raise InputError("Give each role only once.")
    if len(cohort.targets) > MOST_TARGETS or len(cohort.organs) > MOST_ORGANS:
        raise InputError(f"A model takes up to {MOST_TARGETS} targets and {MOST_ORGANS} organs.")
    doses_gy = list(cohort.prescriptions_gy.values())
    require_doses(each for each in doses_gy if each is not None)
    if doses_gy.count(None) > 1:
        raise InputError("Only one target can take each case's own prescription. Give the others'.")
    angles = cohort.gantry_deg
    if cohort.beams != Arrangement.FIXED and angles:
        raise InputError("Angles are for fixed beams. Choose those, or clear the angles.")
    if cohort.beams == Arrangement.FIXED and not (
        0 < len(set(angles)) == len(angles) <= MOST_BEAMS and all(0 <= a < 360 for a in angles)
    ):
        raise InputError(f"Give 1 to {MOST_BEAMS} different angles, from 0 to under 360.")
    if cohort.targets:
        treatment_of(cohort, tuple(angles) or None)  # refuses a symmetry that cannot hold


def require_doses(doses_gy: Iterable[float]) -> None:
    if not all(0 < each <= HIGHEST_GY for each in doses_gy):
        raise InputError(f"Give each prescription in Gy for the course, up to {HIGHEST_GY:g}.")
