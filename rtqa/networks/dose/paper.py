"""The model of Jensen et al. (2021), as the baseline: a fitted fall-off and six residual blocks.

It works slice by slice. A dense layer on 9x9 patches at an atrous rate is a dilated convolution.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional

from rtqa.networks.dose.anatomy import PatientAnatomy, PlannedPatient, Plans, Treatment
from rtqa.networks.dose.ranges import Measures, measure
from rtqa.networks.weights import Arrays, Tensors, to_tensors

_RATES, _PATCH, _LEAK, _LARGEST_SHIFT = (1, 3, 10), 9, 0.2, 0.3
_SLICES_AT_ONCE = 8


@dataclass(frozen=True, kw_only=True)
class PaperSizes:
    pixels: int = 128
    blocks: int = 6  # with none, the model is the initialisation alone
    units: int = 100
    batch: int | None = None  # slices; otherwise as many as a patient usually has


class Initialisation(nn.Module):
    """1 / (1 + a1 * within ** a2 + c * between ** a3), with the distances in cm."""

    def __init__(self) -> None:
        super().__init__()
        self.logarithms = nn.Parameter(torch.tensor([0.3, 1.0, 1.0, 2.0]).log())

    def forward(self, slices: Tensors) -> Tensor:
        a1, a2, c, a3 = self.logarithms.exp()
        return 1 / (1 + a1 * slices["within_cm"] ** a2 + c * slices["between_cm"] ** a3)


class PaperNetwork(nn.Module):
    def __init__(self, treatment: Treatment, sizes: PaperSizes) -> None:
        super().__init__()
        self.treatment, self.sizes = treatment, sizes
        self.roles = _mapped_roles(treatment)
        self.initialisation = Initialisation()
        self.blocks = nn.ModuleList(
            _Block(len(self.roles) + 1, len(treatment.priorities), sizes.units)
            for _ in range(sizes.blocks)
        )

    def forward(self, slices: Tensors) -> Tensor:
        """(slices, 1, y, x), in shares of the highest prescription."""
        priorities, names = slices["priorities"], self.treatment.priorities
        priorities = priorities / priorities.sum(1, keepdim=True)
        scales = priorities.new_ones(len(priorities), len(self.roles))
        for index, role in enumerate(self.roles):
            if role in names:
                scales[:, index] = priorities[:, names.index(role)]
        maps = [_smoothed(slices["masks"] * scales[..., None, None], rate) for rate in _RATES]
        dose = self.initialisation(slices)
        for block in self.blocks:
            dose = dose + block(maps, dose, priorities)
        return dose

    def plans_of(self, anatomy: PatientAnatomy, device: torch.device) -> Plans:
        where = anatomy.within_reach
        near = where.any(axis=(1, 2))
        arrays = _slices_of(anatomy, self.treatment, self.sizes.pixels)
        slices = to_tensors({name: each[near] for name, each in arrays.items()}, device)
        inside = torch.from_numpy(where[near]).to(device)

        def plan(priorities: Tensor) -> Tensor:
            given = slices | {"priorities": priorities.expand(len(inside), -1)}
            parts = zip(*(each.split(_SLICES_AT_ONCE) for each in given.values()), strict=True)
            dose = torch.cat([self(dict(zip(given, part, strict=True))) for part in parts])
            return functional.interpolate(dose, inside.shape[1:], mode="bilinear")[:, 0][inside]

        return lambda priorities: torch.stack([plan(each) for each in priorities])


@dataclass(frozen=True, kw_only=True, eq=False)
class PaperLesson:
    """The slices of one planned patient that hold a structure."""

    slices: Arrays
    doses: NDArray[np.float16]  # (plans, slices, 1, y, x)
    priorities: NDArray[Any]
    measures: Measures

    @classmethod
    def of(cls, patient: PlannedPatient, treatment: Treatment, sizes: PaperSizes) -> Self:
        anatomy = patient.anatomy
        held = anatomy.slices_with_a_structure
        doses = resized(patient.doses_gy[:, held] / anatomy.highest_gy, sizes.pixels)
        slices = _slices_of(anatomy, treatment, sizes.pixels)
        return cls(
            slices={name: each[held] for name, each in slices.items()},
            doses=doses[:, :, None].astype(np.float16),
            priorities=patient.priorities,
            measures=measure(anatomy),
        )


def diagonal_batch(
    lessons: Sequence[PaperLesson], size: int, random: np.random.Generator
) -> Arrays:
    """Each slice is from the next patient, a little higher up, with one of that patient's plans."""
    heights = (np.arange(size) + random.random()) / size
    rows = []
    for number, height in zip(
        np.resize(random.permutation(len(lessons)), size), heights, strict=True
    ):
        lesson = lessons[int(number)]
        plan, level = random.integers(len(lesson.doses)), int(height * lesson.doses.shape[1])
        row = {name: each[level] for name, each in lesson.slices.items()}
        rows.append(
            row | {"dose": lesson.doses[plan, level], "priorities": lesson.priorities[plan]}
        )
    return {name: np.stack([row[name] for row in rows]) for name in rows[0]}


