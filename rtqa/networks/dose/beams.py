"""Coplanar beams about the origin, in PyTorch: what each sees of a patient, and how deep."""

import torch
from torch import Tensor
from torch.nn import functional

SAD_MM = 1000.0
_STEP_MM = 5.0
_TYPICAL_PIXELS = 12  # along a ray through a target


def seen_from(gantry_rad: Tensor, x_mm: Tensor, y_mm: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For each beam and point: across and towards the source in mm, and the magnification."""
    sin, cos = gantry_rad.sin()[:, None], gantry_rad.cos()[:, None]
    towards_mm = x_mm * sin - y_mm * cos
    magnification = SAD_MM / (SAD_MM - towards_mm)
    return (x_mm * cos + y_mm * sin) * magnification, towards_mm, magnification


def interpolated(values: Tensor, axes_mm: list[Tensor], at_mm: list[Tensor], beyond: str) -> Tensor:
    """Linear samples of (batch, channel, *axes), at positions of shape (batch, *any) by axis."""
    shares = [
        (mm - axis[0]) * (2 / (axis[-1] - axis[0])) - 1
        for axis, mm in zip(axes_mm, at_mm, strict=True)
    ]
    where = torch.stack(torch.broadcast_tensors(*reversed(shares)), dim=-1)
    flat = where.reshape(len(values), *[1] * (len(axes_mm) - 1), -1, len(axes_mm))
    found = functional.grid_sample(values, flat, padding_mode=beyond, align_corners=True)
    return found.reshape(*values.shape[:2], *where.shape[1:-1])


def along_rays(
    values: Tensor, axes_mm: list[Tensor], gantry_rad: Tensor, view_mm: list[Tensor], near_mm: float
) -> Tensor:
    """(channel, z, y, x) within `near_mm` of the axis as (beam, channel, step, up, across).

    The samples are weighted by their length, so that they sum to a thickness in mm.
    """
    x_mm, y_mm, shrink = _fan(gantry_rad, view_mm[1], near_mm)
    at_mm = [shrink[..., None] * view_mm[0][:, None], y_mm[:, :, None], x_mm[:, :, None]]
    found = interpolated(values[None], axes_mm, [each[None] for each in at_mm], "zeros")
    return found[0].transpose(0, 1) * _STEP_MM


def on_rays(gantry_rad: Tensor, across_mm: Tensor, y_mm: Tensor, x_mm: Tensor) -> Tensor:
    """(beam, ray, pixel): each square pixel's share in each ray within a slice."""
    pixels_y_mm, pixels_x_mm = torch.cartesian_prod(y_mm, x_mm).T
    seen_mm, _, _ = seen_from(gantry_rad, pixels_x_mm, pixels_y_mm)
    step_mm = x_mm[1] - x_mm[0]
    return tent(seen_mm[:, None] / step_mm - across_mm[:, None] / step_mm)


def projected(
    values: Tensor, axes_mm: list[Tensor], gantry_rad: Tensor, view_mm: list[Tensor]
) -> Tensor:
    """(channel, z, y, x) summed along each ray within its slice, as (beam, channel, up, across)."""
    (z_mm, y_mm, x_mm), (up_mm, across_mm) = axes_mm, view_mm
    on_row = tent((up_mm.clamp(z_mm[0], z_mm[-1])[:, None] - z_mm) / (z_mm[1] - z_mm[0]))
    weights = on_rays(gantry_rad, across_mm, y_mm, x_mm)
    return on_row @ torch.einsum("bup,czp->bczu", weights, values.flatten(2)) / _TYPICAL_PIXELS


def tent(apart: Tensor) -> Tensor:
    return apart.abs_().neg_().add_(1).clamp_(min=0)


def depths_mm(density: Tensor, axes_mm: list[Tensor], gantry_rad: Tensor) -> Tensor:
    """Radiological depth as (beam, z, y, x), with each ray kept within its slice."""
    y_mm, x_mm = torch.meshgrid(*axes_mm[1:], indexing="ij")
    across_mm, towards_mm, _ = seen_from(gantry_rad, x_mm.flatten(), y_mm.flatten())
    reach_mm = float(towards_mm.abs().max()) + _STEP_MM
    rays_mm = _steps_mm(float(across_mm.abs().max()))
    fan_x_mm, fan_y_mm, _ = _fan(gantry_rad, rays_mm, reach_mm)
    fans = interpolated(density[None], axes_mm[1:], [fan_y_mm[None], fan_x_mm[None]], "zeros")[0]
    crossed_mm = (fans.cumsum(2) - fans / 2).transpose(0, 1) * _STEP_MM
    found = interpolated(
        crossed_mm, [-_steps_mm(reach_mm), rays_mm], [towards_mm, across_mm], "border"
    )
    return found.reshape(len(gantry_rad), *density.shape)


def _steps_mm(reach_mm: float) -> Tensor:
    count = int(reach_mm / _STEP_MM) + 1
    return torch.arange(-count, count + 1) * _STEP_MM


def _fan(gantry_rad: Tensor, across_mm: Tensor, reach_mm: float) -> tuple[Tensor, Tensor, Tensor]:
    """x and y as (beam, step, ray), starting nearest the source; and 1 / magnification."""
    sin, cos = gantry_rad.sin()[:, None, None], gantry_rad.cos()[:, None, None]
    towards_mm = -_steps_mm(reach_mm)[None, :, None]
    shrink = 1 - towards_mm / SAD_MM
    side_mm = across_mm * shrink
    return side_mm * cos + towards_mm * sin, side_mm * sin - towards_mm * cos, shrink
