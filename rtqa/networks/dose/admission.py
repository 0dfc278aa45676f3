"""Whether a dose model is for this patient, with everything that had to be assumed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from rtqa.analysis.roles.assignment import assign_roles, dose_in_name_gy, spare_targets
from rtqa.dose.calculation.admission import require_on_ct
from rtqa.dose.medium.regions import outer_contour, outer_contours
from rtqa.dose.medium.skin import FOUND_IN_CT, skin_of
from rtqa.errors import InputError
from rtqa.geometry.masks import mask
from rtqa.geometry.structures import Structure
from rtqa.networks.dose.anatomy import PatientAnatomy
from rtqa.networks.dose.contours import anatomy_of
from rtqa.networks.dose.export import SAME_GY, Basis
from rtqa.networks.dose.inputs import Choices, PatientParts
from rtqa.networks.dose.ranges import at_any_dose, objections
from rtqa.networks.dose.scope import BeyondRange, Scope
from rtqa.planning.protocols import require_course
from rtqa.store.folders import ModelCard

_MOST_OUTSIDE = 0.02  # of a target, outside the body
# A hip implant holds 15 cc or more. Bone, markers and most dental work stay below these.
_METAL_HU, _MOST_METAL_CC = 2200, 5.0
_MOST_UNTREATED = 0.1  # of a target that is not taken, outside those that are


@dataclass(frozen=True, kw_only=True, eq=False)
class Admitted:
    anatomy: PatientAnatomy
    roles: Mapping[str, Structure]
    body: Structure
    basis: Basis


def admit(card: ModelCard, patient: PatientParts, choices: Choices) -> Admitted:
    """Raises SyntheticOnly, BeyondRange, or an InputError that asks for what is missing."""
    scope = Scope.of(card)
    scope.require_patient(synthetic=patient.synthetic, enabled=choices.real_patients)
    notes, warnings = list(patient.notes), list[str]()
    roles = _roles(scope, patient, choices)
    body = _body(patient, choices.outer_contour, notes, warnings)
    if body in roles.values():
        raise InputError(f"{body.name} is the outer contour, and cannot have a role as well.")
    doses_gy = _doses_gy(scope, roles, patient, choices.prescriptions_gy, notes)
    warnings += _misnamed(roles, doses_gy)
    fractions = _fractions(scope, doses_gy, choices.fractions, notes)
    anatomy = anatomy_of(
        roles,
        doses_gy,
        body=body,
        ct=patient.ct,
        voxel_zyx_mm=scope.treatment.voxel_zyx_mm,
        exact_voxels=bool(scope.planned_with),
    )
    if small := [each.name for role, each in roles.items() if role not in anatomy.masks]:
        warnings.append(f"Left out, as too small for the model's voxels: {', '.join(small)}.")
    for role in doses_gy:
        outside = 1 - anatomy.masks[role].sum() / mask(roles[role], anatomy.grid).sum()
        if outside > _MOST_OUTSIDE:
            sentence = f"{outside:.0%} of {roles[role].name} lies outside {body.name}"
            if scope.planned_with:
                raise InputError(f"{sentence}, so its D95 cannot be prescribed to. Crop it.")
            warnings.append(f"{sentence}, where no dose is predicted.")
    _remark_on_spare_targets(patient, roles, anatomy, notes, warnings)

    rows = at_any_dose(card.input_range) if scope.planned_with else card.input_range
    found, usual = objections(anatomy, scope.treatment, rows), scope.treatment.patient_position
    if not (position := patient.ct_position):
        notes.append(f"The patient's position is not stated, and is taken as {usual}.")
    elif position != usual:
        found.refusals.append(f"The patient lies {position}; the model has seen only {usual}.")
    if (metal_cc := _metal_cc(anatomy)) > _MOST_METAL_CC:
        (found.refusals if scope.synthetic else found.warnings).append(
            f"The CT shows {metal_cc:.0f} cc of metal at the targets' level. The model does not "
            "know that a plan would keep its beams away from an implant."
        )
    if found.refusals and not choices.beyond_range:
        taken = ", ".join(f"{role}={each.name}" for role, each in roles.items())
        raise BeyondRange(
            f"This patient is outside the model's range. {' '.join(found.refusals)} "
            f"The structures taken are {taken}."
        )
    doubt = ""
    if scope.synthetic and not patient.synthetic:
        doubt = "The model has seen only synthetic patients. Its error for a real one is unknown."
    elif found.refusals:
        doubt = "The patient is outside the model's range, where its error is unknown."
    basis = Basis(
        trained_on=card.trained_on,
        structures={role: each.name for role, each in roles.items()},
        prescriptions_gy=doses_gy,
        fractions=fractions,
        patient_position=position or usual,
        priority_range=scope.priority_range,
        warnings=[*filter(None, [doubt]), *found.refusals, *warnings, *found.warnings],
        notes=notes,
        errors_doubt=doubt,
    )
    if other := basis.other_prescription(patient.planned_gy):
        basis = replace(basis, warnings=[*basis.warnings, other])
    return Admitted(anatomy=anatomy, roles=roles, body=body, basis=basis)


def _roles(scope: Scope, patient: PatientParts, choices: Choices) -> dict[str, Structure]:
    drawn, treatment = patient.contoured, scope.treatment
    named = scope.named_for(drawn, choices.structures, synthetic=patient.synthetic)
    roles = assign_roles(
        drawn, treatment.targets, treatment.organs, named, required=treatment.priorities
    )
    if flat := [each.name for each in roles.values() if not each.slabs.volume_cc]:
        raise InputError(f"These contours enclose no volume: {', '.join(flat)}. Check them.")
    return roles


def _remark_on_spare_targets(
    patient: PatientParts,
    roles: Mapping[str, Structure],
    anatomy: PatientAnatomy,
    notes: list[str],
    warnings: list[str],
) -> None:
    """Such as nodes or another phase's, which the real plan may well treat."""
    untreated = ~np.logical_or.reduce([anatomy.masks[role] for role in anatomy.prescriptions_gy])
    within = []
    for each in spare_targets(patient.contoured, list(roles.values())):
        voxels = untreated[mask(each, anatomy.grid) & anatomy.body]
        if voxels.size and voxels.mean() <= _MOST_UNTREATED:
            within.append(each.name)
        else:
            warnings.append(
                f"{each.name} is not taken as a target, and reaches beyond those that are. If the "
                "plan treats it, the predicted doses and the organs' goals are too low."
            )
    if within:
        remarks = notes if patient.synthetic else warnings  # a synthetic pelvis's PTV1
        remarks.append(f"No boost is predicted for {', '.join(within)}, within the targets taken.")


