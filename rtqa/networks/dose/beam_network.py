"""The default network for fixed beams: a coarse U-Net, a learned fluence for each, and a head."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from rtqa.networks.dose.anatomy import PatientAnatomy, Plans, Treatment
from rtqa.networks.dose.basis import POINTS_AT_ONCE, BasisNetwork, Sizes
from rtqa.networks.dose.beam_encoding import encode_beams
from rtqa.networks.dose.beams import interpolated, projected, seen_from
from rtqa.networks.dose.layout import LATTICE_AXES, VIEW_AXES, at_points, channels, mirrored
from rtqa.networks.unet import Convolution, UNet, UNetShape
from rtqa.networks.weights import Tensors, to_tensors

# Each fluence falls off with depth at its own rate; the first as a 6 MV beam does.
_ATTENUATIONS_PER_MM = (0.0035, 0.0, 0.002, 0.008)
_BUILD_UP_MM = 4.0
_RAY_CHANNELS = 8


class BeamNetwork(BasisNetwork):
    def __init__(self, treatment: Treatment, sizes: Sizes) -> None:
        width, fluences = sizes.unet[0], len(_ATTENUATIONS_PER_MM)
        given = channels("local", treatment) + width
        super().__init__(treatment, sizes, given=given, beams=fluences)
        shape = UNetShape(widths=sizes.unet, separable=True)
        self.unet = UNet(channels("lattice", treatment) + 3, shape)
        self.to_rays = Convolution(width, _RAY_CHANNELS, (1, 1, 1))
        self.view_in = nn.Conv2d(channels("views", treatment) + _RAY_CHANNELS + 4, sizes.view, 1)
        self.view_layers = nn.ModuleList(
            nn.Conv2d(sizes.view, sizes.view, 3, padding=1) for _ in range(3)
        )
        self.view_out = nn.Conv2d(sizes.view, fluences, 3, padding=1)

    def forward(self, patient: Tensors, priorities: Tensor) -> Tensor:
        return self.doses(self.basis(patient, *self.fields(patient)), priorities)

    def plans_of(self, anatomy: PatientAnatomy, device: torch.device) -> Plans:
        """For a symmetric treatment, the mean of the patient's dose and the mirror image's."""
        sides = [encode_beams(anatomy, self.treatment, anatomy.within_reach)]
        if self.treatment.symmetric:
            sides.append(mirrored(sides[0], self.treatment))
        count = len(sides[0]["local"])
        basis = torch.zeros(count, len(self.mix), device=device)
        for side in sides:
            fields = self.fields(to_tensors(at_points(side, slice(0)), device))
            for first in range(0, count, POINTS_AT_ONCE):
                part = slice(first, first + POINTS_AT_ONCE)
                some = to_tensors(at_points(side, part), device)
                basis[part] += self.basis(some, *fields) / len(sides)
        return lambda priorities: self.doses(basis, priorities)

    def fields(self, patient: Tensors) -> tuple[Tensor, Tensor]:
        """Features on the lattice, and fluences as (beam, kind, up, across)."""
        places = torch.meshgrid(*(patient[axis] / 100 for axis in LATTICE_AXES), indexing="ij")
        features = self.unet(torch.cat([patient["lattice"], torch.stack(places)])[None])
        up_mm, across_mm = (patient[axis] for axis in VIEW_AXES)
        gantry_rad = self.gantry_rad[:, None, None]
        places = torch.broadcast_tensors(
            gantry_rad.sin(), gantry_rad.cos(), up_mm[:, None] / 100, across_mm / 100
        )
        lattice_mm = [patient[axis] for axis in LATTICE_AXES]
        rays = projected(self.to_rays(features)[0], lattice_mm, self.gantry_rad, [up_mm, across_mm])
        views = [patient["views"], rays, torch.stack(places, dim=1)]
        hidden = self.view_in(torch.cat(views, 1).contiguous(memory_format=torch.channels_last))
        for layer in self.view_layers:
            hidden = hidden + layer(functional.leaky_relu(hidden, 0.1))
        opening = patient["views"][:, -3:-2]
        return features, opening + self.view_out(functional.leaky_relu(hidden, 0.1)) / 2

    def basis(self, patient: Tensors, features: Tensor, fluences: Tensor) -> Tensor:
        """(points, basis doses)."""
        points_mm = patient["points_zyx_mm"]
        z_mm, y_mm, x_mm = points_mm.T
        lattice_mm = [patient[axis] for axis in LATTICE_AXES]
        coarse = interpolated(features, lattice_mm, list(points_mm.T[:, None]), "border")[0].T
        across_mm, _, magnification = seen_from(self.gantry_rad, x_mm, y_mm)
        view_mm = [patient[axis] for axis in VIEW_AXES]
        fluence = interpolated(fluences, view_mm, [z_mm * magnification, across_mm], "zeros")
        depths_mm = patient["depths_mm"].T.contiguous()
        deeper_mm = (depths_mm - patient["target_depth_mm"])[:, None]
        falling = (-depths_mm.new_tensor(_ATTENUATIONS_PER_MM)[:, None] * deeper_mm).exp()
        rising = magnification.square() * (1 - (-depths_mm / _BUILD_UP_MM).exp() / 2)
        beams = (fluence * (falling * rising[:, None])).mean(0).T
        return self.head(patient["local"], coarse, beams, points_mm)
