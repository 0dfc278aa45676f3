"""The steps of rtqa.dose.engine.kernels in PyTorch, as whole-volume operations for a GPU."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import grid_sample

from rtqa.arrays import Floats
from rtqa.devices import device_name
from rtqa.dose.engine.flight import Flight

_VOXELS_AT_ONCE = 4_000_000


class Torch:
    def __init__(self, name: str) -> None:
        self._device = torch.device(device_name(name))

    def put(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)

    def get(self, values: Tensor) -> np.ndarray:
        return values.cpu().numpy()

    def zeros(self, shape: tuple[int, ...]) -> Tensor:
        return torch.zeros(shape, device=self._device)

    def sample(
        self, density_zyx: Tensor, source_xyz: Floats, rays_xyz: Tensor, distance_mm: Floats
    ) -> Tensor:
        along = self.put(distance_mm)[:, None, None, None] * rays_xyz.permute(1, 2, 0)
        return _trilinear(density_zyx, self.put(source_xyz) + along)

    def attenuate(
        self,
        density: Tensor,
        path_mm: Tensor,
        photons: Tensor,
        attenuation_per_mm: Tensor,
        hardening_per_mm: float,
        electrons: Tensor,
        range_mm: float,
    ) -> tuple[Tensor, Tensor]:
        depth_mm = (density.cumsum(0) - density / 2) * path_mm
        hardened_mm = torch.log1p(hardening_per_mm * depth_mm) / hardening_per_mm
        released = photons * torch.exp(-attenuation_per_mm * hardened_mm)
        return released, electrons * torch.exp(-depth_mm / range_mm)

    def spread_across(
        self, source: Tensor, density: Tensor, pitch_mm: Floats, lateral_mm: Floats, weights: Floats
    ) -> Tensor:
        widths = self.put(pitch_mm / lateral_mm[:, None])[..., None, None] * density
        thickness = 2 * torch.asinh(widths / 2)
        passing, spread = torch.exp(-thickness), source.expand_as(thickness)
        for axis in (-1, -2):
            emitted = spread * -torch.expm1(-thickness)
            up = _leaving(emitted, thickness, axis)
            down = _leaving(emitted.flip(axis), thickness.flip(axis), axis).flip(axis)
            spread = ((up + down - emitted) / (1 + passing)).clamp(min=0)
        return (self.put(weights)[:, None, None, None] * spread).sum(0)

    def spread_along(
        self, source: Tensor, density: Tensor, path_mm: Tensor, forward_mm: float
    ) -> Tensor:
        order = () if forward_mm > 0 else (0,)
        source, thickness = source.flip(order), density.flip(order) * path_mm / abs(forward_mm)
        entering = _shifted(_leaving(source * -torch.expm1(-thickness), thickness, 0))
        return (source + (entering - source) * torch.exp(-thickness / 2)).flip(order)

    def add_with_spread(
        self, dose: Tensor, source: Tensor, density: Tensor, path_mm: Tensor, forward_mm: float
    ) -> None:
        dose += source + self.spread_along(source, density, path_mm, forward_mm)

    def travelled(
        self, density: Tensor, path_mm: Tensor, distance_mm: Floats, flight: Flight
    ) -> Tensor:
        order = () if flight.sense > 0 else (0,)
        density = density.flip(order)
        step_mm = density * path_mm
        entered = _shifted(step_mm.cumsum(0)) / flight.entry_mm
        ahead_mm = path_mm * density.maximum(entered).clamp(max=1)
        thickness = step_mm / flight.memory_mm
        half = torch.exp(-thickness / 2)
        mass_mm, gone_mm = (
            _shifted(_leaving(each * half, thickness, 0)) * half + each / 2
            for each in (step_mm, ahead_mm)
        )
        back_mm = ahead_mm.cumsum(0).flip(order) / 2
        back_mm /= torch.sqrt(1 + (back_mm / flight.longest_mm) ** 2)
        narrower = 1 - flight.sense * back_mm / self.put(distance_mm)[:, None, None]
        return (mass_mm / (gone_mm + 1e-3)).flip(order) * narrower

    def deposit(
        self,
        fan_dose: Tensor,
        matrix: Floats,
        x_mm: Tensor,
        y_mm: Tensor,
        z_mm: Tensor,
        spans_mm: Tensor,
        dose_zyx: Tensor,
    ) -> None:
        per_x, per_y, per_z, origin = self.put(matrix.T)
        one_slice = origin + x_mm[:, None] * per_x + y_mm[:, None, None] * per_y
        last = self.put(np.array(fan_dose.shape[::-1]) - 1)
        slices = max(1, _VOXELS_AT_ONCE // dose_zyx[0].numel())
        for start in range(0, len(z_mm), slices):
            part = slice(start, start + slices)
            seen = one_slice + z_mm[part, None, None, None] * per_z
            index, distance_mm = seen[..., :3], seen[..., 3]
            index[..., :2] /= distance_mm[..., None]
            inside = ((index >= 0) & (index <= last)).all(-1)
            inside &= (spans_mm[part, :, :1] <= x_mm) & (x_mm <= spans_mm[part, :, 1:])
            dose_zyx[part] += torch.where(inside, _trilinear(fan_dose, index) / distance_mm**2, 0)


def _trilinear(values_zyx: Tensor, index_xyz: Tensor) -> Tensor:
    last = index_xyz.new_tensor(values_zyx.shape[::-1]) - 1
    where = (2 * index_xyz / last - 1)[None]
    return grid_sample(values_zyx[None, None], where, "bilinear", "border", align_corners=True)[
        0, 0
    ]


def _leaving(emitted: Tensor, thickness: Tensor, axis: int) -> Tensor:
    """What leaves each cell: what it emits, and exp(-thickness) of what entered.

    Written as one cumulative sum, since a loop over cells would leave a GPU idle.
    """
    crossed = thickness.double().cumsum(axis)
    return torch.exp(torch.logcumsumexp(emitted.double().log() + crossed, axis) - crossed).float()


def _shifted(values: Tensor) -> Tensor:
    """Each plane takes the values of the one before."""
    return torch.cat([torch.zeros_like(values[:1]), values[:-1]])
