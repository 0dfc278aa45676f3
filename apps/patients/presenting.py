"""A case's analysis as tables and facts, the same on its page and in its report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from apps.patients.models import Case
from apps.reports.document import Column, Table

if TYPE_CHECKING:
    from apps.patients.evaluation import Evaluation

Record = dict[str, Any]

STATISTICS = {
    "volume_cc": Column("Volume (cm³)", 2),
    **{f"{name.lower()}_gy": Column(f"{name} (Gy)", 2) for name in ("Mean", "Min", "Max")},
    **{f"d{pct}_gy": Column(f"D{pct}% (Gy)", 2) for pct in (98, 95, 50, 2)},
    "d0_03cc_gy": Column("D0.03cc (Gy)", 2),
}
_INDICES = {
    "coverage_pct": Column("Coverage (%)", 1),
    "rtog_index": Column("RTOG CI", 2),
    "paddick_index": Column("Paddick CI", 2),
    "gradient_index": Column("Gradient index", 2),
    "homogeneity_index": Column("Homogeneity index", 3),
}


def targets_first(dvhs: Sequence[Record]) -> list[Record]:
    return sorted(dvhs, key=lambda dvh: (not dvh["target"], dvh["name"].casefold()))


def statistics_table(dvhs: Sequence[Record]) -> Table:
    rows = [[_marked(dvh), *(dvh[name] for name in STATISTICS)] for dvh in dvhs]
    return Table(columns=["Structure", *STATISTICS.values()], rows=rows)


def indices_table(dvhs: Sequence[Record]) -> Table:
    targets = [dvh | dvh.get("conformity", {}) for dvh in dvhs if dvh["target"]]
    known = [name for name in _INDICES if any(each.get(name) is not None for each in targets)]
    rows = [[target["name"], *map(target.get, known)] for target in targets if known]
    return Table(columns=["Target", *(_INDICES[name] for name in known)], rows=rows)


def indices_note(prescription_gy: float | None) -> str:
    homogeneity = "The homogeneity index is (D2% − D98%) / D50%."
    if not prescription_gy:
        return f"{homogeneity} The other indices need the prescription."
    isodose = f"the {prescription_gy:g} Gy isodose, whatever each target's own dose"
    return f"Coverage, conformity and gradient are of {isodose}. {homogeneity}"


def planning_system_table(dvhs: Sequence[Record]) -> Table:
    rows = [
        [dvh["name"], dvh["volume_cc"], theirs["volume_cc"], dvh["mean_gy"], theirs["mean_gy"]]
        for dvh in dvhs
        if (theirs := dvh.get("planning_system"))
    ]
    headings = ("Volume (cm³)", "Stored volume (cm³)", "Mean (Gy)", "Stored mean (Gy)")
    return Table(columns=["Structure", *(Column(each, 2) for each in headings)], rows=rows)


def target_notes(summary: Record) -> list[str]:
    return list(dict.fromkeys(n for dvh in summary["dvhs"] for n in dvh["conformity_notes"]))


def general_notes(summary: Record) -> list[str]:
    """All that is said of the files and DVHs, apart from `uncovered_warnings`."""
    of_dvhs = (dvh["notes"][bool(dvh["uncovered_cc"]) :] for dvh in summary["dvhs"])
    notes = [*summary["notes"], *(note for notes in of_dvhs for note in notes)]
    return [note for note in dict.fromkeys(notes) if note not in target_notes(summary)]


def uncovered_warnings(summary: Record) -> list[str]:
    return [dvh["notes"][0] for dvh in summary["dvhs"] if dvh["uncovered_cc"] and dvh["notes"]]


def goals_table(evaluation: "Evaluation") -> Table:
    rows = [
        [r.goal.role, r.structure, str(r.goal), r.value_text or None, r.verdict, r.reason or ""]
        for r in evaluation.results
    ]
    return Table(columns=["Role", "Structure", "Goal", "Result", "Verdict", "Note"], rows=rows)


def beams_table(plan: Record) -> Table:
    rows = [
        [
            beam["number"],
            beam["name"] or None,
            _technique(beam),
            beam["energy_label"],
            beam["mu"],
            _gantry(beam),
            beam["collimator_deg"],
            beam["couch_deg"],
            beam["mlc_label"],
            _standing(beam),
        ]
        for beam in plan["beams"]
    ]
    angles = [Column("Collimator (°)", 1), Column("Couch (°)", 1)]
    first = ["Beam", "Name", "Technique", "Energy"]
    columns = [*first, Column("MU per fraction", 1), "Gantry (°)", *angles, "MLC", "Calculation"]
    return Table(columns=columns, rows=rows)  # type: ignore[arg-type]


def beam_notes(plan: Record) -> list[str]:
    beams_by_note: dict[str, list[str]] = {}
    for beam in plan["beams"]:
        for note in beam["notes"]:
            beams_by_note.setdefault(note, []).append(str(beam["number"]))
    return plan["notes"] + [
        f"Beam{'s' * (len(numbers) > 1)} {', '.join(numbers)}: {note}"
        for note, numbers in beams_by_note.items()
    ]


def plan_facts(plan: Record) -> dict[str, str]:
    groups = [str(group["fractions"] or "not stated") for group in plan["fraction_groups"]]
    facts = {
        "Planning system": plan["planning_system"],
        "Treatment unit": _distinct(plan["beams"], "machine_name"),
        "Patient position": _distinct(plan["beams"], "patient_position"),
        "Fractions": " + ".join(groups),
        "Approval in the file": (plan["approval"] or "").capitalize(),
    }
    return {name: value for name, value in facts.items() if value}


def prescription_text(case: Case) -> str:
    """Blank if it has to be asked for."""
    if not (dose_gy := case.summary()["prescription_gy"]):
        return ""
    whence = "given by the user" if case.given_prescription_gy else "from the plan"
    return f"{dose_gy:g} Gy, {whence}"


def _marked(dvh: Record) -> str:
    return dvh["name"] + " (uncovered)" * bool(dvh["uncovered_cc"])


def _distinct(beams: Sequence[Record], name: str) -> str:
    return ", ".join(dict.fromkeys(beam[name] for beam in beams if beam[name]))


def _technique(beam: Record) -> str | None:
    name = beam["purpose"] if beam["purpose"] != "treatment" else beam["technique"]
    return name and name[0].upper() + name[1:]


def _gantry(beam: Record) -> str | None:
    start, stop, direction = (beam[f"gantry_{n}"] for n in ("start_deg", "stop_deg", "direction"))
    if start is None:
        return None
    if not direction or stop is None:
        return f"{start:.1f}"
    return f"{start:.1f} to {stop:.1f} {'and back' if direction == 'both' else direction}"


def _standing(beam: Record) -> str:
    if beam["purpose"] != "treatment":
        return "Not calculated"
    return "Supported" if beam["supported"] else f"Declined. {beam['reason']}"
