"""A patient's anatomy as the arc network's inputs, about the targets' centre.

All but the skin are Gaussian means, which cost little on any grid and vary smoothly between voxels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rtqa.arrays import Mask
from rtqa.networks.dose.anatomy import PatientAnatomy, Treatment
from rtqa.networks.dose.beams import on_rays, seen_from
from rtqa.networks.dose.layout import LATTICE_AXES, VIEW_AXES, axis_over, density_of

Axes = Sequence[Tensor]  # z, y and x in mm

SKIN_CHANNELS = 3
_LATTICE_ZYX_MM, _LATTICE_MARGINS_MM = (4.5, 6.0, 6.0), (18.0, 27.0, 27.0)
_VIEW_PIXEL_MM, _VIEW_MARGIN_MM = 5.0, 14.0
_WIDE_MM = 8.0
_RANKS = 50


@dataclass(frozen=True, eq=False)
class Field:
    """Values in a box of voxels, and none beyond."""

    values: Tensor
    edges_mm: Axes

    def blurred(self, sigmas_mm: float | Sequence[float], at_mm: Axes) -> Tensor:
        sigmas = np.broadcast_to(sigmas_mm, 3).tolist()
        z, y, x = map(_gaussian, self.edges_mm, at_mm, sigmas)
        return y @ (z @ self.values.flatten(1)).unflatten(1, self.values.shape[1:]) @ x.T

    def ends_mm(self) -> list[Tensor]:
        """As drawn, by how full the outermost voxels are, so that the grid's place has no say."""
        found = []
        for axis, edges_mm in enumerate(self.edges_mm):
            filled = self.values.movedim(axis, 0).flatten(1).amax(1)
            lacking_mm = (1 - filled[[0, -1]] / filled.max()) * (edges_mm[1] - edges_mm[0])
            found.append(edges_mm[[0, -1]] + lacking_mm * torch.tensor([1, -1]))
        return found


