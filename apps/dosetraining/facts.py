"""What a case's stored analysis says that matters to training. No DICOM is read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from apps.dosetraining.beams import AS_HEAD_FIRST_SUPINE, Beams, arrangement
from apps.patients.models import Analysis, Case


@dataclass(frozen=True)
class Problem:
    """Why a case cannot be used. Only the `label` goes into reports: the rest may name files."""

    label: str
    detail: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Drawn:
    number: int
    name: str
    kind: str
    d50_gy: float | None
    d95_gy: float | None


@dataclass(frozen=True, kw_only=True)
class Facts:
    structures: tuple[Drawn, ...] = ()
    prescription_gy: float | None = None
    position: str = ""
    beams: Beams | None = None
    problems: tuple[Problem, ...] = ()


NOT_ANALYSED = Problem("Not analysed", "Its analysis is running, failed, or is of an older rtqa.")


def facts_of(case: Case) -> Facts:
    lacks = {each["part"]: each["sentence"] for each in case.lacking}
    for part, label in (
        ("structures", "No structures"),
        ("dose", "No whole-course dose"),
        *[("slices", "CT slices missing")] * case.has("ct"),
    ):
        if part in lacks:
            return Facts(problems=(Problem(label, lacks[part]),))
    return (
        _analysed(case.pk, case.analysed) if case.is_analysed else Facts(problems=(NOT_ANALYSED,))
    )


@lru_cache(maxsize=4096)
def _analysed(case_id: int, analysis_key: str) -> Facts:
    """Cached, since a summary holds every DVH and a page shows hundreds of cases."""
    summary = Analysis.objects.values_list("summary", flat=True).get(case=case_id)
    dvhs = {each["number"]: each for each in summary["dvhs"]}
    structures = tuple(
        Drawn(
            **{key: each[key] for key in ("number", "name", "kind")},
            **{key: dvhs.get(each["number"], {}).get(key) for key in ("d50_gy", "d95_gy")},
        )
        for each in summary["structures"]
    )
    beams = [b for b in (summary["plan"] or {}).get("beams", ()) if b["purpose"] == "treatment"]
    stated = [*(summary["ct"] or {}).get("about", "").split(", ")]
    stated += [each["patient_position"] for each in beams]
    positions = sorted(AS_HEAD_FIRST_SUPINE.keys() & stated)
    position = positions[0] if len(positions) == 1 else ""
    return Facts(
        structures=structures,
        prescription_gy=summary["prescription_gy"],
        position=position,
        beams=arrangement(beams, position) if beams and position else None,
        problems=tuple(_problems(summary, positions)),
    )


def _problems(summary: dict[str, Any], positions: list[str]) -> Iterator[Problem]:
    for part, cause in summary["problems"].items():
        yield Problem(f"Unreadable {'CT' if part == 'ct' else part}", cause)
    for doubt in summary["doubts"]:
        yield Problem("Doubtful dose", doubt)
    if len(positions) != 1:
        stated = " and ".join(positions) or "none"
        yield Problem("Unknown position", f"Its CT and plan state the patient's as {stated}.")