def rmse_loss(network: nn.Module, batch: Tensors) -> Tensor:
    return (network(batch) - batch["dose"])[batch["body"]].square().mean().sqrt()


def resized(values: NDArray, pixels: int) -> NDArray[np.float32]:
    """Each slice, in the last two axes, as so many pixels square."""
    planes = torch.from_numpy(values.astype(np.float32)).reshape(-1, 1, *values.shape[-2:])
    made = functional.interpolate(planes, (pixels, pixels), mode="bilinear")
    return made.reshape(*values.shape[:-2], pixels, pixels).numpy()


def _mapped_roles(treatment: Treatment) -> tuple[str, ...]:
    """As published, it sees the organs that have a priority. Without priorities, it sees all."""
    organs = [role for role in treatment.organs if role in treatment.priorities]
    return *treatment.targets, *(organs or treatment.organs)


def _slices_of(anatomy: PatientAnatomy, treatment: Treatment, pixels: int) -> Arrays:
    """A slice with no target takes its distances from the nearest slice with one."""
    absent = np.zeros_like(anatomy.body)
    drawn = [anatomy.masks.get(role, absent) for role in _mapped_roles(treatment)]
    masks = resized(np.stack([*drawn, anatomy.body]), pixels).swapaxes(0, 1) >= 0.5
    target = np.logical_or.reduce(masks[:, : len(treatment.targets)], axis=1)
    voxel_cm = anatomy.voxel_zyx_mm / 10 * [1, *np.divide(absent.shape[1:], pixels)]
    between_cm, (nearest,) = ndimage.distance_transform_edt(
        ~target.any(axis=(1, 2)), voxel_cm[0], return_indices=True
    )
    within_cm = {k: ndimage.distance_transform_edt(~target[k], voxel_cm[1:]) for k in set(nearest)}
    return {
        "masks": masks[:, :-1],
        "body": masks[:, -1:],
        "within_cm": np.array([within_cm[k] for k in nearest], np.float32)[:, None],
        "between_cm": between_cm[:, None, None, None],
    }


class _Block(nn.Module):
    def __init__(self, maps: int, priorities: int, units: int) -> None:
        super().__init__()
        self.patches = len(_RATES) * maps * _PATCH**2
        self.first = nn.Linear(self.patches + priorities, units)
        self.second, self.last = nn.Linear(units, units), nn.Linear(units, 1)
        for layer in (self.first, self.second, self.last):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)

    def forward(self, maps: Sequence[Tensor], dose: Tensor, priorities: Tensor) -> Tensor:
        on_patches, on_priorities = self.first.weight.tensor_split([self.patches], dim=1)
        kernels = on_patches.unflatten(1, (len(_RATES), -1, _PATCH, _PATCH)).unbind(1)
        hidden = functional.linear(priorities, on_priorities, self.first.bias)[..., None, None]
        for rate, structures, kernel in zip(_RATES, maps, kernels, strict=True):
            given = torch.cat([structures, _smoothed(dose, rate)], dim=1)
            given = given.contiguous(memory_format=torch.channels_last)
            hidden = hidden + functional.conv2d(given, kernel, padding="same", dilation=rate)
        hidden = self.second(functional.leaky_relu(hidden, _LEAK).movedim(1, -1))
        shift = self.last(functional.leaky_relu(hidden, _LEAK)).movedim(-1, 1)
        return _LARGEST_SHIFT * functional.softsign(shift)


def _smoothed(maps: Tensor, width: int) -> Tensor:
    padding = (width // 2, (width - 1) // 2) * 2
    return functional.avg_pool2d(functional.pad(maps, padding), width, stride=1)
