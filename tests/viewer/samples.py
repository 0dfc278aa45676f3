"""Synthetic cases in which every value is known."""

from dataclasses import replace

import numpy as np

from rtqa.dicom.plans import write_plan
from rtqa.dicom.plans.demo import arc_plan
from rtqa.dicom.writing import Patient, to_bytes, write_ct, write_dose, write_structure_set
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.structures import ContourPlane, Structure

P = (10.0, -20.0, 30.0)  # the isocentre, and the centre of a 20 mm cube named PTV
# Slices are 2 mm apart through the cube, and 5 mm apart below.
CT_GRID = Grid(
    x_mm=np.arange(-60, 61, 1.5),
    y_mm=np.arange(-55, 56, 1.25),
    z_mm=np.r_[np.arange(-45, 15, 5), np.arange(15, 52, 2.0)],
)
DOSE_GRID = Grid(
    x_mm=np.arange(-49, 52, 4.0), y_mm=np.arange(-47.3, 50, 3.0), z_mm=np.arange(-41.0, 50, 6)
)


def ramp_gy(x, y, z):
    return 10 + 0.1 * x + 0.02 * y + 0.05 * z


def ramp_hu(x, y, z):
    return 40 + x - 0.8 * y + 1.5 * z


def sampled(formula, grid):
    z, y, x = np.meshgrid(*grid.axes_zyx_mm, indexing="ij")
    return Volume(grid, (formula(x, y, z) + 0 * x).astype(np.float32))


def box(number, name, kind, low, high):
    (x0, y0, z0), (x1, y1, z1) = low, high
    outline = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float)
    planes = tuple(ContourPlane(z, (outline,)) for z in CT_GRID.z_mm.tolist() if z0 < z < z1)
    colour = (255, 0, 255) if kind == "PTV" else (0, 200, 0)
    return Structure(
        number=number,
        name=name,
        kind=kind,
        colour_rgb=colour,
        planes=planes,
        slices_z_mm=CT_GRID.z_mm,
    )


def person(id="RAMP-1"):
    """Each call gives a new frame of reference."""
    return Patient(name="Synthetic^Ramp", id=id)


def ramp_files(patient=None, *, position="HFS", dose=ramp_gy, dose_grid=DOSE_GRID, plan=None):
    """Contents by file name. `plan` is a function that changes the plan's dataset."""
    patient = patient or person()
    ct = write_ct(patient, sampled(ramp_hu, CT_GRID), position=position)
    structures = [
        box(1, "PTV", "PTV", np.subtract(P, 10), np.add(P, 10)),
        box(2, "Rod", "ORGAN", (-40, 10, -32), (-25, 30, 44)),
    ]
    structure_set = write_structure_set(patient, structures, ct=ct)
    arcs = arc_plan(
        isocentre_xyz_mm=P,
        radius_mm=25,
        prescription_gy=12,
        fractions=3,
        control_points=19,
        patient_position=position,
        structure_set_uid=structure_set.SOPInstanceUID,
    )
    written = write_plan(replace(arcs, label="Ramp"), patient)
    if plan:
        plan(written)
    volume = sampled(dose, dose_grid)
    datasets = {
        **{f"ct-{number:03}.dcm": image for number, image in enumerate(ct)},
        "structures.dcm": structure_set,
        "plan.dcm": written,
        "dose.dcm": write_dose(patient, volume, plan_uid=written.SOPInstanceUID, position=position),
    }
    return {name: to_bytes(dataset) for name, dataset in datasets.items()}


def without(files, *starts):
    return {name: content for name, content in files.items() if not name.startswith(starts)}