class ArcPatient:
    def __init__(self, anatomy: PatientAnatomy, treatment: Treatment) -> None:
        self._anatomy, self._treatment = anatomy, treatment
        shares = {role: anatomy.share(role) for role in treatment.roles if role in anatomy.masks}
        levels = {role: gy / anatomy.highest_gy for role, gy in anatomy.prescriptions_gy.items()}
        self.box = _box(np.logical_or.reduce([shares[role] > 0 for role in levels]))
        inside = np.max([shares[role][self.box] for role in levels], axis=0)
        self.axes_mm, self._edges_mm = [], []
        for axis, mm in enumerate(anatomy.grid.axes_zyx_mm):
            weights = inside.sum(axis=tuple({0, 1, 2} - {axis}))
            centre_mm = np.average(mm[self.box[axis]], weights=weights)
            self.axes_mm.append(torch.tensor(mm - centre_mm).float())
            self._edges_mm.append(torch.tensor(anatomy.grid.edges_zyx_mm[axis] - centre_mm).float())

        def of_role(role: str) -> Field:
            if role not in shares:
                return self._field(np.zeros((1, 1, 1)), (slice(0, 1),) * 3)
            box = _box(shares[role] > 0)
            return self._field(shares[role][box] * levels.get(role, 1.0), box)

        self._targets = [of_role(role) for role in treatment.targets]
        self._organs = [of_role(role) for role in treatment.organs]
        highest = np.max([level * shares[role][self.box] for role, level in levels.items()], axis=0)
        self._prescribed = self._field(highest, self.box)
        self._ends_mm = self._prescribed.ends_mm()
        self._lattice_mm = list(map(axis_over, self._ends_mm, _LATTICE_MARGINS_MM, _LATTICE_ZYX_MM))
        # The patient carries on past the grid's ends.
        z_mm = torch.cat([torch.tensor([-1e4]), self._edges_mm[0][1:-1], torch.tensor([1e4])])
        self.body = Field(torch.from_numpy(anatomy.body).float(), [z_mm, *self._edges_mm[1:]])
        self._unmasked = self.body.values
        if anatomy.ct_hu is not None:
            self._unmasked = density_of(torch.tensor(anatomy.ct_hu, dtype=torch.float32))
        self._extra = Field((self._unmasked - 1) * self.body.values, self.body.edges_mm)

    def _field(self, values: NDArray[Any], box: Sequence[slice]) -> Field:
        pairs = zip(self._edges_mm, box, strict=True)
        edges_mm = [mm[part.start : part.stop + 1] for mm, part in pairs]
        return Field(torch.from_numpy(values).float(), edges_mm)

    def overview(self) -> dict[str, Tensor]:
        """All that is not at points: the lattice, the views, and figures of whole structures."""
        at_mm, sigmas_mm = self._lattice_mm, [0.42 * mm for mm in _LATTICE_ZYX_MM]
        nearness = self._prescribed.blurred(10, at_mm)
        lattice, whole = [], []
        for each in self._targets:
            lattice += [each.blurred(sigmas_mm, at_mm), each.blurred(6, at_mm)]
            whole.append(self._log_volume(each))
        for each in self._organs:
            own_mm = [(mm[1:] + mm[:-1]) / 2 for mm in each.edges_mm]
            share, near = each.blurred(sigmas_mm, at_mm), self._prescribed.blurred(10, own_mm)
            lattice += [share, each.blurred(5, at_mm) * _nearer(each.values, near, nearness)]
            weights = 3 * each.values / each.values.sum().clamp(min=1e-6)
            overlap = (weights * self._prescribed.blurred(2, own_mm)).sum()
            whole += [self._log_volume(each), overlap, (weights * near.sqrt()).sum()]
        lattice += [nearness.sqrt(), 2 * self._extra.blurred(sigmas_mm, at_mm)]
        lattice.append(1 - self.body.blurred(sigmas_mm, at_mm))
        whole.append(torch.tensor(float(self._anatomy.ct_hu is not None)))
        across_mm, views = self._views()
        return {
            "lattice": torch.stack(lattice),
            "views": views,
            "whole": torch.stack(whole),
            **dict(zip(LATTICE_AXES + VIEW_AXES, [*at_mm, at_mm[0], across_mm], strict=True)),
        }

    def _views(self) -> tuple[Tensor, Tensor]:
        """(beam, channel, up, across): thicknesses, the targets' outline, and depths about them."""
        up_mm, near_y_mm, near_x_mm = self._lattice_mm
        gantry_rad = torch.tensor(self._treatment.gantry_deg).deg2rad()
        _, y_mm, x_mm = ((mm[1:] + mm[:-1]) / 2 for mm in self._prescribed.edges_mm)
        radius_mm = torch.hypot(y_mm[:, None], x_mm)[self._prescribed.values.amax(0) > 0].max()
        across_mm = axis_over(torch.stack([-radius_mm, radius_mm]), _VIEW_MARGIN_MM, _VIEW_PIXEL_MM)

        def thickness_mm(values: Tensor, weights: Tensor, step_mm: float) -> Tensor:
            return torch.einsum("bup,czp->bczu", weights, values.flatten(2)) * step_mm

        near = [each.blurred(2, self._lattice_mm) for each in (*self._targets, self._prescribed)]
        weights = on_rays(gantry_rad, across_mm, near_y_mm, near_x_mm)
        targets_mm = thickness_mm(torch.stack(near), weights, _LATTICE_ZYX_MM[1])
        wide_mm = [up_mm, *(axis_over(mm, 0, _WIDE_MM) for mm in self.axes_mm[1:])]
        *organs, body, extra = (
            each.blurred((2, 3, 3), wide_mm) for each in (*self._organs, self.body, self._extra)
        )
        weights = on_rays(gantry_rad, across_mm, *wide_mm[1:])
        y_mm, x_mm = (each.flatten() for each in torch.meshgrid(*wide_mm[1:], indexing="ij"))
        before = (seen_from(gantry_rad, x_mm, y_mm)[1] / _WIDE_MM + 0.5).clamp(0, 1)[:, None]
        through_mm = thickness_mm(torch.stack([*organs, body + extra]), weights, _WIDE_MM)
        depth_mm = thickness_mm((body + extra)[None], weights * before, _WIDE_MM)
        views = [
            (torch.cat([targets_mm[:, :-1], through_mm[:, :-1]], dim=1) / 30 + 0.01).sqrt(),
            (targets_mm[:, -1:] / 12).tanh(),
            depth_mm / 50 - 3,
            (through_mm[:, -1:] - depth_mm) / 50 - 3,
        ]
        return across_mm, torch.cat(views, dim=1)

    def local(self, at_mm: Axes) -> Tensor:
        """(channel, z, y, x)."""
        prescribed = self._prescribed
        found = [each.blurred(mm, at_mm) for each in self._targets for mm in (2, 5)]
        found += [each.blurred(mm, at_mm) for each in self._organs for mm in (2.5, 8)]
        found += [prescribed.blurred(1, at_mm)]
        found += [prescribed.blurred(mm, at_mm).sqrt() * 2 for mm in (10, 25, (1.5, 25, 25))]
        found += [2 * (1 - self.body.blurred(10, at_mm)), 2 * self._extra.blurred(3.5, at_mm)]
        low_mm, high_mm = self._ends_mm[0]
        past_mm = torch.maximum(low_mm - at_mm[0], at_mm[0] - high_mm)[:, None, None]
        found += [(past_mm / mm).tanh().expand_as(found[0]) for mm in (12, 50)]
        return torch.stack(found)

    def skin(self, voxels: Tensor) -> Tensor:
        """(voxels, channel): the air in and beside each, in its slice. Gas within is not skin."""

        def beside(values: Tensor, sigma_mm: float) -> Tensor:
            y, x = map(_gaussian, self._edges_mm[1:], self.axes_mm[1:], (sigma_mm,) * 2)
            return y @ values @ x.T

        body = self.body.values
        is_edge = (beside(body, 2.5) - 0.5).abs_() < 0.45
        matter = torch.where(is_edge, self._unmasked.clamp(max=1), body)
        found = [matter, beside(matter, 2.5), beside(matter, 6)]
        return 1 - torch.stack([each.take(voxels) for each in found], dim=1)

    def _log_volume(self, field: Field) -> Tensor:
        return (field.values.sum() * self._anatomy.voxel_zyx_mm.prod() / 1e5 + 0.01).log()


