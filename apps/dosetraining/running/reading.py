"""Turns a cohort's cases into arrays on disk, once for all its studies."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from apps.dosetraining import storage
from apps.dosetraining.facts import Problem
from apps.dosetraining.models import Cohort, Member
from apps.dosetraining.survey import Row, Survey
from apps.patients.models import Case
from apps.patients.selectors import ct_of
from apps.patients.storage import load, storable_json
from rtqa.dose.medium.regions import outer_contour
from rtqa.errors import InputError
from rtqa.networks.dose.anatomy import PlannedPatient, Treatment
from rtqa.networks.dose.contours import anatomy_of
from rtqa.networks.dose.export import is_predicted_dose
from rtqa.networks.dose.planned import NotCovered, with_dose
from rtqa.networks.dose.stored import save_patient


class Predicted(InputError):
    """A model must not learn from a prediction."""


_LABELS = {Predicted: "Predicted dose", NotCovered: "Dose grid too small"}


@dataclass(frozen=True, kw_only=True)
class Sample:
    label: str  # with no patient details
    patient: str | int
    path: Path
    case: Case | None = None
    assumed: bool = False  # something was assumed in reading it


@dataclass(frozen=True, kw_only=True)
class Material:
    treatment: Treatment
    samples: Sequence[Sample]
    left_out: Mapping[str, str] = field(default_factory=dict)  # reasons, by label
    planned_with: dict[str, Any] | None = None


def read_cases(cohort: Cohort, progress: Callable[[float, str], None]) -> Material:
    survey = Survey(cohort)
    treatment, samples, left_out = survey.treatment(), [], {}
    for done, row in enumerate(survey.rows):
        member, problems = row.member, row.problems
        path = storage.case_folder(cohort, member.case_id) / f"{row.key[:20]}.npz"
        if not problems and not (member.read_as == row.key and path.exists()):
            progress(done / len(survey.rows), f"Reading case {done + 1} of {len(survey.rows)}")
            problems = _read(row, treatment, path)
        label = str(member.case)
        if problems:
            left_out[label] = ", ".join(dict.fromkeys(each.label for each in problems))
        else:
            sample = Sample(label=label, patient=row.patient, path=path, case=member.case)
            samples.append(replace(sample, assumed=bool(member.notes)))
    return Material(treatment=treatment, samples=samples, left_out=left_out)


def _read(row: Row, treatment: Treatment, path: Path) -> list[Problem]:
    """What is found stays on the member's row, out of the job's, since it may name files."""
    member, problems, notes = row.member, [], list[str]()
    shutil.rmtree(path.parent, ignore_errors=True)
    try:
        patient = _planned(row, treatment, notes)
    except InputError as error:
        problems.append(Problem(_LABELS.get(type(error), "Unusable contours or dose"), str(error)))
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        save_patient(patient, path)
    member.notes = notes
    found = {
        "refusal": "".join(f"{each.label}\n{each.detail}" for each in problems),
        "notes": notes,
    }
    if not Member.objects.filter(pk=member.pk).update(read_as=row.key, **storable_json(found)):
        shutil.rmtree(path.parent, ignore_errors=True)
        return [Problem("Removed", "")]
    return problems


def _planned(row: Row, treatment: Treatment, notes: list[str]) -> PlannedPatient:
    loaded = load(row.member.case)
    if any(is_predicted_dose(loaded.dataset_of(term.dose)) for term in loaded.case.basis.terms):
        raise Predicted("Its dose is one of rtqa's predictions, and not a plan's.")
    drawn = {each.number: each for each in loaded.structure_set.structures}
    outer, cells = row.mapped.outer.structure, row.mapped.cells
    body = drawn[outer.number] if outer else outer_contour(list(drawn.values()), "", notes)
    roles = {role: drawn[cell.structure.number] for role, cell in cells.items() if cell.structure}
    if (ct := ct_of(row.member.case)) is None:
        notes.append(f"There is no CT, so {body.name} is taken as water.")
    anatomy = anatomy_of(
        roles, row.prescriptions_gy, body=body, ct=ct, voxel_zyx_mm=treatment.voxel_zyx_mm
    )
    if small := [each.name for role, each in roles.items() if role not in anatomy.masks]:
        notes.append(f"Left out, as too small for the voxels: {', '.join(small)}.")
    return with_dose(anatomy, loaded.dose.volume, notes)
