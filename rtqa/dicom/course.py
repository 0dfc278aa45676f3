"""The dose of a whole course, from whichever dose files a plan has.

PS3.3 C.8.8.3: PLAN, FRACTION and BEAM hold every fraction of the plan, of one fraction group and
of some beams. FRACTION_SESSION and BEAM_SESSION hold one fraction.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rtqa.dicom.doses import Dose, StoredDvh
from rtqa.dicom.headers import GroupSummary, Header
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume

FAR_BELOW, _FAR_ABOVE = 0.7, 2.5  # the maximum, over what the plan leads one to expect
_SAME_POSITION_MM = 1e-3


@dataclass(frozen=True)
class Term:
    dose: Header
    times: int  # the number of fractions if the file holds one, else 1


@dataclass(frozen=True, kw_only=True)
class Basis:
    """Which files make the course dose, or why none do."""

    terms: tuple[Term, ...] = ()
    sentence: str  # the basis, or the reason that there is none
    fractions: int | None = None  # none if unknown, or if there are several fraction groups
    expected_gy: float | None = None
    rivals: tuple[Header, ...] = ()  # files that claim the same part, of which the user picks one


@dataclass(frozen=True, kw_only=True, eq=False)
class CourseDose:
    volume: Volume  # in Gy, over all fractions
    basis: str
    fractions: int | None
    dose_uids: tuple[str, ...]
    frame_of_reference_uid: str
    dvhs: tuple[StoredDvh, ...]  # the planning system's, if one file holds the whole course
    notes: tuple[str, ...]
    doubtful: bool  # its maximum does not fit the plan's prescription; a note says how


class _NoCourse(Exception):
    def __init__(self, reason: str, rivals: Iterable[Header] = ()) -> None:
        super().__init__(reason)
        self.rivals = tuple(rivals)


def choose_basis(plan: Header | None, doses: Iterable[Header], chosen: Sequence[str] = ()) -> Basis:
    """Count every beam of every fraction exactly once. Of rivals, the last `chosen` UID wins."""
    given = sorted({dose.uid: dose for dose in doses}.values(), key=lambda dose: dose.uid)
    groups = plan.fraction_groups if plan else ()
    try:
        terms, parts = _terms(groups, _usable(given), chosen)
    except _NoCourse as reason:
        return Basis(sentence=str(reason), rivals=reason.rivals)
    sentence = f"The dose is the whole course: {'; plus '.join(parts)}."
    if unused := len(given) - len(terms):
        sentence += f" Other dose files ({unused}) are not added to it."
    stated_gy = sum(group.beam_dose_gy * (group.fractions or 0) for group in groups)
    return Basis(
        terms=tuple(terms),
        sentence=sentence,
        fractions=groups[0].fractions if len(groups) == 1 else None,
        expected_gy=max(stated_gy, (plan and plan.prescription_gy) or 0) or None,
    )


def course_dose(
    basis: Basis, read: Callable[[Header], Dose], *, holds_one_fraction: bool = False
) -> CourseDose:
    """Add the files up. `holds_one_fraction` is the user's word against the files' labels."""
    if not basis.terms:
        raise InputError(basis.sentence)
    if holds_one_fraction:
        basis = _as_one_fraction(basis)
    total: Volume | None = None
    notes: list[str] = []
    for term in basis.terms:
        dose = read(term.dose)
        notes += dose.notes
        part = dose.volume
        if term.times != 1:
            part = Volume(part.grid, part.values_zyx * np.float32(term.times))
        total = part if total is None else _added(total, part, dose.name, notes)
    assert total is not None
    doubt = _doubt(basis, float(total.values_zyx.max()))
    return CourseDose(
        volume=total,
        basis=basis.sentence,
        fractions=basis.fractions,
        dose_uids=tuple(term.dose.uid for term in basis.terms),
        frame_of_reference_uid=dose.frame_of_reference_uid,
        dvhs=dose.dvhs if [term.times for term in basis.terms] == [1] else (),
        notes=tuple(dict.fromkeys(filter(None, [*notes, doubt]))),
        doubtful=bool(doubt),
    )


def _usable(doses: Sequence[Header]) -> list[Header]:
    if not doses:
        raise _NoCourse("There is no dose. Add the RT Dose.")
    in_gy = [dose for dose in doses if not dose.not_gy]
    if not in_gy:
        raise _NoCourse(f"The dose cannot be used: {doses[0].not_gy}")
    own = [d for d in in_gy if d.summation_type != "MULTI_PLAN" and len(d.plan_uids) < 2]
    if not own:
        raise _NoCourse(
            "The dose is the sum of several plans, not the dose of this one. Add the plan's own."
        )
    return [dose for dose in own if dose.dose_type != "EFFECTIVE"] or own


def _terms(
    groups: Sequence[GroupSummary], doses: Sequence[Header], chosen: Sequence[str]
) -> tuple[list[Term], list[str]]:
    every_beam = {beam for group in groups for beam in group.beam_numbers}
    if not any(dose.summation_type for dose in doses):
        raise _NoCourse(
            "The dose has no Dose Summation Type, so it may be a beam, a fraction or the course. "
            "Export a PLAN dose."
        )
    whole = [dose for dose in doses if dose.summation_type == "PLAN" and _covers(dose, every_beam)]
    if dose := _one(whole, chosen, "the whole plan"):
        return [Term(dose, 1)], ["the PLAN dose as stored"]
    if not groups:
        parts = [dose for dose in doses if dose.summation_type == "FRACTION"]
        if len(parts) == len(doses) == 1:
            return [Term(parts[0], 1)], [
                "the FRACTION dose as stored, taking its fraction group to be the plan's only one"
            ]
        raise _NoCourse(
            f"The dose files ({_types(doses)}) hold parts of a course, and cannot be added up "
            "without the plan's beams and fractions. Add the RT Plan, or a PLAN dose."
        )
    terms, sentences = [], []
    for group in groups:
        which = f" of fraction group {group.number}" if len(groups) > 1 else ""
        own = [dose for dose in doses if _group_of(dose, groups) == group.number]
        found, sentence = _group_terms(group, own, chosen, which)
        terms += found
        sentences.append(sentence)
    return terms, sentences


def _group_of(dose: Header, groups: Sequence[GroupSummary]) -> int | None:
    if dose.fraction_group is not None:
        return dose.fraction_group
    fitting = [group for group in groups if set(dose.beam_numbers) <= set(group.beam_numbers)]
    return fitting[0].number if len(fitting) == 1 else None


def _covers(dose: Header, beams: Iterable[int]) -> bool:
    """Whatever its label, a dose that lists only some of the beams is not the dose of all."""
    return not dose.beam_numbers or set(beams) <= set(dose.beam_numbers)


def _group_terms(
    group: GroupSummary, doses: Sequence[Header], chosen: Sequence[str], which: str
) -> tuple[list[Term], str]:
    for kind in ("FRACTION", "FRACTION_SESSION"):
        alike = [d for d in doses if d.summation_type == kind and _covers(d, group.beam_numbers)]
        if dose := _one(alike, chosen, f"all beams{which}"):
            term = _term(dose, group)
            if kind == "FRACTION":
                return [term], f"the FRACTION dose{which} as stored, which holds all its fractions"
            return [term], f"the dose of one fraction{which}, times {term.times}"
    terms = [_term(dose, group) for dose in _beam_doses(group, doses, chosen, which)]
    sentence = f"the sum of the doses of {_beams(group.beam_numbers)}{which}"
    if any(term.times != 1 for term in terms):
        sentence += f", with those of one fraction times {group.fractions}"
    return terms, sentence


def _beam_doses(
    group: GroupSummary, doses: Sequence[Header], chosen: Sequence[str], which: str
) -> list[Header]:
    claims: dict[tuple[frozenset[int], bool], list[Header]] = {}
    for dose in doses:
        if dose.summation_type in ("PLAN", "FRACTION", "BEAM", "FRACTION_SESSION", "BEAM_SESSION"):
            sole_beam = group.beam_numbers if len(group.beam_numbers) == 1 else ()
            beams = frozenset(dose.beam_numbers or sole_beam).intersection(group.beam_numbers)
            claims.setdefault((beams, _is_session(dose)), []).append(dose)
    needed, used = set(group.beam_numbers), []
    for beams, session in sorted(claims, key=lambda claim: (-len(claim[0]), claim[1])):
        if beams and beams <= needed:
            used.append(_one(claims[beams, session], chosen, f"{_beams(sorted(beams))}{which}"))
            needed -= beams
    if needed or not used:
        lacking = _beams(sorted(needed)) if needed else "the plan"
        raise _NoCourse(
            f"There is no separate dose for {lacking}{which}, so the dose files do not add up to "
            "the course. Add the rest, or a PLAN dose."
        )
    return [dose for dose in used if dose]


def _one(doses: Sequence[Header], chosen: Sequence[str], part: str) -> Header | None:
    picked = [dose for uid in chosen for dose in doses if dose.uid == uid][-1:] or doses
    if len(picked) > 1:
        raise _NoCourse(f"{len(picked)} dose files each hold {part}. Choose one.", picked)
    return picked[0] if picked else None


def _is_session(dose: Header) -> bool:
    return dose.summation_type.endswith("_SESSION")


def _term(dose: Header, group: GroupSummary) -> Term:
    if not _is_session(dose):
        return Term(dose, 1)
    if not group.fractions or group.fractions < 0:
        raise _NoCourse(
            "The dose is for one fraction, and the plan does not say how many there are. "
            "Export a PLAN dose."
        )
    return Term(dose, group.fractions)


def _as_one_fraction(basis: Basis) -> Basis:
    if not basis.fractions:
        raise InputError("The plan gives no single number of fractions to multiply the dose by.")
    return replace(
        basis,
        terms=tuple(Term(term.dose, basis.fractions) for term in basis.terms),
        sentence=f"The dose is the whole course: {basis.fractions} times the stored dose "
        f"({_types([term.dose for term in basis.terms])}), which the user says is one fraction.",
    )


def _added(total: Volume, part: Volume, name: str, notes: list[str]) -> Volume:
    pairs = list(zip(total.grid.axes_zyx_mm, part.grid.axes_zyx_mm, strict=True))
    if all(a.size == b.size and np.abs(a - b).max() < _SAME_POSITION_MM for a, b in pairs):
        return Volume(total.grid, total.values_zyx + part.values_zyx)
    shared = [np.flatnonzero((a >= b[0]) & (a <= b[-1])) for a, b in pairs]
    if not all(indices.size for indices in shared):
        raise InputError(f"{name}: its grid does not overlap the other doses'. Export a PLAN dose.")
    notes.append("The dose files have different grids, and are added only where all overlap.")
    z_mm, y_mm, x_mm = (a[indices] for (a, _), indices in zip(pairs, shared, strict=True))
    grid = Grid(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm)
    return Volume(grid, total.values_zyx[np.ix_(*shared)] + part.resampled(grid).values_zyx)


def _doubt(basis: Basis, max_gy: float) -> str:
    """Some systems label one fraction's dose as the course, or the reverse."""
    if not basis.expected_gy:
        return ""
    against = f"the {basis.expected_gy:.3g} Gy that the plan states"
    multiplied = any(term.times > 1 for term in basis.terms)
    if max_gy < FAR_BELOW * basis.expected_gy:
        return (
            f"The dose's maximum, {max_gy:.3g} Gy, is far below {against}. "
            "Check that it is the whole course, and not one fraction or a part."
        )
    if multiplied and max_gy > _FAR_ABOVE * basis.expected_gy:
        return (
            f"The dose's maximum, {max_gy:.3g} Gy, is far above {against}. "
            "Its files may hold the whole course although labelled as one fraction."
        )
    return ""


def _beams(beam_numbers: Sequence[int]) -> str:
    return f"beam{'s' * (len(beam_numbers) > 1)} {', '.join(map(str, beam_numbers))}"


def _types(doses: Iterable[Header]) -> str:
    return ", ".join(sorted({dose.summation_type or "unlabelled" for dose in doses}))
