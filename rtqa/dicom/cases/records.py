"""A case as JSON, without the patient's details."""

from dataclasses import asdict
from typing import Any

import numpy as np

from rtqa.dicom.cases.loading import LoadedCase
from rtqa.dicom.course import CourseDose
from rtqa.dicom.ct import Ct
from rtqa.dicom.plans import Plan
from rtqa.dicom.structure_sets import StructureSet
from rtqa.geometry.grid import Grid


def case_record(loaded: LoadedCase) -> dict[str, Any]:
    """Reads every part, and so refuses a damaged one."""
    ct = loaded.ct if loaded.has("ct") else None
    structure_set = loaded.structure_set if loaded.has("structures") else None
    dose = loaded.dose if loaded.has("dose") else None
    notes = [note for part in (loaded.case, ct, structure_set, dose) if part for note in part.notes]
    return {
        "ct": ct and _ct(ct),
        "structures": structure_set and _structures(structure_set),
        "plan": _plan(loaded.plan) if loaded.has("plan") else None,
        "dose": dose and _dose(dose),
        "lacking": [asdict(lack) for lack in loaded.case.lacking],
        "notes": notes,
    }


def _ct(ct: Ct) -> dict[str, Any]:
    details = (_size(ct.volume.grid), ct.patient_position, ct.scanner)
    return {
        "summary": ", ".join(filter(None, details)),
        "patient_position": ct.patient_position or None,
        "scanner": ct.scanner or None,
        "kvp": ct.kvp,
        **_grid(ct.volume.grid),
    }


def _structures(structure_set: StructureSet) -> dict[str, Any]:
    names = [structure.name for structure in structure_set.structures]
    return {
        "summary": f"{len(names)}: {', '.join(names)}",
        "label": structure_set.label,
        "names": names,
        "declined": [asdict(structure) for structure in structure_set.declined],
    }


def _plan(plan: Plan) -> dict[str, Any]:
    return {
        "summary": f"{plan.label}, {len(plan.beams)} beam{'s' * (len(plan.beams) != 1)}",
        "label": plan.label,
        "beams": len(plan.beams),
    }


def _dose(dose: CourseDose) -> dict[str, Any]:
    max_gy = round(float(dose.volume.values_zyx.max()), 4)
    return {
        "summary": f"{_size(dose.volume.grid)}, up to {max_gy:.2f} Gy. {dose.basis}",
        "max_gy": max_gy,
        "basis": dose.basis,
        "fractions": dose.fractions,
        "doubtful": dose.doubtful,
        **_grid(dose.volume.grid),
    }


def _grid(grid: Grid) -> dict[str, Any]:
    axes = grid.axes_zyx_mm[::-1]
    return {
        "voxels_xyz": [axis.size for axis in axes],
        "spacing_xyz_mm": [
            round(float(np.median(np.diff(axis))), 4) if axis.size > 1 else None for axis in axes
        ],
    }


def _size(grid: Grid) -> str:
    return " × ".join(map(str, grid.shape_zyx[::-1])) + " voxels"
