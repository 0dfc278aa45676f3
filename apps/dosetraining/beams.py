"""How a plan's beams are arranged, as the patient sees them."""

from typing import Any, Literal

FULL_ARCS: Literal["full arcs"] = "full arcs"
PARTIAL_ARCS: Literal["partial arcs"] = "partial arcs"
# Or the angles of fixed beams. Only a cohort has "arcs", which may be full or partial.
Beams = Literal["arcs", "full arcs", "partial arcs", "mixed"] | tuple[float, ...]

ARC_TECHNIQUES = ("VMAT", "conformal arc")
# A gantry angle as for a patient head first and supine is `sign * angle + turn`.
AS_HEAD_FIRST_SUPINE = {
    f"{end}{side}": (sign, turn_deg)
    for end, sign in (("HF", 1), ("FF", -1))
    for side, turn_deg in (("S", 0), ("DR", 90), ("P", 180), ("DL", 270))
}
_COPLANAR_DEG, _SAME_BEAM_DEG, _FULL_ARC_DEG = 5.0, 15.0, 300


def arrangement(beams: list[dict[str, Any]], position: str) -> Beams | None:
    """Of a plan record's treatment beams."""
    if any(each["gantry_start_deg"] is None for each in beams):
        return None
    arcs = {each["technique"] in ARC_TECHNIQUES for each in beams}
    turned = any(_apart_deg(each["couch_deg"] or 0, 0) > _COPLANAR_DEG for each in beams)
    if turned or len(arcs) > 1 or any(each["radiation"] != "photon" for each in beams):
        return "mixed"
    if all(arcs):
        return FULL_ARCS if _swept_deg(beams) >= _FULL_ARC_DEG else PARTIAL_ARCS
    sign, turn_deg = AS_HEAD_FIRST_SUPINE[position]
    return tuple(sorted({round(sign * b["gantry_start_deg"] + turn_deg) % 360 for b in beams}))


def fits(plan: Beams | None, cohort: Beams | None) -> bool:
    if not (isinstance(plan, tuple) and isinstance(cohort, tuple)):
        return plan == cohort or (cohort == "arcs" and plan in (FULL_ARCS, PARTIAL_ARCS))
    return all(
        min(_apart_deg(angle, each) for each in others) <= _SAME_BEAM_DEG
        for angles, others in ((plan, cohort), (cohort, plan))
        for angle in angles
    )


def beams_in_words(beams: Beams | None) -> str:
    if isinstance(beams, tuple):
        return f"fixed at {', '.join(f'{angle:g}' for angle in beams)}°"
    return "mixed, non-coplanar or not photons" if beams == "mixed" else beams or "unknown"


def _swept_deg(arcs: list[dict[str, Any]]) -> int:
    """How much of the circle they cover between them."""
    swept, there_and_back_deg = set[int](), 0
    for arc in arcs:
        start_deg, travel_deg = round(arc["gantry_start_deg"]), round(arc["gantry_travel_deg"])
        if sign := {"CW": 1, "CCW": -1}.get(arc["gantry_direction"]):
            swept.update((start_deg + sign * step) % 360 for step in range(travel_deg))
        else:
            there_and_back_deg = max(there_and_back_deg, travel_deg // 2)
    return max(len(swept), there_and_back_deg)


def _apart_deg(one: float, other: float) -> float:
    return abs((one - other + 180) % 360 - 180)
