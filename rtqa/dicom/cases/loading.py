"""A case's arrays, read when first used; and a folder or zip as one case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from pydicom import Dataset

from rtqa.dicom.cases.grouping import Case, Grouping, Part, group
from rtqa.dicom.cases.links import Link, Proposal, called
from rtqa.dicom.course import CourseDose, choose_basis, course_dose
from rtqa.dicom.ct import Ct, read_ct
from rtqa.dicom.doses import is_predicted, read_dose
from rtqa.dicom.headers import Header
from rtqa.dicom.kinds import Kind
from rtqa.dicom.plans import Plan, read_plan
from rtqa.dicom.structure_sets import ParsedSet, StructureSet, parse_structure_set
from rtqa.dicom.uploads import Skipped, read_paths
from rtqa.dicom.writing import Patient
from rtqa.errors import InputError

_MOST_LISTED = 5


@dataclass(frozen=True, eq=False)
class LoadedCase:
    """Asking for a part that the case lacks is an InputError that says what to add."""

    case: Case
    dataset_of: Callable[[Header], Dataset]
    holds_one_fraction: bool = False  # the user's word against the dose's label
    parsed_set_of: Callable[[Header], ParsedSet | None] = lambda header: None  # saves parsing again

    def has(self, part: Part) -> bool:
        return all(lack.part != part for lack in self.case.lacking)

    @cached_property
    def ct(self) -> Ct:
        """Even if slices are missing. Call `require("slices")` before calculating on it."""
        self.require("ct")
        return read_ct(map(self.dataset_of, self.case.ct))

    @cached_property
    def structure_set(self) -> StructureSet:
        self.require("structures")
        assert self.case.structure_set
        z_mm = np.unique(np.round([z for header in self.case.ct for z in header.slices_z_mm], 9))
        header = self.case.structure_set
        parsed = self.parsed_set_of(header) or parse_structure_set(self.dataset_of(header))
        return parsed.on_slices(z_mm)

    @cached_property
    def plan(self) -> Plan:
        self.require("plan")
        assert self.case.plan
        return read_plan(self.dataset_of(self.case.plan))

    @cached_property
    def dose(self) -> CourseDose:
        self.require("dose")
        return course_dose(
            self.case.basis,
            lambda header: read_dose(self.dataset_of(header)),
            holds_one_fraction=self.holds_one_fraction,
        )

    @cached_property
    def patient(self) -> Patient:
        """For writers: the plan's patient and study, in the case's frame of reference."""
        patient = Patient.of(self.dataset_of(self.case.headers[0]))
        frames = (header.frame_of_reference_uid for header in self.case.headers)
        frame = next(filter(None, frames), patient.frame_of_reference_uid)
        return replace(patient, frame_of_reference_uid=frame)

    def require(self, *parts: Part) -> None:
        for lack in self.case.lacking:
            if lack.part in parts:
                raise InputError(lack.sentence)


def read_case(
    path: Path | str,
    *,
    plan: str | None = None,
    link: bool = False,
    link_frames: bool = False,
    holds_one_fraction: bool = False,
    predicted_doses: bool = True,
) -> LoadedCase:
    """A folder or zip holding one case, or several of which `plan` names one by label or UID.

    `link` joins the only candidate for a missing part although its references or patient details
    differ, and `link_frames` although its frame of reference does too.
    """
    headers, datasets, skipped = [], {}, []
    for file in read_paths([Path(path)]):
        if isinstance(file, Skipped):
            skipped.append(file.sentence)
        elif not predicted_doses and file.header.kind == Kind.DOSE and is_predicted(file.dataset):
            skipped.append(f"{file.header.name} is a predicted dose.")
        else:
            headers.append(file.header)
            datasets[file.header.uid] = file.dataset
    if not headers:
        nothing = f"{Path(path).name} holds no CT, structure set, plan or dose."
        raise InputError(" ".join([nothing, *skipped[:_MOST_LISTED]]))
    grouping = group(headers)
    if grouping.conflicts:
        raise InputError(grouping.conflicts[0].sentence)
    case = _chosen(grouping, plan, Path(path).name)
    anchor = case.headers[0].uid
    links: list[Link] = []
    reworded = {}
    sole_plan = len({header.uid for header in headers if header.kind == Kind.PLAN}) == 1
    while found := _next_link(case, links, link or link_frames, link_frames, sole_plan):
        links.append(found.link)
        if not (link or link_frames):
            reworded[found.sentence] = (
                f"{_capital(called(found.source))} refers to no {found.target.kind.noun}, so the "
                "only one with its patient and frame of reference is used."
            )
        cases = group(headers, links).cases
        case = next(c for c in cases if any(header.uid == anchor for header in c.headers))
    notes = [reworded.get(note, note) for note in case.notes]
    if unused := len(datasets) - len(case.headers):
        notes.append(f"DICOM files that are not part of this case ({unused}) are left out.")
    if skipped:
        notes.append(f"Files of other kinds ({len(skipped)}) are left out. {skipped[0]}")
    lacking = (
        replace(lack, sentence=lack.sentence + _hint(case, lack.part)) for lack in case.lacking
    )
    case = replace(case, notes=tuple(notes), lacking=tuple(lacking))
    return LoadedCase(case, lambda header: datasets[header.uid], holds_one_fraction)


def _chosen(grouping: Grouping, plan: str | None, name: str) -> Case:
    cases = grouping.cases
    with_plans = [case for case in cases if case.plan]
    if plan is not None:
        fitting = [case for case in with_plans if plan in (case.key, case.label)]
    else:
        fitting = (
            with_plans
            or [case for case in cases if case.doses]
            or [case for case in cases if case.structure_set]
            or list(cases)
        )
    if len(fitting) == 1:
        return fitting[0]
    if not with_plans and plan is None:
        raise InputError(f"{name} holds {len(fitting)} cases. Give a folder or zip of one.")
    listed = ", ".join(f"“{case.label}” ({case.key})" for case in with_plans[:_MOST_LISTED])
    raise InputError(
        f"{name} holds these plans: {listed or 'none'}. Choose one by label or UID with --plan."
    )


def _candidates(case: Case, kind: Kind) -> list[Proposal]:
    """Suggestions for one part, keeping to the case's frame of reference if any do."""
    found = [
        suggestion
        for suggestion in case.suggestions
        if suggestion.target.kind == kind and suggestion.source not in case.basis.rivals
    ]
    return [suggestion for suggestion in found if not suggestion.link.across_frames] or found


