"""The default network for arcs: it learns the fluence all around the arc, and projects that back.

The fluence is the one at the isocentre's depth, so its way to a point needs no ray tracing.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from rtqa.arrays import Floats
from rtqa.networks.dose.anatomy import PatientAnatomy, Plans, Treatment
from rtqa.networks.dose.arc_encoding import SKIN_CHANNELS, ArcPatient, Axes
from rtqa.networks.dose.basis import POINTS_AT_ONCE, BasisNetwork, Sizes
from rtqa.networks.dose.beams import interpolated, projected, seen_from, tent
from rtqa.networks.dose.layout import LATTICE_AXES, VIEW_AXES, channels, mirrored
from rtqa.networks.unet import Convolution, UNet, UNetShape
from rtqa.networks.weights import Tensors, to_tensors

_ATTENUATION_PER_MM = 0.0037  # of a 6 MV beam; the head makes up for another's
_FLUENCES, _RAY_CHANNELS, _ANGLE_CHANNELS, _POINT_CHANNELS = 5, 12, 6, 12
_SKIN_SCALE = 2.0
# Further from the targets the dose is smooth, and is worked out at fewer voxels.
_SHARP_MM, _SHARP_PAST_THE_ENDS_MM = 15.0, 27.0
_SMOOTH_ZYX_MM, _BESIDE_ZYX_MM = (9.0, 6.0, 6.0), (6.0, 3.0, 3.0)


class ArcNetwork(BasisNetwork):
    def __init__(self, treatment: Treatment, sizes: Sizes) -> None:
        whole = channels("whole", treatment)
        given = channels("local", treatment) + _POINT_CHANNELS
        super().__init__(treatment, sizes, given=given, beams=_FLUENCES)
        shape = UNetShape(widths=sizes.unet, separable=True)
        self.unet = UNet(channels("lattice", treatment) + 3, shape, conditions=whole)
        self.to_rays = Convolution(sizes.unet[0], _RAY_CHANNELS, (1, 1, 1))
        self.to_points = Convolution(sizes.unet[0], _POINT_CHANNELS, (1, 1, 1))
        self.angles = nn.Parameter(torch.zeros(len(treatment.gantry_deg) * _ANGLE_CHANNELS))
        given = channels("views", treatment) + _RAY_CHANNELS + _ANGLE_CHANNELS + 10
        self.view_in = Convolution(given, sizes.view, (1, 1, 1))
        shape = UNetShape(widths=(sizes.view, 2 * sizes.view, 3 * sizes.view), separable=True)
        self.views = UNet(sizes.view, shape, conditions=whole)
        self.view_out = Convolution(sizes.view, _FLUENCES, (1, 1, 1))
        self.skin = nn.Parameter(torch.zeros(2 * SKIN_CHANNELS))

    def forward(self, patient: Tensors, priorities: Tensor) -> Tensor:
        z_mm, y_mm, x_mm = patient["points_zyx_mm"].T
        fields = self._fields(patient)
        basis = self._basis(patient, fields, z_mm[None], y_mm, x_mm, patient["local"])
        return self.doses(basis, priorities) * self._build_up(patient["skin"])

    def plans_of(self, anatomy: PatientAnatomy, device: torch.device) -> Plans:
        patient = ArcPatient(anatomy, self.treatment)
        arrays = {name: each.numpy() for name, each in patient.overview().items()}
        overview = to_tensors(arrays, device)
        features, fluences = self._fields(overview)
        if self.treatment.symmetric:  # the mirror image gives a second guess at the fluence
            _, others = self._fields(to_tensors(mirrored(arrays, self.treatment), device))
            fluences = (fluences + others.flip(0, 3)) / 2
        basis = partial(self._basis, overview, (features, fluences))
        voxels = torch.from_numpy(np.flatnonzero(anatomy.within_reach))
        build_up, voxels = self._build_up(patient.skin(voxels).to(device)), voxels.to(device)
        box = tuple(map(_widened, patient.box, anatomy.voxel_zyx_mm, (_SHARP_MM,) * 3))
        sharp_mm = [mm[part] for mm, part in zip(patient.axes_mm, box, strict=True)]
        smooth_mm = _thinned(patient, anatomy.voxel_zyx_mm)
        grids = [_BasisGrid(patient, each, basis, device) for each in (sharp_mm, smooth_mm)]
        z, y, x = (each.to(device) for each in map(_linear, smooth_mm, patient.axes_mm))

        def plans(priorities: Tensor) -> Tensor:
            found = build_up.new_empty(len(priorities), len(voxels))
            doses = (grid.spread(self.doses(grid.basis, priorities)) for grid in grids)
            for row, sharp, smooth in zip(found, *doses, strict=True):
                dose = y @ (z @ smooth.flatten(1)).unflatten(1, smooth.shape[1:]) @ x.T
                dose[box] = sharp
                torch.mul(dose.take(voxels), build_up, out=row)
            return found

        return plans

    def _fields(self, patient: Tensors) -> tuple[Tensor, Tensor]:
        """Features on the lattice, and fluences as (beam, kind, up, across)."""
        lattice_mm, view_mm = ([patient[a] for a in axes] for axes in (LATTICE_AXES, VIEW_AXES))
        places = torch.stack(torch.meshgrid(*lattice_mm, indexing="ij")) / 50
        whole = patient["whole"][None]
        features = self.unet(torch.cat([patient["lattice"], places])[None], whole)
        gantry_rad = self.gantry_rad[:, None, None]
        waves = [wave(turns * gantry_rad) for turns in (1, 4) for wave in (torch.sin, torch.cos)]
        learnt = 10 * self.angles.view(_ANGLE_CHANNELS, -1, 1, 1)
        where = torch.broadcast_tensors(*waves, *learnt, view_mm[0][:, None] / 50, view_mm[1] / 50)
        rays = projected(self.to_rays(features)[0], lattice_mm, self.gantry_rad, view_mm)
        opening = patient["views"][:, -3:-2]
        within = _within(opening, *view_mm)
        views = torch.cat([patient["views"], rays, *within, torch.stack(where, dim=1)], dim=1)
        hidden = self.views(self.view_in(views.transpose(0, 1)[None]), whole)
        return self.to_points(features), opening + self.view_out(hidden)[0].transpose(0, 1) / 4

    def _basis(
        self,
        patient: Tensors,
        fields: tuple[Tensor, Tensor],
        z_mm: Tensor,
        y_mm: Tensor,
        x_mm: Tensor,
        local: Tensor,
    ) -> Tensor:
        """z is (levels, 1) or (1, columns), so that a grid's columns share their geometry."""
        features, fluences = fields
        lattice_mm, view_mm = ([patient[a] for a in axes] for axes in (LATTICE_AXES, VIEW_AXES))
        across_mm, towards_mm, magnified = (
            each[:, None] for each in seen_from(self.gantry_rad, x_mm, y_mm)
        )
        fluence = interpolated(fluences, view_mm, [z_mm * magnified, across_mm], "zeros")
        gains = (_ATTENUATION_PER_MM * towards_mm).exp() * magnified.square() / len(fluences)
        # Stacked and not transposed, which would leave the gradient strided and three times slower.
        beams = torch.stack((fluence * gains[:, None]).sum(0).flatten(1).unbind(), dim=1)
        points_mm = torch.stack(torch.broadcast_tensors(z_mm, y_mm, x_mm)).flatten(1)
        coarse = interpolated(features, lattice_mm, list(points_mm[:, None]), "zeros")[0].T
        return self.head(local, coarse, beams, points_mm.T)

    def _build_up(self, air: Tensor) -> Tensor:
        linear, square = (_SKIN_SCALE * self.skin).chunk(2)
        return 1 + air @ linear + air.square() @ square


