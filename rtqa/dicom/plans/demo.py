"""A synthetic arc plan for demonstrations and tests. No dose calculation lies behind its MU."""

from collections.abc import Sequence

import numpy as np

from rtqa.arrays import Floats
from rtqa.dicom.plans.control_points import ControlPoints, LeafLayer
from rtqa.dicom.plans.mlc import BOUNDARIES_MM
from rtqa.dicom.plans.model import Beam, Delivery, FractionGroup, Plan, Point, Prescription

_MU_PER_GY = 140  # about what a conformal arc needs in a pelvis


def arc_plan(
    *,
    isocentre_xyz_mm: Point = (0.0, 0.0, 0.0),
    radius_mm: float = 35.0,
    prescription_gy: float = 60.0,
    fractions: int = 20,
    collimators_deg: Sequence[float] = (15.0, 345.0),
    control_points: int = 90,
    mlc: str = "agility",
    modulated: bool = True,
    patient_position: str = "HFS",
    structure_set_uid: str | None = None,
) -> Plan:
    """One 6 MV arc per collimator angle, to and fro, around a sphere at the isocentre.

    Unmodulated, the leaves follow the sphere. Modulated, they sweep across it and the MU vary.
    """
    group = FractionGroup(number=1, fractions=fractions)
    dose_gy = prescription_gy / fractions / len(collimators_deg)
    depth = 0.5 * modulated
    progress = np.linspace(0, 1, control_points)
    output = 1 + depth * np.cos(4 * np.pi * progress[1:])
    weight = np.concatenate([[0], np.cumsum(output)])
    jaws_mm = np.tile([-radius_mm - 5, radius_mm + 5], (control_points, 1))
    beams = tuple(
        Beam(
            number=number,
            name=f"Synthetic arc {number}",
            machine_name="Synthetic linac",
            energy_mv=6.0,
            fluence_mode="STANDARD",
            sad_mm=1000.0,
            isocentre_xyz_mm=isocentre_xyz_mm,
            patient_position=patient_position,
            deliveries=(
                Delivery(group=group, mu=_MU_PER_GY * dose_gy / (1 - depth / 2), dose_gy=dose_gy),
            ),
            points=ControlPoints(
                weight=weight / weight[-1],
                gantry_deg=181 + 358 * progress if number % 2 else 179 - 358 * progress,
                collimator_deg=np.full(control_points, collimator_deg % 360),
                couch_deg=np.zeros(control_points),
                jaws_x_mm=jaws_mm,
                jaws_y_mm=jaws_mm,
                layers=tuple(
                    _leaves(boundaries_mm, radius_mm, 6 * np.pi * progress + number, depth)
                    for boundaries_mm in BOUNDARIES_MM[mlc]
                ),
                dose_rate_mu_min=np.full(control_points, 600.0),
            ),
        )
        for number, collimator_deg in enumerate(collimators_deg, 1)
    )
    return Plan(
        label="Synthetic arcs",
        description="Synthetic demonstration plan. Not for treatment.",
        approval="UNAPPROVED",
        structure_set_uid=structure_set_uid,
        prescriptions=(Prescription(number=1, dose_gy=prescription_gy, description="PTV"),),
        fraction_groups=(group,),
        beams=beams,
    )


def _leaves(boundaries_mm: Floats, radius_mm: float, phase: Floats, depth: float) -> LeafLayer:
    centres_mm = (boundaries_mm[:-1] + boundaries_mm[1:]) / 2
    half_chord_mm = np.sqrt(np.maximum(radius_mm**2 - centres_mm**2, 0))
    sweep = depth * np.sin(phase[:, None] + centres_mm / radius_mm)
    banks = np.stack([-1 + np.maximum(2 * sweep, 0), 1 + np.minimum(2 * sweep, 0)], axis=1)
    return LeafLayer(
        travel="x", boundaries_mm=boundaries_mm, positions_mm=(banks * half_chord_mm).round(2)
    )
