"""What a case's stored analysis says that matters to training. No DICOM is read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from apps.patients.models import Analysis, Case

Beams = Literal["arcs", "mixed"] | tuple[float, ...]  # or the angles of fixed beams

# A gantry angle as for a patient head first and supine is `sign * angle + turn`.
_AS_HEAD_FIRST_SUPINE = {
    **{f"HF{side}": (1, turn) for side, turn in (("S", 0), ("DR", 90), ("P", 180), ("DL", 270))},
    **{f"FF{side}": (-1, turn) for side, turn in (("S", 0), ("DR", 90), ("P", 180), ("DL", 270))},
}
_COPLANAR_DEG = 5.0
ARCS = ("VMAT", "conformal arc")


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


def beams_in_words(beams: Beams | None) -> str:
    if isinstance(beams, tuple):
        return f"fixed at {', '.join(f'{angle:g}' for angle in beams)}°"
    return {"arcs": "arcs", "mixed": "mixed, non-coplanar or not photons", None: "unknown"}[beams]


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
    positions = sorted(_AS_HEAD_FIRST_SUPINE.keys() & stated)
    position = positions[0] if len(positions) == 1 else ""
    return Facts(
        structures=structures,
        prescription_gy=summary["prescription_gy"],
        position=position,
        beams=_arrangement(beams, position) if beams and position else None,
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


def _arrangement(beams: list[dict[str, Any]], position: str) -> Beams | None:
    if any(each["gantry_start_deg"] is None for each in beams):
        return None
    if any(each["radiation"] != "photon" for each in beams):
        return "mixed"
    arcs = [each["technique"] in ARCS for each in beams]
    if all(arcs):
        return "arcs"
    if any(arcs) or any(apart_deg(each["couch_deg"] or 0, 0) > _COPLANAR_DEG for each in beams):
        return "mixed"
    sign, turn_deg = _AS_HEAD_FIRST_SUPINE[position]
    angles = {round(sign * each["gantry_start_deg"] + turn_deg) % 360 for each in beams}
    return tuple(sorted(angles))


def apart_deg(one: float, other: float) -> float:
    return abs((one - other + 180) % 360 - 180)