class _BasisGrid:
    """Basis doses in those of a grid's columns that come near the body."""

    def __init__(
        self, patient: ArcPatient, at_mm: Axes, basis: Callable[..., Tensor], device: torch.device
    ) -> None:
        self._shape = [len(each) for each in at_mm]
        columns = (patient.body.blurred(_BESIDE_ZYX_MM, at_mm).amax(0) > 1e-3).flatten()
        local = patient.local(at_mm).flatten(2)[..., columns].to(device)
        y_mm, x_mm = torch.cartesian_prod(*at_mm[1:])[columns].T.to(device)
        z_mm, step = at_mm[0][:, None].to(device), max(POINTS_AT_ONCE // len(at_mm[0]), 1)
        parts = zip(y_mm.split(step), x_mm.split(step), local.split(step, 2), strict=True)
        self.basis = torch.cat([basis(z_mm, y, x, some.flatten(1).T) for y, x, some in parts])
        voxels = torch.arange(math.prod(self._shape)).view(len(z_mm), -1)[:, columns]
        self._voxels = torch.cat([each.flatten() for each in voxels.split(step, 1)]).to(device)

    def spread(self, doses: Tensor) -> Iterator[Tensor]:
        """Each plan's points as (z, y, x). The next overwrites it."""
        volume = doses.new_zeros(self._shape)
        return (volume.put_(self._voxels, each) for each in doses)


def _within(opening: Tensor, *axes_mm: Tensor) -> Iterator[Tensor]:
    """Along each axis of a view: the outline's width, and each pixel's place between its edges."""
    for axis, mm in zip((-2, -1), axes_mm, strict=True):
        lengths_mm = opening * (mm[1] - mm[0])
        width_mm = lengths_mm.sum(axis, keepdim=True)
        yield (width_mm / 50).expand_as(opening)
        yield (2 * lengths_mm.cumsum(axis) - lengths_mm - width_mm) / (width_mm + 10)


def _widened(part: slice, voxel_mm: float, margin_mm: float) -> slice:
    margin = round(margin_mm / voxel_mm)
    return slice(max(part.start - margin, 0), part.stop + margin)


def _thinned(patient: ArcPatient, voxel_zyx_mm: Floats) -> list[Tensor]:
    """The grid's ends, every few voxels, and every slice that the fields' edges cross."""
    kept = [torch.zeros(len(mm), dtype=torch.bool) for mm in patient.axes_mm]
    for each, voxel_mm, step_mm in zip(kept, voxel_zyx_mm, _SMOOTH_ZYX_MM, strict=True):
        each[:: max(round(step_mm / voxel_mm), 1)] = each[-1] = True
    kept[0][_widened(patient.box[0], voxel_zyx_mm[0], _SHARP_PAST_THE_ENDS_MM)] = True
    return [mm[each] for mm, each in zip(patient.axes_mm, kept, strict=True)]


def _linear(from_mm: Tensor, to_mm: Tensor) -> Tensor:
    """(to, from): the weights of linear interpolation."""
    places = torch.from_numpy(np.interp(to_mm, from_mm, range(len(from_mm)))).float()
    return tent(places[:, None] - torch.arange(len(from_mm)))