def _metal_cc(anatomy: PatientAnatomy) -> float:
    if anatomy.ct_hu is None:
        return 0.0
    level = anatomy.slices_with_a_target
    voxels = np.count_nonzero((anatomy.ct_hu[level] > _METAL_HU) & anatomy.body[level])
    return float(voxels * anatomy.voxel_zyx_mm.prod() / 1000)


def _body(patient: PatientParts, name: str, notes: list[str], warnings: list[str]) -> Structure:
    if patient.ct and not (name or outer_contours(patient.structures)):
        warnings.append(FOUND_IN_CT.sentence)
        return skin_of(patient.ct)
    body = outer_contour(patient.structures, name, notes)
    if patient.ct:
        require_on_ct(body, patient.ct)
    else:
        notes.append(f"There is no CT, so {body.name} is taken as water.")
    return body


def _doses_gy(
    scope: Scope,
    roles: Mapping[str, Structure],
    patient: PatientParts,
    stated: Mapping[str, float],
    notes: list[str],
) -> dict[str, float]:
    targets = [role for role in scope.treatment.targets if role in roles]
    if unused := [role for role in stated if role not in targets]:
        raise InputError(f"A dose is given for {', '.join(unused)}, but no structure.")
    # A model that scales to any prescription says nothing of a real patient's.
    usual = {} if scope.planned_with and not patient.synthetic else scope.usual_doses_gy
    if unknown := [role for role in targets if role not in stated and role not in usual]:
        raise InputError(f"Give the prescription of {', '.join(unknown)}, in Gy for the course.")
    taken = [f"{roles[role].name} {usual[role]:g} Gy" for role in targets if role not in stated]
    if taken:
        notes.append(f"Prescriptions are taken as in the model's plans: {', '.join(taken)}.")
    return {role: float({**usual, **stated}[role]) for role in targets}


def _misnamed(roles: Mapping[str, Structure], doses_gy: Mapping[str, float]) -> list[str]:
    return [
        f"The name {roles[role].name} suggests {named_gy:g} Gy, but the prediction is for {gy:g}."
        for role, gy in doses_gy.items()
        if (named_gy := dose_in_name_gy(roles[role].name)) and abs(named_gy - gy) > SAME_GY
    ]


def _fractions(
    scope: Scope, doses_gy: Mapping[str, float], stated: int | None, notes: list[str]
) -> int | None:
    if stated is not None:
        require_course(max(doses_gy.values()), stated)
    if not scope.planned_with:
        return stated
    own = scope.planned_with
    notes.append(
        f"The model's plans are of {own['energy']} with the {own['mlc']} MLC. As in them, the dose "
        "is scaled so that the target's D95 is the prescription."
    )
    if doses_gy == scope.usual_doses_gy and stated in (None, own["fractions"]):
        return int(own["fractions"])
    notes.append("Doses are physical, and no allowance is made for another fraction size.")
    return stated
