"""The analysis job: read each part of a case, compute its DVHs, and store them as plain values."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from apps.jobs.runner import Run
from apps.patients import curves, storage
from apps.patients.extensions import case_analysed
from apps.patients.models import Analysis, Case
from apps.patients.selectors import stated_prescription_gy
from apps.patients.services.locking import lock_cases
from apps.reports.charts import PALETTE
from rtqa.analysis.dvh import Dvh, compute_dvhs
from rtqa.analysis.dvh_records import dvh_record
from rtqa.analysis.indices import conformity
from rtqa.analysis.roles import suggest_role
from rtqa.analysis.roles.names import TARGETS
from rtqa.dicom.cases import LoadedCase
from rtqa.dicom.doses import EFFECTIVE, PREDICTED, StoredDvh
from rtqa.dicom.plans import plan_record
from rtqa.errors import InputError
from rtqa.geometry.structures import Structure

CURVE_POINTS = 200
MOST_CONFORMITIES = 12
HIGHEST_OVER_PRESCRIPTION = 3.0  # radiosurgery may be prescribed to the 35% isodose


def run_analysis(run: Run, case_id: int, *, then: str = "") -> None:
    case = Case.objects.filter(pk=case_id).first()
    if case is None or case.is_analysed:
        return
    reading = _Reading(case)
    steps: list[tuple[Any, str, Callable[[], None]]] = [
        ("ct", "Assembling the CT", reading.ct),
        ("plan", "Reading the plan", reading.plan),
        ("dose", "Reading the dose", reading.dose),
        ("structures", "Computing DVHs", reading.structures),
    ]
    for done, (part, step, read) in enumerate(steps):
        if case.has(part):
            run.progress(done / len(steps), step)
            try:
                read()
            except InputError as error:  # it names a file, so it stays out of the job's row
                reading.summary["problems"][part] = str(error)
    with run.finishing():
        lock_cases()
        now = Case.objects.filter(pk=case_id).first()
        if now and now.version == case.version:  # or else a newer job is on its way
            summary = storage.storable_json(reading.summary)
            stored = {"summary": summary, "curves": curves.pack(reading.dvhs)}
            Analysis.objects.update_or_create(stored, case=now)
            Case.objects.filter(pk=case_id).update(analysed=case.analysis_key)
            now.refresh_from_db()
            for hook in case_analysed:
                hook(run.user, now)
        key = case.outline["ct_key"]
        if key and not Case.objects.filter(outline__ct_key=key).exists():
            storage.delete_on_commit(storage.ct_names(key))
        run.set_result(url=then or case.get_absolute_url(), case=case_id)


class _Reading:
    def __init__(self, case: Case) -> None:
        self._case, self._loaded = case, storage.load(case)
        self.dvhs: list[Dvh] = []
        self.summary: dict[str, Any] = {
            **dict.fromkeys(("plan", "dose", "ct")),
            "prescription_gy": case.given_prescription_gy,
            "structures": [],
            "dvhs": [],
            "notes": [],
            "doubts": [],  # these go on every report
            "problems": {},  # why a part that is here could not be used
        }

    def plan(self) -> None:
        self.summary["plan"] = plan_record(self._loaded.plan)
        stated_gy = stated_prescription_gy(self._loaded.plan)
        self.summary["prescription_gy"] = self._case.given_prescription_gy or stated_gy

    def dose(self) -> None:
        dose, given_gy = self._loaded.dose, self._case.given_prescription_gy
        max_gy, notes, doubtful = (
            float(dose.volume.values_zyx.max()),
            list(dose.notes),
            dose.doubtful,
        )
        if doubtful:
            self.summary["doubts"].append(notes.pop())
        # The user's prescription overrules the plan's, which may be that of several phases.
        if given_gy and (doubtful := _expecting(self._loaded, given_gy).dose.doubtful):
            self.summary["doubts"].append(
                f"The dose's maximum, {max_gy:.3g} Gy, is far from the given prescription of "
                f"{given_gy:g} Gy. Check both."
            )
        prescription_gy = self.summary["prescription_gy"]
        too_high = bool(prescription_gy and max_gy > HIGHEST_OVER_PRESCRIPTION * prescription_gy)
        if too_high and not doubtful:  # any target would meet a goal relative to it
            doubtful = True
            self.summary["doubts"].append(
                f"The dose's maximum, {max_gy:.3g} Gy, is far above the prescription of "
                f"{prescription_gy:g} Gy. Give the whole course's prescription, not one fraction's."
            )
        for doubt in (EFFECTIVE, PREDICTED):  # goals are meant for a plan's physical dose
            if doubt in notes:
                self.summary["doubts"].append(notes.pop(notes.index(doubt)))
        self.summary["notes"] += notes
        self.summary["dose"] = {
            "basis": dose.basis,
            "fractions": dose.fractions,
            "max_gy": max_gy,
            "doubtful": doubtful,
            "too_high": too_high,
        }

    def structures(self) -> None:
        drawn = self._loaded.structure_set
        solids = [each for each in drawn.structures if each.planes]
        self.summary["notes"] += drawn.notes
        if empty := [each.name for each in drawn.structures if not each.planes]:
            self.summary["notes"].append(f"Left out, as points or empty: {', '.join(empty)}.")
        targets = _targets(solids)
        self.summary["structures"] = [_described(s, targets.get(s.number, "")) for s in solids]
        if self.summary["dose"]:
            self._dvhs(solids)

    def _dvhs(self, solids: Sequence[Structure]) -> None:
        dose, prescription_gy = self._loaded.dose.volume, self.summary["prescription_gy"]
        self.dvhs = compute_dvhs(solids, dose)
        described, theirs = self.summary["structures"], _stored_dvhs(self._loaded)
        targets = [each["number"] for each in described if each["target"] == "PTV"]
        targets = targets or [each["number"] for each in described if each["target"]]
        for dvh, about in zip(self.dvhs, described, strict=True):
            wanted = prescription_gy and dvh.number in targets[:MOST_CONFORMITIES]
            indices = conformity(dvh, dose, prescription_gy) if wanted else None
            record = about | dvh_record(dvh, conformity=indices, curve_points=CURVE_POINTS)
            record["conformity_notes"] = list(indices.notes) if indices else []
            if stored := theirs.get(dvh.number):
                figures = {"volume_cc": stored.volume_cc, "mean_gy": stored.mean_gy}
                record["planning_system"] = figures
            self.summary["dvhs"].append(record)

    def ct(self) -> None:
        key = self._case.outline["ct_key"]
        earlier = Analysis.objects.filter(summary__ct__key=key, case__patient=self._case.patient_id)
        described = earlier.values_list("summary__ct", flat=True).first()
        if not (described and storage.ct_is_saved(key)):
            ct = replace(self._loaded).ct  # of a copy, so that its memory goes before the DVHs
            storage.ct_save(key, ct.volume)
            size = " × ".join(map(str, ct.volume.grid.shape_zyx[::-1]))
            about = ", ".join(filter(None, (size, ct.patient_position, ct.scanner)))
            described = {"key": key, "about": about, "notes": list(ct.notes)}
        self.summary["ct"] = described
        self.summary["notes"] += described["notes"]


def _expecting(loaded: LoadedCase, dose_gy: float) -> LoadedCase:
    basis = replace(loaded.case.basis, expected_gy=dose_gy)
    return replace(loaded, case=replace(loaded.case, basis=basis))


def _targets(solids: Sequence[Structure]) -> dict[int, str]:
    """PTV, CTV and so on by number. Names come first, as rings are often given a target's type."""
    named = {s.number: hint.role[:3] for s in solids if (hint := suggest_role(s.name, s.kind))}
    typed = {each.number: each.kind for each in solids}
    named, typed = ({n: k for n, k in kinds.items() if k in TARGETS} for kinds in (named, typed))
    return named if "PTV" in named.values() else typed | named


def _described(structure: Structure, target: str) -> dict[str, Any]:
    rgb = structure.colour_rgb
    return {
        "number": structure.number,
        "name": structure.name,
        "kind": structure.kind,
        "target": target,
        "colour": f"#{bytes(rgb).hex()}" if rgb else PALETTE[structure.number % len(PALETTE)],
        "volume_cc": structure.slabs.volume_cc,
    }


def _stored_dvhs(loaded: LoadedCase) -> dict[int, StoredDvh]:
    """The planning system's, only if their numbers are those of this structure set."""
    case = loaded.case
    meant = case.basis.terms[0].dose.structure_set_uid or (
        case.plan and case.plan.structure_set_uid
    )
    if not case.structure_set or meant != case.structure_set.uid:
        return {}
    return {each.structure_number: each for each in loaded.dose.dvhs}
