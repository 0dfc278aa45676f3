"""What the default network learns from: sampled voxels, and a loss on dose and DVH."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from rtqa.arrays import Mask
from rtqa.networks.dose.anatomy import PatientAnatomy, PlannedPatient, Treatment
from rtqa.networks.dose.arc_encoding import encode_arcs
from rtqa.networks.dose.basis import BasisNetwork
from rtqa.networks.dose.beam_encoding import encode_beams
from rtqa.networks.dose.layout import LATTICE_AXES, VIEW_AXES, at_points, mirrored
from rtqa.networks.dose.ranges import Measures, measure
from rtqa.networks.training import in_turn
from rtqa.networks.weights import Arrays, Tensors

# Drawn for a step: from the body, from a target or a traded organ, and from another organ.
_POINTS_OF_BEAMS, _POINTS_OF_ARCS = (8000, 1000, 400), (5000, 600, 150)
_KEPT_POINTS, _FIELD_MM = 80_000, 21.0
_STRETCH = 0.12
_DVH_WEIGHT, _STRUCTURE_WEIGHT = 0.3, 0.1
# Shares of the volume, coldest first, around D99, D95 and D1; and an organ's mean and hottest part.
_TARGET_BANDS = ((0.005, 0.015), (0.04, 0.06), (0.985, 0.995))
_ORGAN_BANDS = ((0.0, 1.0), (0.993, 1.0))
# Where priorities trade them: around D98, D95 and D2; and the mean, D25 and D2.
_TRADED_TARGET_BANDS = ((0.01, 0.03), (0.04, 0.06), (0.97, 0.99))
_TRADED_ORGAN_BANDS = ((0.0, 1.0), (0.72, 0.78), (0.97, 0.99))


@dataclass(frozen=True, kw_only=True, eq=False)
class Lesson:
    """One planned patient, encoded once."""

    encoded: Arrays
    doses: NDArray[np.float16]  # (plans, points), in shares of the highest prescription
    priorities: NDArray[Any]
    body: NDArray[np.int32]  # the points that stand for the body
    members: dict[str, NDArray[np.int32]]  # the points of each structure
    measures: Measures

    @classmethod
    def of(cls, patient: PlannedPatient, treatment: Treatment) -> Self:
        anatomy = patient.anatomy
        where = body = anatomy.within_reach
        if treatment.is_arcs:
            body = _sample_of_body(anatomy)
            where = body | (where & np.logical_or.reduce(list(anatomy.masks.values())))
        members = {role: np.flatnonzero(mask[where]) for role, mask in anatomy.masks.items()}
        return cls(
            encoded=(encode_arcs if treatment.is_arcs else encode_beams)(anatomy, treatment, where),
            doses=(patient.doses_gy[:, where] / anatomy.highest_gy).astype(np.float16),
            priorities=patient.priorities,
            body=np.flatnonzero(body[where]).astype(np.int32),
            members={role: each.astype(np.int32) for role, each in members.items() if each.size},
            measures=measure(anatomy),
        )


def _sample_of_body(anatomy: PatientAnatomy) -> Mask:
    """Thinner past the targets' ends, where there is little dose to learn."""
    where, z_mm = anatomy.within_reach, anatomy.grid.z_mm
    aimed_mm = z_mm[anatomy.slices_with_a_target]
    in_field = (aimed_mm[0] - _FIELD_MM <= z_mm) & (z_mm <= aimed_mm[-1] + _FIELD_MM)
    chances = np.where(in_field, 1, 0.2) * _KEPT_POINTS / where[in_field].sum()
    lots = np.random.default_rng(0).random(where.shape, np.float32)
    return where & (lots < chances[:, None, None])


def draw(
    lessons: Sequence[Lesson], treatment: Treatment, step: int, random: np.random.Generator
) -> Arrays:
    """One patient: points from all over the body, and then from each structure in turn."""
    lesson = lessons[in_turn(len(lessons), step)]
    of_body, many, few = _POINTS_OF_ARCS if treatment.is_arcs else _POINTS_OF_BEAMS
    groups = [random.choice(lesson.body, of_body)]
    roles = [role for role in treatment.roles if role in lesson.members]
    for role in roles:
        most = many if role in (*treatment.targets, *treatment.priorities) else few
        groups.append(random.permutation(lesson.members[role])[:most])
    chosen = np.concatenate([np.sort(each) for each in groups])
    sample = at_points(lesson.encoded, chosen)
    if treatment.symmetric and random.random() < 0.5:
        sample = mirrored(sample, treatment)
    return {
        **sample,
        **_varied(sample, "lattice", LATTICE_AXES, random),
        **(_varied(sample, "views", VIEW_AXES, random) if treatment.is_arcs else {}),
        "doses": lesson.doses[:, chosen],
        "priorities": lesson.priorities,
        "group_sizes": np.array([each.size for each in groups]),
        "bands": np.array(
            [(n, *band) for n, role in enumerate(roles) for band in _bands(role, treatment)]
        ),
    }


def _bands(role: str, treatment: Treatment) -> tuple[tuple[float, float], ...]:
    if role in treatment.priorities:
        return _TRADED_TARGET_BANDS if role in treatment.targets else _TRADED_ORGAN_BANDS
    return _TARGET_BANDS if role in treatment.targets else _ORGAN_BANDS


def _varied(sample: Arrays, part: str, axes: Sequence[str], random: np.random.Generator) -> Arrays:
    """Shifted against a U-Net's pooling, and now and then stretched along an axis."""
    count = len(axes)
    firsts = random.integers(2, size=count).tolist()
    kept: Any = (..., *(slice(first, None) for first in firsts))
    shifted = sample[part][kept]
    stretches = 1 + random.uniform(-_STRETCH, _STRETCH, count) * random.integers(2, size=count)
    shape = np.round(stretches * shifted.shape[-count:]).astype(int).tolist()
    values = torch.from_numpy(shifted.copy()).float().reshape(1, -1, *shifted.shape[-count:])
    mode = "trilinear" if part == "lattice" else "bilinear"
    values = functional.interpolate(values, shape, mode=mode, align_corners=True)
    return {part: values.reshape(*shifted.shape[:-count], *shape).numpy()} | {
        axis: np.linspace(sample[axis][first], sample[axis][-1], size)
        for axis, first, size in zip(axes, firsts, shape, strict=True)
    }


def dose_loss(network: BasisNetwork, batch: Tensors) -> Tensor:
    """Errors over the body, within structures, and of points on their DVHs.

    The last keeps hot and cold spots, which the best guess for each voxel would smooth away.
    """
    sizes = batch["group_sizes"].tolist()
    predicted = network(batch, batch["priorities"])
    errors = (predicted - batch["doses"]).abs()
    ours, theirs = (
        [group.sort().values for group in each.split(sizes, dim=1)[1:]]
        for each in (predicted, batch["doses"])
    )
    dvh_errors = []
    for group, low, high in batch["bands"].tolist():
        ranked = ours[int(group)] - theirs[int(group)]
        first, last = int(low * ranked.shape[1]), int(high * ranked.shape[1])
        dvh_errors.append(ranked[:, first : max(last, first + 1)].mean(1).abs())
    body = errors[:, : sizes[0]]
    return (
        (body.square().mean().sqrt() if network.treatment.is_arcs else body.mean())
        + _STRUCTURE_WEIGHT * errors[:, sizes[0] :].mean()
        + _DVH_WEIGHT * torch.cat(dvh_errors).mean()
    )
