"""The paper's two networks: a 3D U-Net, alone or as the generator of a pix2pix cGAN."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from rtqa.errors import InputError
from rtqa.networks.training import Report, Schedule, Trained, in_turn, train
from rtqa.networks.unet import Convolution, UNet, UNetShape
from rtqa.networks.weights import Arrays, Tensors, to_tensors

Stack = NDArray[np.float32]  # (angles, y, x)

L1_WEIGHT = 100.0  # pix2pix's
# With five halvings, as the paper has it, a patch would be 94 voxels wide and not its 70.
_STRIDES = (2, 2, 2, 1, 1)
_LEAST_SIDE = 32  # leaves both networks' deepest levels more than one voxel to normalise


@dataclass(frozen=True, kw_only=True)
class Sizes:
    unet: UNetShape = field(default=UNetShape(dense_skips=True, normalisation="batch"))
    discriminator: tuple[int, int, int, int, int] = (16, 32, 64, 128, 128)
    crop_angles: int | None = None  # a step takes so many neighbouring angles, or all


SIZES = {
    "paper": Sizes(),
    "compact": Sizes(
        unet=UNetShape(widths=(8, 16, 24, 32, 40), dense_skips=True, separable=True),
        discriminator=(8, 16, 32, 32, 32),
        crop_angles=32,
    ),
}


class Generator(nn.Module):
    """From views (batch, 1, angles, y, x) to the logit of each voxel being aperture or bar."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.unet = UNet(1, sizes.unet)
        self.out = Convolution(sizes.unet.widths[0], 1, (1, 1, 1))

    def forward(self, views: Tensor) -> Tensor:
        return self.out(self.unet(views))

    @torch.no_grad()
    def predict(self, views: Stack) -> Stack:
        given = to_tensors({"views": views[None, None]}, self.out.weight.device)
        return self(given["views"])[0, 0].sigmoid().cpu().numpy()


class PatchGan(nn.Module):
    """Scores each patch of 70³ voxels: 1 if the apertures are these views' own, 0 if made."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.layers, given = nn.Sequential(), 2
        for width, stride in zip(sizes.discriminator, _STRIDES, strict=True):
            self.layers.append(nn.Conv3d(given, width, 4, stride, padding=1, bias=False))
            self.layers.append(nn.BatchNorm3d(width)).append(nn.LeakyReLU(0.2))
            given = width
        self.layers.append(nn.Conv3d(given, 1, 1))

    def forward(self, views: Tensor, apertures: Tensor) -> Tensor:
        return self.layers(torch.cat([views, apertures], dim=1))


class Networks(nn.Module):
    """What trains together. Only the generator is needed afterwards."""

    def __init__(self, sizes: Sizes, *, adversarial: bool) -> None:
        super().__init__()
        self.generator = Generator(sizes)
        self.discriminator = PatchGan(sizes) if adversarial else None

    def loss(self, batch: Tensors) -> Tensor:
        """For the pair, a sum in which each term reaches only its own network's weights.

        So one backward pass and one optimiser train both.
        """
        views, real, judge = batch["views"], batch["apertures"], self.discriminator
        logits = self.generator(views)
        if judge is None:
            return functional.binary_cross_entropy_with_logits(logits, real)
        made = logits.sigmoid()
        judge.requires_grad_(False)
        fooling = (judge(views, made) - 1).square().mean()
        judge.requires_grad_(True)
        judging = (judge(views, real) - 1).square() + judge(views, made.detach()).square()
        return fooling + L1_WEIGHT * functional.l1_loss(made, real) + judging.mean() / 2


def pix2pix_schedule(steps: int) -> Schedule:
    return Schedule(steps=steps, learning_rate=2e-4, adam_beta1=0.5, falling_share=0.5)


def train_paper(
    patients: Sequence[tuple[Stack, Stack]],
    sizes: Sizes,
    schedule: Schedule,
    *,
    adversarial: bool,
    device: torch.device,
    progress: Callable[[Report], None] | None = None,
    checkpoint: Path | None = None,
) -> Trained[Networks]:
    """Each patient is its views and its aperture images. A step takes one patient."""
    if not patients:
        raise InputError("Training needs at least one patient.")

    def batch(step: int, random: np.random.Generator) -> Arrays:
        views, apertures = patients[in_turn(len(patients), step, schedule.seed)]
        count = min(sizes.crop_angles or len(views), len(views))
        if views.shape != apertures.shape or min(count, *views.shape) < _LEAST_SIDE:
            raise InputError(
                f"Views and apertures must have one shape, of at least {_LEAST_SIDE} each way."
            )
        first = random.integers(len(views) - count + 1)
        crop = np.s_[None, None, first : first + count]
        return {"views": views[crop], "apertures": apertures[crop]}

    return train(
        lambda: Networks(sizes, adversarial=adversarial),
        batch=batch,
        loss=Networks.loss,
        schedule=schedule,
        device=device,
        progress=progress,
        checkpoint=checkpoint,
    )
