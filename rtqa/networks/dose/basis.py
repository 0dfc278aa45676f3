"""What the two default networks end in: a few dozen basis doses, weighed by the priorities.

All before that depends on the anatomy alone, so each further plan costs one matrix product.
"""

import math
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from rtqa.networks.dose.anatomy import Treatment

POINTS_AT_ONCE = 8192
_MIX_SCALE = 0.25  # the last layer learns more slowly, to keep the dose steady from step to step


@dataclass(frozen=True, kw_only=True)
class Sizes:
    unet: tuple[int, ...] = (24, 48, 64, 96)
    view: int = 24
    head: int = 48

    @classmethod
    def suiting(cls, treatment: Treatment) -> Self:
        """Arcs have a second U-Net, so both are narrower."""
        return cls(unet=(16, 32, 64, 96), view=16) if treatment.is_arcs else cls()


class BasisNetwork(nn.Module):
    """The first of the `beams` doses starts as the whole prediction."""

    def __init__(self, treatment: Treatment, sizes: Sizes, *, given: int, beams: int) -> None:
        super().__init__()
        self.treatment, self.sizes = treatment, sizes
        self.head_in = nn.Linear(given + beams + 3, sizes.head)
        self.head_layers = nn.ModuleList(nn.Linear(sizes.head, sizes.head) for _ in range(2))
        self.mix = nn.Parameter(torch.zeros(sizes.head + beams))
        self.mix.data[sizes.head] = 1 / _MIX_SCALE
        self.by_priority = None
        if treatment.priorities:
            last = nn.Linear(sizes.head, len(self.mix))
            nn.init.zeros_(last.weight)
            first = nn.Linear(len(treatment.priorities), sizes.head)
            self.by_priority = nn.Sequential(first, nn.SiLU(), last)

    def head(self, local: Tensor, coarse: Tensor, beams: Tensor, points_mm: Tensor) -> Tensor:
        """(points, basis doses)."""
        hidden = self.head_in(torch.cat([local, coarse, 2 * beams, (points_mm / 150).tanh()], 1))
        for layer in self.head_layers:
            hidden = hidden + layer(functional.silu(hidden))
        return torch.cat([functional.silu(hidden), beams], dim=1)

    def doses(self, basis: Tensor, priorities: Tensor) -> Tensor:
        """(plans, points), in shares of the highest prescription."""
        mix = self.mix.expand(len(priorities), -1)
        if self.by_priority is not None:
            logs = priorities.log() / math.log(3)
            mix = mix + self.by_priority(logs - logs.mean(1, keepdim=True))
        return (mix * _MIX_SCALE) @ basis.T

    @property
    def gantry_rad(self) -> Tensor:
        return self.mix.new_tensor(self.treatment.gantry_deg).deg2rad()
