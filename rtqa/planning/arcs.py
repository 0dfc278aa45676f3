"""Where an optimisation starts: conformal arcs around the PTV, or a given plan's beams."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from rtqa.arrays import Floats
from rtqa.dicom.plans import Beam, ControlPoints, Delivery, FractionGroup, LeafLayer, Plan
from rtqa.dicom.plans.mlc import BOUNDARIES_MM
from rtqa.dose.calculation.admission import delivering_beams
from rtqa.dose.mlcs import LIMITS
from rtqa.dose.model import BeamModel
from rtqa.errors import InputError
from rtqa.geometry.structures import Structure
from rtqa.planning.protocols import Protocol
from rtqa.scans.scan import SAD_MM

LEAF_MARGIN_MM, JAW_MARGIN_MM = 5.0, 8.0
MOST_SEGMENTS = 2000
_WIDEST_SEGMENT_DEG = 4.2
_OPEN_MM = 200.0  # where there is no jaw
_SWEEPS_PER_TURN, _SWEEP_DEPTH = 4, 0.6
_MU_PER_GY = 280.0  # a first guess, which the optimiser rescales


def conformal_arcs(
    ptv: Structure, protocol: Protocol, model: BeamModel, patient_position: str
) -> tuple[Beam, ...]:
    """About the middle of the PTV, with even MU and leaves that sweep inside its outline."""
    mlc = model.head.mlc.name
    if len(BOUNDARIES_MM.get(mlc, ())) != 1:
        single = ", ".join(name for name, layers in BOUNDARIES_MM.items() if len(layers) == 1)
        raise InputError(f"The optimiser needs one of these MLCs: {single}. The model has {mlc}.")
    outline_mm = _outline_mm(ptv)
    x, y, z = ((outline_mm.min(axis=0) + outline_mm.max(axis=0)) / 2).round(1).tolist()
    count, arcs = protocol.control_points, len(protocol.collimators_deg)
    progress = np.linspace(0, 1, count)
    delivery = Delivery(
        group=FractionGroup(number=1, fractions=protocol.fractions),
        mu=_MU_PER_GY * protocol.prescription_gy / protocol.fractions / arcs,
    )
    beams = (
        Beam(
            number=number,
            name=f"Arc {number}",
            machine_name=model.machine,
            energy_mv=model.energy.mv,
            fluence_mode="FFF" if model.energy.fff else "STANDARD",
            sad_mm=SAD_MM,
            isocentre_xyz_mm=(x, y, z),
            patient_position=patient_position,
            deliveries=(delivery,),
            points=ControlPoints(
                weight=progress,
                gantry_deg=(181 + 358 * progress if number % 2 else 179 - 358 * progress).round(2),
                collimator_deg=np.full(count, collimator_deg),
                couch_deg=np.zeros(count),
                dose_rate_mu_min=np.full(count, 600.0),
            ),
        )
        for number, collimator_deg in enumerate(protocol.collimators_deg, 1)
    )
    return tuple(_shaped(beam, outline_mm, mlc) for beam in beams)


def restarted(plan: Plan, protocol: Protocol) -> tuple[Beam, ...]:
    """A plan's beams in the protocol's fractions, with a control point every few degrees."""
    group, beams = FractionGroup(number=1, fractions=protocol.fractions), []
    for beam in delivering_beams(plan):
        assert beam.points
        turns_deg = np.abs(np.diff(beam.points.gantry_deg))
        parts = np.maximum(np.ceil(turns_deg / _WIDEST_SEGMENT_DEG), 1).astype(int)
        indices = np.append(0, np.repeat(1 / parts, parts).cumsum().round(9))
        delivery = Delivery(group=group, mu=(beam.course_mu or 0) / protocol.fractions)
        beams.append(replace(beam, points=beam.points.at(indices), deliveries=(delivery,)))
    if (segments := sum(beam.segment_mu.size for beam in beams)) > MOST_SEGMENTS:
        raise InputError(
            f"The plan has {segments} segments, and the optimiser takes {MOST_SEGMENTS}."
        )
    return tuple(beams)


def reach_z_mm(beams: Sequence[Beam]) -> Floats:
    """The levels of the jaws' corners, from well before the isocentre to well past it."""
    found = []
    for beam in beams:
        assert beam.points
        x_mm, y_mm = (
            [-_OPEN_MM, _OPEN_MM] if jaws_mm is None else [jaws_mm.min(), jaws_mm.max()]
            for jaws_mm in (beam.points.jaws_x_mm, beam.points.jaws_y_mm)
        )
        corners_mm = np.array([(x, y, -SAD_MM) for x in x_mm for y in y_mm])
        for frame in map(beam.frame, range(len(beam.points))):
            rays_mm = (corners_mm @ frame.rotation())[:, 2]
            found += [frame.source_xyz_mm[2] + share * rays_mm for share in (0.8, 1.2)]
    return np.array([np.min(found), np.max(found)])


