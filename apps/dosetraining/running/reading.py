"""Turns a cohort's cases into arrays on disk, once for all its studies."""

import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from apps.dosetraining import storage
from apps.dosetraining.facts import Problem
from apps.dosetraining.models import Cohort, Member
from apps.dosetraining.selectors import Person
from apps.dosetraining.survey import Row, Survey
from apps.patients.models import Case
from apps.patients.selectors import ct_of
from apps.patients.storage import load, storable_json
from rtqa.dicom.cases import LoadedCase
from rtqa.dicom.values import text
from rtqa.dose.calculation.admission import require_on_ct
from rtqa.dose.medium.regions import outer_contour, outer_contours
from rtqa.dose.medium.skin import FOUND_IN_CT, skin_of
from rtqa.errors import InputError
from rtqa.networks.dose.anatomy import PlannedPatient, Treatment
from rtqa.networks.dose.contours import anatomy_of
from rtqa.networks.dose.planned import NotCovered, Swapped, require_sides, with_dose
from rtqa.networks.dose.stored import save_patient


class Synthetic(InputError):
    """A pseudonym hides the ID by which a synthetic patient is otherwise known."""


_LABELS = {
    Synthetic: "Other kind of patient",
    Swapped: "Left and right swapped",
    NotCovered: "Dose grid too small",
}


@dataclass(frozen=True, kw_only=True)
class Sample:
    label: str  # with no patient details
    patient: Person
    path: Path
    highest_gy: float
    case: Case | None = None
    assumed: bool = False  # something was assumed in reading it


@dataclass(frozen=True, kw_only=True)
class Material:
    treatment: Treatment
    beams: str  # in words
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
            sample = Sample(
                label=label,
                patient=row.patient,
                path=path,
                highest_gy=row.highest_gy,
                case=member.case,
                assumed=bool(member.notes),
            )
            samples.append(sample)
    beams = survey.beams_in_words
    return Material(treatment=treatment, beams=beams, samples=samples, left_out=left_out)


def _read(row: Row, treatment: Treatment, path: Path) -> list[Problem]:
    """What is found stays on the member's row, out of the job's, since it may name files."""
    member, problems, notes = row.member, [], list[str]()
    for stale in set(path.parent.glob("*.npz")) - {path}:  # another study may be reading `path`
        stale.unlink(missing_ok=True)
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
    loaded = load(case := row.member.case)
    if case.outline["pseudonymised"] and not row.member.cohort.synthetic and _is_ours(loaded):
        raise Synthetic("rtqa drew its structures, so it is a synthetic patient under a pseudonym.")
    drawn, ct = {each.number: each for each in loaded.structure_set.structures}, ct_of(case)
    roles = {r: drawn[c.structure.number] for r, c in row.mapped.cells.items() if c.structure}
    if outer := row.mapped.outer.structure:
        body = drawn[outer.number]
    elif ct and not outer_contours(list(drawn.values())):
        body = skin_of(ct)
        notes.append(FOUND_IN_CT.sentence)
    else:
        body = outer_contour(list(drawn.values()), "", notes)
    if ct:
        require_on_ct(body, ct)
    else:
        notes.append(f"There is no CT, so {body.name} is taken as water.")
    anatomy = anatomy_of(
        roles, row.prescriptions_gy, body=body, ct=ct, voxel_zyx_mm=treatment.voxel_zyx_mm
    )
    if small := [each.name for role, each in roles.items() if role not in anatomy.masks]:
        notes.append(f"Left out, as too small for the voxels: {', '.join(small)}.")
    require_sides(anatomy, notes)
    return with_dose(anatomy, loaded.dose.volume, notes)


def _is_ours(loaded: LoadedCase) -> bool:
    header = loaded.case.structure_set
    return header is not None and text(loaded.dataset_of(header), "Manufacturer") == "rtqa"