def encode_arcs(anatomy: PatientAnatomy, treatment: Treatment, where: Mask) -> dict[str, NDArray]:
    """`where` holds the voxels to learn from, which keep their order."""
    patient, voxels = ArcPatient(anatomy, treatment), torch.from_numpy(np.flatnonzero(where))
    positions_mm = zip(patient.axes_mm, np.nonzero(where), strict=True)
    found = patient.overview() | {
        "points_zyx_mm": torch.stack([mm[index] for mm, index in positions_mm], dim=1),
        "local": patient.local(patient.axes_mm).flatten(1)[:, voxels].T.half().contiguous(),
        "skin": patient.skin(voxels).half(),
    }
    return {name: each.numpy() for name, each in found.items()}


def _box(mask: Mask) -> tuple[slice, ...]:
    plane = np.asarray(mask.any(axis=0))
    held = mask.any(axis=(1, 2)), plane.any(axis=1), plane.any(axis=0)
    return tuple(slice(each[0], each[-1] + 1) for each in map(np.flatnonzero, held))


def _gaussian(edges_mm: Tensor, at_mm: Tensor, sigma_mm: float) -> Tensor:
    """(at, voxels): each voxel's share in the mean."""
    weights = torch.special.ndtr((edges_mm - at_mm[:, None]) / sigma_mm).diff()
    return weights * (weights > 1e-6)  # tiny numbers are slow to multiply


def _nearer(shares: Tensor, own_nearness: Tensor, nearness: Tensor) -> Tensor:
    """How much of an organ is nearer the targets than each place: about its place on the DVH."""
    levels, inside = torch.linspace(0, 1, _RANKS), shares > 0
    above = ((own_nearness[inside].sqrt() - levels[:, None]) * _RANKS + 0.5).clamp_(0, 1)
    nearer = above @ shares[inside] / shares.sum().clamp(min=1e-6)
    return (3 * torch.from_numpy(np.interp(nearness.sqrt(), levels, nearer)).float()).clamp(max=2)
