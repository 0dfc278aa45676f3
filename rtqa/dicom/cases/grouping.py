"""Headers into patients and cases. The result does not depend on the order of the files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rtqa.dicom.cases.index import Conflict, Index, Person
from rtqa.dicom.cases.links import LINKABLE, Link, Proposal, called, proposal
from rtqa.dicom.course import Basis, choose_basis
from rtqa.dicom.ct import count_missing
from rtqa.dicom.headers import Header
from rtqa.dicom.identity import Identity
from rtqa.dicom.kinds import Kind

Part = Literal["ct", "slices", "structures", "plan", "dose"]


@dataclass(frozen=True)
class Lack:
    part: Part
    sentence: str


@dataclass(frozen=True, kw_only=True)
class Case:
    """A plan with all that belongs to it, or as much of one as has arrived."""

    key: str  # the plan's UID, present or only referred to; else that of the topmost object
    ct: tuple[Header, ...]  # in ascending z
    structure_set: Header | None
    plan: Header | None
    doses: tuple[Header, ...]  # all of them; `basis` says which make the course
    basis: Basis
    lacking: tuple[Lack, ...]
    links: tuple[Link, ...]  # those in force
    notes: tuple[str, ...]  # a sentence for each link, for reports
    suggestions: tuple[Proposal, ...] = ()

    @property
    def headers(self) -> tuple[Header, ...]:
        """The plan, doses, structure set and CT slices, in that order."""
        return tuple(filter(None, (self.plan, *self.doses, self.structure_set, *self.ct)))

    @property
    def label(self) -> str:
        labels = (
            header.label for header in (self.plan, self.structure_set, *self.ct[:1]) if header
        )
        return next(filter(None, labels), self.headers[0].kind.noun)


@dataclass(frozen=True, kw_only=True)
class PatientCases:
    patient: Identity
    cases: tuple[Case, ...]
    notes: tuple[str, ...]  # such as that someone else has this ID


@dataclass(frozen=True, kw_only=True)
class Grouping:
    patients: tuple[PatientCases, ...]
    conflicts: tuple[Conflict, ...]  # their files are in no case

    @property
    def cases(self) -> tuple[Case, ...]:
        return tuple(case for patient in self.patients for case in patient.cases)


def group(headers: Iterable[Header], links: Iterable[Link] = ()) -> Grouping:
    """Give links in the order they were made: a later one overrules an earlier."""
    index = Index(headers)
    joiner = _Joiner(index, links)
    suggester = _Suggester(index)
    by_person: dict[Person, list[Case]] = defaultdict(list)
    for case in joiner.cases():
        suggested = replace(case, suggestions=tuple(suggester.for_case(case)))
        by_person[index.person[case.headers[0].link_uid]].append(suggested)
    by_id = defaultdict(list)
    for patient, _ in by_person:
        by_id[patient.id].append(patient)
    shared = "Another patient has the same ID, with a different name or birth date."
    patients = (
        PatientCases(
            patient=patient,
            cases=tuple(sorted(cases, key=lambda case: case.key)),
            notes=(shared,) if patient.id and len(by_id[patient.id]) > 1 else (),
        )
        for (patient, _), cases in sorted(by_person.items())
    )
    return Grouping(patients=tuple(patients), conflicts=tuple(index.conflicts))


class _Joiner:
    """Follows references and links from doses down to the CT."""

    def __init__(self, index: Index, links: Iterable[Link]) -> None:
        self._index = index
        self._links: dict[tuple[str, Kind], Link] = {}
        self._used: dict[tuple[str, Kind], Proposal] = {}
        self._made: dict[str, int] = {}
        for order, link in enumerate(links):
            source, target = index.objects.get(link.source_uid), index.objects.get(link.target_uid)
            if source and target and (source.kind, target.kind) in LINKABLE:
                self._links[source.uid, target.kind] = link
                self._made[source.uid] = order

    def cases(self) -> Iterator[Case]:
        index = self._index
        doses_of: dict[str, list[Header]] = defaultdict(list)
        strays: dict[tuple[str, Person, str], list[Header]] = defaultdict(list)
        for dose in index.of_kind(Kind.DOSE):
            plans = self._targets(dose, Kind.PLAN)
            for plan in plans:
                doses_of[plan.uid].append(dose)
            if not plans:
                awaited = next(
                    (uid for uid in dose.plan_uids if uid not in index.objects), dose.uid
                )
                strays[awaited, index.person[dose.uid], dose.frame_of_reference_uid].append(dose)
        cases = [
            self._case(plan.uid, plan, doses_of[plan.uid]) for plan in index.of_kind(Kind.PLAN)
        ]
        keys = set(index.objects)
        for (awaited, _, _), doses in strays.items():
            cases.append(self._case(doses[0].uid if awaited in keys else awaited, None, doses))
            keys.add(awaited)
        for kind in (Kind.STRUCTURES, Kind.CT):
            placed = {header.link_uid for case in cases for header in case.headers}
            unplaced = [top for top in index.of_kind(kind) if top.link_uid not in placed]
            cases += [self._case(top.link_uid, top, []) for top in unplaced]
        yield from cases

    def _targets(self, source: Header, kind: Kind, doses: Sequence[Header] = ()) -> list[Header]:
        """A reference alone never joins different patients or frames of reference."""
        index = self._index
        if link := self._links.get((source.uid, kind)):
            found = proposal(index, source, index.objects[link.target_uid], doses)
            if found.allowed_by(link):
                self._used[source.uid, kind] = found
                return [found.target]
        present = filter(None, map(index.objects.get, index.referenced(source, kind)))
        return [
            target
            for target in present
            if target.kind == kind and not proposal(index, source, target, doses).cautions
        ]

    def _case(self, key: str, top: Header | None, doses: Sequence[Header]) -> Case:
        found = {top.kind: top} if top else {}
        for kind in (Kind.STRUCTURES, Kind.CT):
            if kind in found or Kind.CT in found:
                continue
            above = found.get(Kind.STRUCTURES) or found.get(Kind.PLAN)
            sources = [above] if above else doses
            targets = [t for source in sources for t in self._targets(source, kind, doses)]
            found |= {kind: targets[0]} if targets else {}
        plan, structures = found.get(Kind.PLAN), found.get(Kind.STRUCTURES)
        ct = tuple(self._index.files[found[Kind.CT].link_uid]) if Kind.CT in found else ()
        inside = {header.link_uid for header in (*found.values(), *doses)}
        used = [
            link
            for header in (*doses, *found.values())
            for kind in Kind
            if (link := self._used.get((header.uid, kind))) and link.target.link_uid in inside
        ]
        chosen = [link.source.uid for link in used if link.target.kind == Kind.PLAN]
        basis = choose_basis(plan, doses, sorted(chosen, key=self._made.__getitem__))
        crossed = {link.source.uid for link in used if link.link.across_frames}
        frames = {t.dose.frame_of_reference_uid for t in basis.terms if t.dose.uid not in crossed}
        if len(frames - {""}) > 1:
            basis = Basis(
                sentence="The dose files are in different frames of reference. Add a PLAN dose."
            )
        return Case(
            key=key,
            ct=ct,
            structure_set=structures,
            plan=plan,
            doses=tuple(doses),
            basis=basis,
            lacking=tuple(_lacking(ct, structures, plan, basis)),
            links=tuple(link.link for link in used),
            notes=tuple(dict.fromkeys(link.sentence for link in used)),
        )


def _lacking(
    ct: Sequence[Header], structures: Header | None, plan: Header | None, basis: Basis
) -> Iterator[Lack]:
    if not ct:
        yield Lack("ct", "There is no CT. Add its slices.")
    elif sentence := _missing_slices(ct, structures):
        yield Lack("slices", sentence)
    if not structures:
        whose = f" that {called(plan)} refers to" if plan and plan.structure_set_uid else ""
        yield Lack("structures", f"There is no structure set. Add the RT Structure Set{whose}.")
    if not plan:
        yield Lack("plan", "There is no plan. Add the RT Plan.")
    if not basis.terms:
        yield Lack("dose", basis.sentence)


def _missing_slices(ct: Sequence[Header], structures: Header | None) -> str:
    listed = set(structures.ct_slice_uids if structures else ())
    absent = listed - {header.uid for header in ct}
    # A set linked to another CT lists none of its slices, which shows nothing about them.
    if absent and absent != listed:
        return (
            f"The CT lacks {len(absent)} of the {len(listed)} slices that the structure set lists. "
            "Add them."
        )
    numbered = {round(z, 2): header.instance_number for header in ct for z in header.slices_z_mm}
    z_mm = sorted(numbered)
    if count := count_missing(np.array(z_mm), [numbered[z] for z in z_mm]):
        return f"The CT has gaps, where slices ({count}) seem to be missing. Add them."
    return "The CT has only one slice. Add the rest." if len(z_mm) == 1 else ""


class _Suggester:
    """What a case could be linked to: the same patient's, or what shares a frame or a study."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._sharing: dict[tuple[Kind, object], list[Header]] = defaultdict(list)
        for header in index.objects.values():
            for trait in self._traits(header):
                self._sharing[header.kind, trait].append(header)

    def for_case(self, case: Case) -> Iterator[Proposal]:
        index, plan, structures = self._index, case.plan, case.structure_set
        pairs = [(rival, plan) for rival in case.basis.rivals if plan]
        if plan and not case.basis.terms:
            pairs += [
                (dose, plan)
                for dose in self._near([plan], Kind.DOSE)
                if dose not in case.doses
                and (plan.uid in dose.plan_uids or not any(map(index.objects.get, dose.plan_uids)))
            ]
        if not plan:
            pairs += [(dose, near) for dose in case.doses for near in self._near([dose], Kind.PLAN)]
        if not structures and (sources := [*filter(None, [plan]), *case.doses]):
            sets = self._near(sources, Kind.STRUCTURES)
            cts = [] if sets or case.ct else self._near(sources, Kind.CT)
            pairs += [(sources[0], near) for near in (*sets, *cts)]
        if structures and not case.ct:
            pairs += [(structures, near) for near in self._near([structures], Kind.CT)]
        found = [proposal(index, source, target, case.doses) for source, target in pairs]
        yield from sorted(found, key=lambda p: (p.link.across_frames, p.link.across_patients))

    def _near(self, headers: Sequence[Header], kind: Kind) -> list[Header]:
        traits = [trait for header in headers for trait in self._traits(header)]
        near = {h.link_uid: h for trait in traits for h in self._sharing.get((kind, trait), ())}
        return [near[uid] for uid in sorted(near)]

    def _traits(self, header: Header) -> list[object]:
        references = (header.structure_set_uid, *header.plan_uids, *header.ct_series_uids)
        uids = (header.frame_of_reference_uid, header.study_uid, header.link_uid, *references)
        return [self._index.person[header.link_uid], *filter(None, (header.patient.id, *uids))]
