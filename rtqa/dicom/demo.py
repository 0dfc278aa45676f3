"""A synthetic case: a water-like phantom with a spherical target, an arc plan and a dose.

The dose is a smooth formula shaped like an arc's. It is not calculated from the plan.
"""

import io
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from pydicom import Dataset
from scipy.special import expit

from rtqa.arrays import Floats
from rtqa.dicom.ct import AIR_HU
from rtqa.dicom.plans import write_plan
from rtqa.dicom.plans.demo import arc_plan
from rtqa.dicom.writing import Patient, to_bytes, write_ct, write_dose, write_structure_set
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.masks import mask
from rtqa.geometry.structures import ContourPlane, Structure

PRESCRIPTION_GY, FRACTIONS, TARGET_RADIUS_MM = 60.0, 20, 30.0
_BODY_RADII_MM = (150.0, 105.0)
_WIDTH_MM, _LENGTH_MM = 384.0, 180.0
_HU = {"Body": 0, "Lung_L": -740, "Bone": 700, "SpinalCord": 30, "PTV": 40}

Outlines = Callable[[float], list[Floats]]  # at a given z


@dataclass(frozen=True, kw_only=True, eq=False)
class SyntheticCase:
    patient: Patient
    ct: list[Dataset]
    structure_set: Dataset
    plan: Dataset
    dose: Dataset

    def files(self) -> Iterator[tuple[str, bytes]]:
        for number, image in enumerate(self.ct, start=1):
            yield f"ct-{number:03}.dcm", to_bytes(image)
        yield "structures.dcm", to_bytes(self.structure_set)
        yield "plan.dcm", to_bytes(self.plan)
        yield "dose.dcm", to_bytes(self.dose)

    def zipped(self) -> bytes:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in self.files():
                archive.writestr(name, content)
        return file.getvalue()


def synthetic_case(
    *,
    position: str = "HFS",
    slices: int = 60,
    pixels: int = 128,
    extra_structures: int = 0,
    contour_points: int = 64,
    dose_spacing_mm: float = 3.0,
    noise_hu: float = 0.0,
    patient: Patient | None = None,
) -> SyntheticCase:
    """The phantom is the same in patient coordinates whatever the position and resolution."""
    patient = patient or Patient.synthetic()
    across_mm = _centres_mm(_WIDTH_MM, pixels)
    grid = Grid(x_mm=across_mm, y_mm=across_mm, z_mm=_centres_mm(_LENGTH_MM, slices))
    structures = _structures(grid.z_mm, extra_structures, contour_points)
    description = "Synthetic phantom"
    ct = write_ct(
        patient, _ct(grid, structures, noise_hu), position=position, description=description
    )
    structure_set = write_structure_set(patient, structures, ct=ct, label="Synthetic")
    arcs = arc_plan(
        radius_mm=TARGET_RADIUS_MM + 5,
        prescription_gy=PRESCRIPTION_GY,
        fractions=FRACTIONS,
        patient_position=position,
        structure_set_uid=structure_set.SOPInstanceUID,
    )
    plan = write_plan(arcs, patient)
    dose = write_dose(
        patient,
        _dose(dose_spacing_mm),
        plan_uid=plan.SOPInstanceUID,
        position=position,
        comment="Synthetic: a formula, not calculated from the plan",
    )
    return SyntheticCase(patient=patient, ct=ct, structure_set=structure_set, plan=plan, dose=dose)


def _centres_mm(length_mm: float, count: int) -> Floats:
    return (np.arange(count) - (count - 1) / 2) * length_mm / count


def _structures(z_mm: Floats, extra: int, points: int) -> list[Structure]:
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])

    def rod(x_mm: float, y_mm: float, *radii_mm: float | tuple[float, float]) -> Outlines:
        return lambda z: [np.round(circle * radius + (x_mm, y_mm), 2) for radius in radii_mm]

    def ball(x_mm: float, y_mm: float, radius_mm: float, half_length_mm: float) -> Outlines:
        def outlines(z: float) -> list[Floats]:
            squared = 1 - (z / half_length_mm) ** 2
            return rod(x_mm, y_mm, radius_mm * squared**0.5)(z) if squared > 0 else []

        return outlines

    shapes = [
        ("Body", "EXTERNAL", (0, 170, 90), rod(0, 0, _BODY_RADII_MM)),
        ("PTV", "PTV", (230, 40, 40), ball(0, 0, TARGET_RADIUS_MM, TARGET_RADIUS_MM)),
        ("Lung_L", "ORGAN", (60, 140, 255), ball(85, -10, 38, 70)),
        ("Bone", "ORGAN", (240, 210, 130), rod(0, 68, 18, 10)),
        ("SpinalCord", "ORGAN", (255, 150, 0), rod(0, 68, 6)),
    ]
    for n, angle in enumerate(np.linspace(0, 2 * np.pi, extra, endpoint=False), start=1):
        shape = ball(95 * np.cos(angle), 65 * np.sin(angle), 12 + n % 5 * 3, 20 + n % 7 * 8)
        shapes.append((f"Organ_{n}", "ORGAN", (n * 67 % 256, n * 131 % 256, 200), shape))
    return [
        Structure(
            number=number,
            name=name,
            kind=kind,
            colour_rgb=colour,
            slices_z_mm=z_mm,
            planes=tuple(
                ContourPlane(z, tuple(found)) for z in z_mm.tolist() if (found := outlines(z))
            ),
        )
        for number, (name, kind, colour, outlines) in enumerate(shapes, start=1)
    ]


def _ct(grid: Grid, structures: list[Structure], noise_hu: float) -> Volume:
    values = np.full(grid.shape_zyx, AIR_HU, np.float32)
    for structure in structures:
        if structure.name in _HU:
            values[mask(structure, grid)] = _HU[structure.name]
    if noise_hu:
        random = np.random.default_rng(0)
        for image in values:
            image += noise_hu * random.standard_normal(image.shape, np.float32)
    return Volume(grid, values)


def _dose(spacing_mm: float) -> Volume:
    sides_mm = (2 * _BODY_RADII_MM[0], 2 * _BODY_RADII_MM[1], _LENGTH_MM)
    counts = [int(side_mm / spacing_mm) + 3 for side_mm in sides_mm]
    x_mm, y_mm, z_mm = (_centres_mm(count * spacing_mm, count) for count in counts)
    z, y, x = np.meshgrid(z_mm, y_mm, x_mm, indexing="ij", sparse=True)
    radius_mm = np.sqrt(x**2 + y**2 + z**2)
    target = expit((TARGET_RADIUS_MM + 9 - radius_mm) / 2.5)
    # Beams cross the whole slab that holds the target, thinning out away from it.
    bath = 0.7 * expit((TARGET_RADIUS_MM + 5 - np.abs(z)) / 4) + 0.02
    bath = bath * TARGET_RADIUS_MM / np.maximum(radius_mm, TARGET_RADIUS_MM)
    in_body = np.hypot(x / _BODY_RADII_MM[0], y / _BODY_RADII_MM[1]) <= 1.02
    dose_gy = 1.02 * PRESCRIPTION_GY * (target + (1 - target) * bath) * in_body
    return Volume(Grid(x_mm=x_mm, y_mm=y_mm, z_mm=z_mm), dose_gy.astype(np.float32))
