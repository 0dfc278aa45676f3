"""A cohort as it stands: each case's structures and doses, and why any cannot be used."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_high

from apps.dosetraining.beams import Beams, beams_in_words, fits
from apps.dosetraining.candidates import of_its_kind
from apps.dosetraining.facts import Facts, Problem, facts_of
from apps.dosetraining.mapping import Mapped, mapped
from apps.dosetraining.models import Arrangement, Cohort, Member
from apps.dosetraining.prescriptions import misdosed, mixing_caution
from apps.dosetraining.selectors import Person, people
from apps.patients.models import StructureAlias
from apps.patients.outline import digest
from rtqa.analysis.roles import alias_key
from rtqa.errors import InputError
from rtqa.networks.dose.anatomy import AROUND_DEG, Treatment

_USUAL_BEAMS = 20  # the commonest arrangements, of which one may be like most
_SLICE_PER_VOXEL = 0.625
_OTHER_KIND = Facts(
    problems=(Problem("Other kind of patient", "Real and synthetic ones never share a cohort."),)
)


@dataclass(frozen=True, kw_only=True)
class Row:
    member: Member
    patient: Person
    facts: Facts
    mapped: Mapped
    prescriptions_gy: Mapping[str, float]
    problems: Sequence[Problem]
    key: str  # changes with anything that would change the case's arrays

    @property
    def structures(self) -> dict[str, str]:
        """Names by role."""
        return {r: cell.structure.name for r, cell in self.mapped.cells.items() if cell.structure}

    @property
    def notes(self) -> list[str]:
        """What a worker assumed in reading it."""
        return self.member.notes if self.member.read_as == self.key else []

    @property
    def highest_gy(self) -> float:
        return max(self.prescriptions_gy.values(), default=0)


class Survey:
    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort
        members = cohort.members.select_related("case__patient")
        # A link may have given a case to another patient since it joined.
        others = set(members.exclude(case__in=of_its_kind(cohort)).values_list("pk", flat=True))
        self.facts = {m: _OTHER_KIND if m.pk in others else facts_of(m.case) for m in members}
        sound = [each for each in self.facts.values() if not each.problems]
        positions = Counter(each.position for each in sound).most_common(1)
        self.position = positions[0][0] if positions else ""
        self.planned_beams = Counter(each.beams for each in sound).most_common()
        stated_gy = [each.prescription_gy for each in sound if each.prescription_gy]
        self._usual_gy = median_high(stated_gy) if stated_gy else None
        self._person = people()

    @cached_property
    def beams(self) -> Beams | None:
        """As stated, or else as in most of the plans. None if that must be asked."""
        cohort = self.cohort
        if cohort.beams != Arrangement.PLANS:
            stated: dict[str, Beams] = {Arrangement.ARCS: "arcs", Arrangement.VARIED: "mixed"}
            return stated.get(cohort.beams, tuple(cohort.gantry_deg))
        everyone = sum(count for _, count in self.planned_beams)
        for usual, _ in self.planned_beams[:_USUAL_BEAMS]:
            alike = sum(count for each, count in self.planned_beams if fits(each, usual))
            if usual != "mixed" and 2 * alike > everyone:
                return usual
        return None

    @cached_property
    def rows(self) -> list[Row]:
        stored = StructureAlias.objects.values_list("key", "role")
        aliases = {key: alias_key(role) for key, role in stored}
        return [self._row(member, facts, aliases) for member, facts in self.facts.items()]

    @property
    def usable(self) -> list[Row]:
        return [row for row in self.rows if not row.problems]

    @property
    def reasons(self) -> list[tuple[str, int]]:
        """Each reason for leaving cases out, with how many."""
        labels = (label for row in self.rows for label in {each.label for each in row.problems})
        return sorted(Counter(labels).items(), key=lambda pair: (-pair[1], pair[0]))

    @property
    def caution(self) -> str:
        return mixing_caution([row.highest_gy for row in self.usable if row.highest_gy])

    @property
    def beams_in_words(self) -> str:
        return "any" if self.cohort.beams == Arrangement.VARIED else beams_in_words(self.beams)

    @property
    def lacks(self) -> str:
        """The first thing that is still to be said before training, if any."""
        usable = self.usable
        if not self.facts:
            return "The cohort has no cases. Add some."
        if not self.cohort.targets:
            return "The cohort has no target. Define its roles."
        if not usable:
            return "None of the cohort's cases can be used. The reason is beside each."
        if self.beams is None:
            return "The plans share no arrangement of beams. State it with the roles."
        if idle := [r for r in self.cohort.roles if all(r not in row.structures for row in usable)]:
            return f"No usable case has {', '.join(idle)}. Map a name to each, or drop the role."
        try:
            treatment_of(self.cohort, self.beams)
        except InputError as error:
            return str(error)
        return ""

    def treatment(self) -> Treatment:
        if lacks := self.lacks:
            raise InputError(lacks)
        return treatment_of(self.cohort, self.beams, self.position)

    def _row(self, member: Member, facts: Facts, aliases: Mapping[str, str]) -> Row:
        case, found = member.case, mapped(member, self.cohort, facts.structures, aliases)
        stated_gy = {
            role: member.prescriptions_gy.get(role) or dose_gy or facts.prescription_gy
            for role, dose_gy in self.cohort.prescriptions_gy.items()
            if found.cells[role].structure
        }
        doses_gy = {role: dose_gy for role, dose_gy in stated_gy.items() if dose_gy}
        cells = [*found.cells.items(), ("", found.outer)]
        numbers = [(role, cell.structure.number) for role, cell in cells if cell.structure]
        key = digest([case.analysis_key, numbers, doses_gy, self.cohort.voxel_mm])
        problems = list(facts.problems) or [
            *self._unlike(facts),
            *(_unmapped(found, has_target=bool(stated_gy)) if self.cohort.targets else ()),
            *misdosed(member, facts, found, stated_gy, self._usual_gy),
        ]
        if member.refusal and member.read_as == key:
            problems.append(Problem(*member.refusal.split("\n", 1)))
        return Row(
            member=member,
            patient=self._person(case.patient_id, case.patient.identifier),
            facts=facts,
            mapped=found,
            prescriptions_gy=doses_gy,
            problems=problems,
            key=key,
        )

    def _unlike(self, facts: Facts) -> Iterator[Problem]:
        if facts.position != self.position:
            detail = f"The patient lies {facts.position}, and most lie {self.position}."
            yield Problem("Other position", detail)
        if self.beams in (None, "mixed"):
            return
        if facts.beams is None and self.cohort.beams == Arrangement.PLANS:
            yield Problem("Unknown beams", "No plan gives its beams. State them with the roles.")
        elif facts.beams and not fits(facts.beams, self.beams):
            ours, theirs = beams_in_words(facts.beams), beams_in_words(self.beams)
            yield Problem("Other beams", f"Its beams are {ours}, and the cohort's {theirs}.")


def treatment_of(cohort: Cohort, beams: Beams | None, position: str = "HFS") -> Treatment:
    return Treatment(
        targets=tuple(cohort.prescriptions_gy),
        organs=tuple(cohort.organs),
        gantry_deg=beams if isinstance(beams, tuple) else AROUND_DEG,
        symmetric=cohort.symmetric,
        patient_position=position,
        voxel_zyx_mm=(_SLICE_PER_VOXEL * cohort.voxel_mm, cohort.voxel_mm, cohort.voxel_mm),
    )


def _unmapped(found: Mapped, *, has_target: bool) -> Iterator[Problem]:
    doubts = [
        f"{role} could be {' or '.join(each.name for each in cell.candidates)}."
        for role, cell in [*found.cells.items(), ("The outer contour", found.outer)]
        if cell.candidates
    ]
    doubts += [f"{each.name} may be a target, and has no role." for each in found.spare_targets]
    if doubts:
        yield Problem("Doubtful structures", " ".join(doubts))
    elif not has_target:
        yield Problem("No target", "None of its structures has a target's role.")
    if not found.has_outer:
        yield Problem("No outer contour", "It has no CT to find it in. Say which structure it is.")
