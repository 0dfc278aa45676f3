"""What other apps read of a case. Arrays are shared between requests: never write to them.

A part that the case lacks is None or empty. One that cannot be read raises `InputError`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from django.db.models import QuerySet

from apps.patients import storage
from apps.patients.models import Case
from rtqa.errors import InputError

if TYPE_CHECKING:
    from rtqa.dicom.cases import LoadedCase
    from rtqa.dicom.plans import Plan
    from rtqa.geometry.grid import Volume
    from rtqa.geometry.structures import Structure

COURSE = "course"
PSEUDONYMISED = (
    "This case was pseudonymised on import. Exports will not attach to the clinical patient."
)
DEMO_DOSE = (
    "The demo has no planning system. rtqa's engine made the plan's dose too, with 1% more output "
    "and leaf gaps 0.6 mm wider than the beam model's, so that there is a difference to see."
)


@dataclass(frozen=True, kw_only=True)
class DoseChoice:
    key: str  # safe in a URL
    label: str
    basis: str


@dataclass(frozen=True)
class _Versioned:
    """A case as a cache key."""

    version: str
    case: Case = field(compare=False)


def case_version(case: Case) -> str:
    """Changes with the case's files, links, dose scaling and prescription."""
    return case.version


def ct_of(case: Case) -> "Volume | None":
    """In HU, memory-mapped. It may have a single slice."""
    key = case.outline["ct_key"]
    if key and not storage.ct_is_saved(key):
        storage.ct_save(key, storage.load(case).ct.volume)
    return _mapped_ct(key) if key else None


def structures_of(case: Case) -> Sequence["Structure"]:
    return _loaded(_key(case)).structure_set.structures if case.has("structures") else ()


def plan_of(case: Case) -> "Plan | None":
    return _loaded(_key(case)).plan if case.has("plan") else None


def doses_of(case: Case) -> list[DoseChoice]:
    """The course dose, whose key is `COURSE`, then each other stored dose."""
    choices = [DoseChoice(**each) for each in case.outline["other_doses"]]
    if not case.has("dose"):
        return choices
    basis = _loaded(_key(case)).dose.basis if case.holds_one_fraction else case.outline["basis"]
    return [DoseChoice(key=COURSE, label="Whole course", basis=basis), *choices]


def dose_of(case: Case, key: str) -> "Volume":
    """In Gy. The course dose of a case without one is refused with what to add."""
    return _loaded(_key(case)).dose.volume if key == COURSE else _stored_dose(_key(case), key)


def prescription_gy(case: Case) -> float | None:
    """The user's, or else the plan's if it states exactly one."""
    return case.given_prescription_gy or stated_prescription_gy(plan_of(case))


def stated_prescription_gy(plan: "Plan | None") -> float | None:
    stated = {round(each.dose_gy, 4) for each in plan.prescriptions} if plan else set()
    return stated.pop() if len(stated) == 1 else None


def case_notices(case: Case, *, of_anatomy: bool = False) -> list[str]:
    """Sentences that every report on the case must carry.

    One `of_anatomy` uses neither the case's plan nor its dose, and so does not miss them.
    """
    notices = [*case.outline["links"], *case.patient.notes]
    if case.outline["pseudonymised"]:
        notices.append(PSEUDONYMISED)
    unused = ("plan", "dose") if of_anatomy or case.is_unplanned_pelvis else ()
    notices += [lack["sentence"] for lack in case.lacking if lack["part"] not in unused]
    if case.is_analysed and not of_anatomy:
        notices += case.analysis.summary["doubts"]
    return notices


def comparable_cases(case: Case) -> QuerySet[Case]:
    """The same patient's other cases. Their frame of reference may differ: see `frame_of`."""
    return Case.objects.filter(patient=case.patient_id).exclude(pk=case.pk)


def frame_of(case: Case) -> str:
    """The frame of reference UID of the case's dose, or else of its other parts. May be blank."""
    return case.outline["frame_uid"]


def _key(case: Case) -> _Versioned:
    return _Versioned(f"{case.contents}-{case.holds_one_fraction}", case)


_mapped_ct = lru_cache(maxsize=4)(storage.ct_open)


@lru_cache(maxsize=4)
def _loaded(key: _Versioned) -> "LoadedCase":
    return storage.load(key.case)


@lru_cache(maxsize=4)
def _stored_dose(key: _Versioned, dose_key: str) -> "Volume":
    from rtqa.dicom.doses import read_dose

    loaded = _loaded(key)
    for header in loaded.case.doses:
        if dose_key == stored_dose_key(header.fingerprint):
            return read_dose(loaded.dataset_of(header)).volume
    raise InputError("The case has no such dose. Reload the page.")


def stored_dose_key(fingerprint: str) -> str:
    return f"file-{fingerprint}"
