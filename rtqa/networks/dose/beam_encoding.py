"""A patient's anatomy as the fixed-beam network's inputs, whatever the size of its voxels.

There are three parts, all about the targets' centre: a coarse `lattice` around the targets, a
view from each beam, and what is near each voxel of the body (`points`, `local` and `depths`).
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor

from rtqa.arrays import Mask
from rtqa.networks.dose.anatomy import PatientAnatomy, Treatment
from rtqa.networks.dose.beams import along_rays, depths_mm, interpolated, seen_from
from rtqa.networks.dose.layout import LATTICE_AXES, VIEW_AXES, axis_over, density_of

_LATTICE_ZYX_MM = (6.0, 8.0, 8.0)
_LATTICE_MARGINS_MM = (18.0, 52.0, 52.0)
_VIEW_PIXEL_MM = (4.0, 5.0)  # up and across, at the isocentre
_VIEW_MARGIN_MM = 24.0
_NEAR_MM = 36.0  # distances on the patient's own grid stop here


def encode_beams(anatomy: PatientAnatomy, treatment: Treatment, where: Mask) -> dict[str, NDArray]:
    """`where` holds the voxels to predict, which keep their order."""
    patient = _Patient(anatomy, treatment)
    view_mm, views = patient.views()
    lattice_mm, lattice = patient.lattice(view_mm, views[:, -3:-1])
    chosen = torch.from_numpy(np.flatnonzero(where))
    depths = depths_mm(patient.density, patient.axes_mm, patient.gantry_rad).flatten(1)
    positions_mm = zip(patient.axes_mm, np.nonzero(where), strict=True)
    found = {
        "lattice": lattice.half(),
        "views": views.half(),
        "points_zyx_mm": torch.stack([mm[index] for mm, index in positions_mm], dim=1),
        "local": torch.stack([each.flatten()[chosen].half() for each in patient.local()], dim=1),
        "depths_mm": depths[:, chosen].T.half().contiguous(),
        "target_depth_mm": depths[:, patient.inside.flatten()].mean(),
        **dict(zip(LATTICE_AXES + VIEW_AXES, lattice_mm + view_mm, strict=True)),
    }
    return {name: each.numpy() for name, each in found.items()}


class _Patient:
    def __init__(self, anatomy: PatientAnatomy, treatment: Treatment) -> None:
        absent = np.zeros_like(anatomy.body)
        masks = np.stack([anatomy.masks.get(role, absent) for role in treatment.roles])
        levels = [anatomy.prescriptions_gy.get(role, 0.0) for role in treatment.targets]
        self.levels = torch.tensor(levels)[:, None, None, None] / anatomy.highest_gy
        self.targets = torch.from_numpy(masks[: len(levels)]).float()
        self.organs = torch.from_numpy(masks[len(levels) :]).float()
        self.prescribed, highest = (self.targets * self.levels).max(0)
        # Where targets overlap the highest counts, however they were contoured.
        self.targets *= highest == torch.arange(len(levels))[:, None, None, None]
        self.inside = self.prescribed > 0
        self.voxel_mm = anatomy.voxel_zyx_mm
        voxels = np.nonzero(self.inside.numpy())
        self.axes_mm = [
            torch.tensor(mm - mm[index].mean(), dtype=torch.float32)
            for mm, index in zip(anatomy.grid.axes_zyx_mm, voxels, strict=True)
        ]
        self.target_mm = [mm[index] for mm, index in zip(self.axes_mm, voxels, strict=True)]
        self.slices = int(voxels[0].min()), int(voxels[0].max())
        self.gantry_rad = torch.tensor(treatment.gantry_deg, dtype=torch.float32).deg2rad()
        self.body = torch.from_numpy(anatomy.body.astype(np.float32))
        self.has_ct = anatomy.ct_hu is not None
        self.density = self.body
        if anatomy.ct_hu is not None:
            hu = torch.from_numpy(anatomy.ct_hu.astype(np.float32))
            self.density = self.body * density_of(hu)

    def views(self) -> tuple[list[Tensor], Tensor]:
        z_mm, y_mm, x_mm = self.target_mm
        radius_mm = float(torch.hypot(x_mm, y_mm).max())
        view_mm = [
            axis_over(z_mm, _VIEW_MARGIN_MM, _VIEW_PIXEL_MM[0]),
            axis_over(
                torch.tensor([-radius_mm, radius_mm]), _VIEW_MARGIN_MM / 2, _VIEW_PIXEL_MM[1]
            ),
        ]
        stack = torch.cat([self.targets, self.organs])
        rays = along_rays(stack, self.axes_mm, self.gantry_rad, view_mm, radius_mm + 30)
        prescribed = (rays[:, : len(self.levels)] * self.levels).sum(1)
        highest, total = prescribed.amax(1) / 5, prescribed.sum(1)
        edges_mm = [_signed_mm(each > 0.3, _VIEW_PIXEL_MM) for each in highest]
        shared = [highest, (total / 50).sqrt(), (torch.stack(edges_mm) / 15).tanh()]
        return view_mm, torch.cat([(rays.sum(2) / 30).sqrt(), torch.stack(shared, dim=1)], dim=1)

    def lattice(self, view_mm: list[Tensor], fields: Tensor) -> tuple[list[Tensor], Tensor]:
        axes_mm = list(map(axis_over, self.target_mm, _LATTICE_MARGINS_MM, _LATTICE_ZYX_MM))

        def coarse(values: Tensor) -> Tensor:
            return self._blurred(values, [0.42 * mm for mm in _LATTICE_ZYX_MM], axes_mm)

        found = []
        for share, level in zip(coarse(self.targets), self.levels, strict=True):
            found += [share * level, _nearness(_signed_mm(share > 0.25, _LATTICE_ZYX_MM), 30)]
        found += list(coarse(self.organs) * 1.5)
        found += [coarse(self.prescribed)]
        found += [_nearness(_signed_mm(found[-1] > 0.3, _LATTICE_ZYX_MM), 40)]
        # Scans and dose grids end anywhere past the targets, and that must not matter.
        within = torch.arange(len(self.body)).clamp(*self.slices)
        found += [coarse(self.body[within]), coarse((self.density - self.body)[within]) * 2]
        z_mm, y_mm, x_mm = (each.flatten() for each in torch.meshgrid(*axes_mm, indexing="ij"))
        across_mm, _, magnification = seen_from(self.gantry_rad, x_mm, y_mm)
        crossing = interpolated(fields, view_mm, [z_mm * magnification, across_mm], "zeros")
        return axes_mm, torch.stack([*found, *crossing.mean(0).reshape(-1, *found[0].shape)])

    def local(self) -> list[Tensor]:
        found = []
        for mask, level in zip(self.targets, self.levels, strict=True):
            # With the higher levels, so that the edge between two targets is not taken for skin.
            apart_mm = self._near_mm((self.prescribed >= level) & mask.any())
            found += [mask * level, (apart_mm / 6).tanh(), apart_mm / _NEAR_MM]
        for mask in self.organs:
            found += [mask, 2 * self._blurred(mask, (5, 5, 5))]
        sigmas_mm = ((2.5, 3, 3), (6, 6, 6), (14, 14, 14), (0, 5, 5), (0, 20, 20), (4, 0, 0))
        found += [self.prescribed, *(self._blurred(self.prescribed, each) for each in sigmas_mm)]
        found += [2 * (1 - self._blurred(self.body, (0, mm, mm))) for mm in (4, 12)]
        found += [self.density - self.body, 2 * self._blurred(self.density - self.body, (0, 5, 5))]
        z_mm, (first, last) = self.axes_mm[0], self.slices
        past_mm = torch.maximum(z_mm[first] - z_mm, z_mm - z_mm[last])[:, None, None]
        flat = [(past_mm / 20).tanh(), torch.tensor(float(self.has_ct))]
        return found + [each.expand_as(self.body) for each in flat]

    def _near_mm(self, mask: Tensor) -> Tensor:
        found = torch.full(mask.shape, _NEAR_MM)
        for tight in ndimage.find_objects(mask.numpy().astype(np.int8)):
            margins = np.ceil(_NEAR_MM / self.voxel_mm).astype(int)
            box = tuple(
                slice(max(part.start - margin, 0), part.stop + margin)
                for part, margin in zip(tight, margins, strict=True)
            )
            found[box] = _signed_mm(mask[box], self.voxel_mm.tolist()).clamp(-_NEAR_MM, _NEAR_MM)
        return found

    def _blurred(
        self, values: Tensor, sigmas_mm: Sequence[float], at_mm: list[Tensor] | None = None
    ) -> Tensor:
        """A Gaussian mean along each of the last three axes, which carries on past their ends."""
        for axis, (sigma_mm, own_mm) in enumerate(zip(sigmas_mm, self.axes_mm, strict=True)):
            if sigma_mm:
                apart = ((at_mm[axis] if at_mm else own_mm)[:, None] - own_mm) / sigma_mm
                weights = (-apart.square() / 2).softmax(1)
                weights *= weights > 1e-5  # tiny numbers are slow to multiply
                values = (values.movedim(axis - 3, -1) @ weights.T).movedim(-1, axis - 3)
        return values


def _signed_mm(mask: Tensor, spacing_mm: Sequence[float]) -> Tensor:
    """The distance to the mask's surface, negative inside; infinite if there is no surface."""
    inside = mask.numpy()
    if inside.all() or not inside.any():
        return torch.where(mask, -torch.inf, torch.inf)
    outer, inner = (ndimage.distance_transform_edt(each, spacing_mm) for each in (~inside, inside))
    half_mm = min(spacing_mm) / 2
    return torch.from_numpy(np.where(inside, half_mm - inner, outer - half_mm)).float()


def _nearness(signed_mm: Tensor, scale_mm: float) -> Tensor:
    return 1 - (signed_mm / scale_mm).tanh()