def _outline_mm(structure: Structure) -> Floats:
    """Points on both faces of each contour's slab, about 2 mm apart or closer."""
    points, slabs = [], structure.slabs
    for plane, faces_mm in enumerate(zip(slabs.low_mm, slabs.high_mm, strict=True)):
        for outline_mm in structure.planes[plane].outlines_xy_mm:
            closed = np.vstack([outline_mm, outline_mm[:1]])
            along_mm = np.append(0, np.linalg.norm(np.diff(closed, axis=0), axis=1).cumsum())
            at_mm = np.arange(0, along_mm[-1], 2.0)
            xy_mm = np.column_stack([np.interp(at_mm, along_mm, each) for each in closed.T])
            points += [np.column_stack([xy_mm, np.full(at_mm.size, z)]) for z in faces_mm]
    return np.concatenate(points)


def _shaped(beam: Beam, outline_mm: Floats, mlc: str) -> Beam:
    assert beam.points
    count, (boundaries_mm,) = len(beam.points), BOUNDARIES_MM[mlc]
    seen = np.array([beam.frame(index).project(outline_mm) for index in range(count)])
    low_mm, high_mm = seen.min(axis=(0, 1)) - JAW_MARGIN_MM, seen.max(axis=(0, 1)) + JAW_MARGIN_MM
    limits, width_mm = LIMITS[mlc], high_mm[0] - low_mm[0]
    too_long = low_mm[1] < boundaries_mm[0] or high_mm[1] > boundaries_mm[-1]
    if too_long or width_mm > min(limits.span_mm, 2 * limits.retraction_mm):
        raise InputError(
            f"The PTV needs a field of {width_mm:.0f} × {high_mm[1] - low_mm[1]:.0f} mm, which "
            f"the leaves of the {mlc} MLC cannot cover in one arc."
        )
    first, last = np.searchsorted(boundaries_mm, [low_mm[1] + 2, high_mm[1] - 2]) - (1, 0)

    # The outline's reach to each side, in strips of 1 mm across the leaves.
    strips = (seen[..., 1] - boundaries_mm[0]).astype(int)
    reach_mm = np.full((2, count, int(np.ptp(boundaries_mm)) + 1), -1e3)
    for side, sign in enumerate((-1, 1)):
        np.maximum.at(reach_mm[side], (np.arange(count)[:, None], strips), sign * seen[..., 0])
    reach_mm = maximum_filter1d(reach_mm, 2 * int(LEAF_MARGIN_MM) + 1) + LEAF_MARGIN_MM
    middles = ((boundaries_mm[1:] + boundaries_mm[:-1]) / 2 - boundaries_mm[0]).astype(int)
    reach_mm = reach_mm[..., middles]
    reach_mm[:, reach_mm.sum(axis=0) < 0] = limits.moving_gap_mm / 2
    # Leaves that only follow the outline never find the plans that shield an organ behind it.
    # Two arcs sweep against each other, and each is the other's mirror image.
    phase = _SWEEPS_PER_TURN * np.radians(beam.points.gantry_deg) + np.pi * (beam.number - 0.5)
    closed = _SWEEP_DEPTH * np.maximum([np.sin(phase), -np.sin(phase)], 0)
    reach_mm -= closed[..., None] * (reach_mm.sum(axis=0) - limits.moving_gap_mm)
    layer = LeafLayer(
        travel="x",
        boundaries_mm=boundaries_mm,
        positions_mm=np.stack([-reach_mm[0], reach_mm[1]], axis=1).round(2),
    )
    points = replace(
        beam.points,
        jaws_x_mm=np.tile([np.floor(low_mm[0]), np.ceil(high_mm[0])], (count, 1)),
        jaws_y_mm=np.tile(boundaries_mm[[first, last]], (count, 1)),
        layers=(layer,),
    )
    return replace(beam, points=points)