def _is_one(case: Case, found: Sequence[Proposal]) -> bool:
    """The beam doses of one absent plan are a single candidate, but two whole doses are not."""
    doses = [p.source for p in found if p.target.kind == Kind.PLAN]
    distinct = {(p.source.plan_uids, p.target.link_uid) for p in found}
    return len(distinct) == 1 and not choose_basis(case.plan, doses).rivals


def _next_link(
    case: Case, made: Sequence[Link], link: bool, frames: bool, sole_plan: bool
) -> Proposal | None:
    for kind in (Kind.PLAN, Kind.STRUCTURES, Kind.CT):
        found = _candidates(case, kind)
        if not _is_one(case, found):
            continue
        for candidate in (p for p in found if p.link not in made):
            needs = candidate.link
            if link and (frames or not needs.across_frames):
                return candidate
            plain = not (needs.across_patients or needs.across_frames)
            if plain and candidate.unstated and (kind != Kind.PLAN or sole_plan):
                return candidate
    return None


def _hint(case: Case, part: Part) -> str:
    kind = {"dose": Kind.PLAN, "structures": Kind.STRUCTURES, "ct": Kind.CT}.get(part)
    found = _candidates(case, kind) if kind else []
    if not found:
        return " Remove the others from the folder." * bool(part == "dose" and case.basis.rivals)
    if not _is_one(case, found):
        return " Several others are here; remove all but one to link it."
    option = "--link-frames" if found[0].link.across_frames else "--link"
    return f" Another is here, which {option} would use. {' '.join(found[0].cautions)}"


def _capital(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]
