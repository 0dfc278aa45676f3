"""The default network for arcs: it learns the fluence all around the arc, and projects that back.

The fluence is the one at the isocentre's depth, so its way to a point needs no ray tracing.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from rtqa.networks.dose.anatomy import PatientAnatomy, Plans, Treatment
from rtqa.networks.dose.arc_encoding import SKIN_CHANNELS, ArcPatient
from rtqa.networks.dose.basis import POINTS_AT_ONCE, BasisNetwork, Sizes
from rtqa.networks.dose.beams import interpolated, projected, seen_from, tent
from rtqa.networks.dose.layout import LATTICE_AXES, VIEW_AXES, channels
from rtqa.networks.unet import Convolution, UNet, UNetShape
from rtqa.networks.weights import Tensors

_ATTENUATIONS_PER_MM = (0.0037, 0.0037, 0.0037, 0.0037, 0.0, 0.0025, 0.005, 0.007)
_RAY_CHANNELS, _ANGLE_CHANNELS, _POINT_CHANNELS = 12, 6, 16
_SKIN_SCALE = 2.0
# Further from the targets the dose is smooth, and is worked out at fewer voxels.
_SHARP_MM, _SHARP_PAST_THE_ENDS_MM = 15.0, 27.0
_SMOOTH_ZYX_MM = (9.0, 6.0, 6.0)


class ArcNetwork(BasisNetwork):
    def __init__(self, treatment: Treatment, sizes: Sizes) -> None:
        fluences, whole = len(_ATTENUATIONS_PER_MM), channels("whole", treatment)
        given = channels("local", treatment) + _POINT_CHANNELS
        super().__init__(treatment, sizes, given=given, beams=fluences)
        shape = UNetShape(widths=sizes.unet, separable=True)
        self.unet = UNet(channels("lattice", treatment) + 3, shape, conditions=whole)
        self.to_rays = Convolution(sizes.unet[0], _RAY_CHANNELS, (1, 1, 1))
        self.to_points = Convolution(sizes.unet[0], _POINT_CHANNELS, (1, 1, 1))
        self.angles = nn.Parameter(torch.zeros(len(treatment.gantry_deg) * _ANGLE_CHANNELS))
        given = channels("views", treatment) + _RAY_CHANNELS + _ANGLE_CHANNELS + 6
        self.view_in = Convolution(given, sizes.view, (1, 1, 1))
        shape = UNetShape(widths=(sizes.view, 2 * sizes.view, 3 * sizes.view), separable=True)
        self.views = UNet(sizes.view, shape, conditions=whole)
        self.view_out = Convolution(sizes.view, fluences, (1, 1, 1))
        self.skin = nn.Parameter(torch.zeros(2 * SKIN_CHANNELS))

    def forward(self, patient: Tensors, priorities: Tensor) -> Tensor:
        z_mm, y_mm, x_mm = patient["points_zyx_mm"].T
        fields = self._fields(patient)
        basis = self._basis(patient, fields, z_mm[None], y_mm, x_mm, patient["local"])
        return self.doses(basis, priorities) * self._build_up(patient["skin"])

    def plans_of(self, anatomy: PatientAnatomy, device: torch.device) -> Plans:
        patient, where = ArcPatient(anatomy, self.treatment), anatomy.within_reach
        overview = {name: each.to(device) for name, each in patient.overview().items()}
        fields, voxels = self._fields(overview), torch.from_numpy(np.flatnonzero(where))
        build_up, voxels = self._build_up(patient.skin(voxels).to(device)), voxels.to(device)

        def basis_on(at_mm: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
            """In the columns of voxels that come near the body, and those columns."""
            columns = (patient.body.blurred((6, 3, 3), at_mm).amax(0) > 1e-3).flatten().nonzero()
            local = patient.local(at_mm).flatten(2)[..., columns[:, 0]].to(device)
            z_mm = at_mm[0][:, None].to(device)
            y_mm, x_mm = torch.cartesian_prod(*at_mm[1:])[columns[:, 0]].T.to(device)
            step = max(POINTS_AT_ONCE // len(z_mm), 1)
            parts = zip(y_mm.split(step), x_mm.split(step), local.split(step, 2), strict=True)
            found = [
                self._basis(overview, fields, z_mm, y, x, some.flatten(1).T).view(
                    len(z_mm), len(y), -1
                )
                for y, x, some in parts
            ]
            return torch.cat(found, dim=1), columns[:, 0].to(device)

        box = tuple(map(_widened, patient.box, anatomy.voxel_zyx_mm, (_SHARP_MM,) * 3))
        sharp_mm = [mm[part] for mm, part in zip(patient.axes_mm, box, strict=True)]
        smooth_mm = _thinned(patient, anatomy.voxel_zyx_mm)
        bases = [basis_on(each) for each in (sharp_mm, smooth_mm)]
        z, y, x = (
            _linear(*each).to(device) for each in zip(smooth_mm, patient.axes_mm, strict=True)
        )

        def on_grid(
            at_mm: Sequence[Tensor], basis: Tensor, columns: Tensor, sets: Tensor
        ) -> Tensor:
            doses = basis.new_zeros(len(sets), len(basis), len(at_mm[1]) * len(at_mm[2]))
            doses[..., columns] = self.doses(basis.flatten(0, 1), sets).unflatten(
                1, basis.shape[:2]
            )
            return doses.unflatten(2, (len(at_mm[1]), -1))

        def plans(priorities: Tensor) -> Tensor:
            sharp = on_grid(sharp_mm, *bases[0], priorities)
            smooth = on_grid(smooth_mm, *bases[1], priorities)
            found = build_up.new_empty(len(priorities), len(voxels))
            for row, near, far in zip(found, sharp, smooth, strict=True):
                dose = y @ (z @ far.flatten(1)).unflatten(1, far.shape[1:]) @ x.T
                dose[box] = near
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
        views = torch.cat([patient["views"], rays, torch.stack(where, dim=1)], dim=1)
        hidden = self.views(self.view_in(views.transpose(0, 1)[None]), whole)
        opening = patient["views"][:, -3:-2]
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
        per_mm = z_mm.new_tensor(_ATTENUATIONS_PER_MM)[:, None, None]
        gains = (per_mm * towards_mm[:, None]).exp() * magnified[:, None].square() / len(fluences)
        beams = (fluence * gains).sum(0).flatten(1).T
        points_mm = torch.stack(torch.broadcast_tensors(z_mm, y_mm, x_mm)).flatten(1)
        coarse = interpolated(features, lattice_mm, list(points_mm[:, None]), "zeros")[0].T
        return self.head(local, coarse, beams, points_mm.T)

    def _build_up(self, air: Tensor) -> Tensor:
        linear, square = (_SKIN_SCALE * self.skin).chunk(2)
        return 1 + air @ linear + air.square() @ square


def _widened(part: slice, voxel_mm: float, margin_mm: float) -> slice:
    margin = round(margin_mm / voxel_mm)
    return slice(max(part.start - margin, 0), part.stop + margin)


def _thinned(patient: ArcPatient, voxel_zyx_mm: Sequence[float]) -> list[Tensor]:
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
