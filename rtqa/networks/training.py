"""The one training loop: any network, batches of plain arrays, and any loss."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Generic, Literal, TypeVar

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from rtqa.errors import InputError
from rtqa.networks.muon import Muon, suits_muon
from rtqa.networks.weights import Arrays, Tensors, to_tensors

Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The learning rate rises, holds, and falls in a straight line to nothing."""

    steps: int
    optimiser: Literal["adam", "muon"] = "adam"
    learning_rate: float = 1e-3
    weight_decay: float = 0.0  # decoupled, as in AdamW
    adam_beta1: float = 0.9  # an adversarial pair needs less momentum
    rising_steps: int = 0
    falling_share: float = 0.0  # of the steps
    largest_gradient: float | None = None  # its norm is clipped to this
    averaged_steps: int = 1  # the weights returned are a running mean over about so many steps
    report_every: int = 100  # steps between reports and checkpoints
    evaluate_every: int = 10  # reports between held-out evaluations
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.steps, self.averaged_steps, self.report_every, self.evaluate_every) < 1:
            raise InputError("Training needs at least one step.")

    def rate_at(self, step: int) -> float:
        rising = (step + 1) / (self.rising_steps + 1)
        falling = (self.steps - step) / max(self.falling_share * self.steps, 1)
        return self.learning_rate * min(rising, falling, 1)


@dataclass(frozen=True, kw_only=True)
class Report:
    step: int  # how many are done
    steps: int
    loss: float  # the mean since the last report
    held_out: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Trained(Generic[Network]):
    network: Network  # ready to predict, on the device that trained it
    history: list[Report]


def train(
    build: Callable[[], Network],
    *,
    batch: Callable[[int, np.random.Generator], Arrays],
    loss: Callable[[Network, Tensors], Tensor],
    schedule: Schedule,
    device: torch.device,
    evaluate: Callable[[Network], Mapping[str, float]] | None = None,
    progress: Callable[[Report], None] | None = None,
    checkpoint: Path | None = None,
) -> Trained[Network]:
    """`batch` gets the step and a generator seeded for it, so a resumed run repeats a whole one.

    `progress` cancels by raising. The `checkpoint` file is written before each call to it, and
    is resumed from if it exists; the caller keeps one file for each set of data.
    """
    torch.manual_seed(schedule.seed)
    run = _Run(build().to(device).train(), schedule)
    if checkpoint and checkpoint.exists():
        run.resume(checkpoint)
    losses = []
    for step in range(run.history[-1].step if run.history else 0, schedule.steps):
        random = np.random.default_rng([schedule.seed, step])
        torch.default_generator.manual_seed(int(random.integers(2**31)))
        losses.append(run.step(step, loss(run.network, to_tensors(batch(step, random), device))))
        done, last = step + 1, step + 1 == schedule.steps
        if done % schedule.report_every and not last:
            continue
        held_out = {}
        if evaluate and (last or done % (schedule.report_every * schedule.evaluate_every) == 0):
            with torch.no_grad():
                held_out = dict(evaluate(run.averaged))
        run.history.append(
            Report(step=done, steps=schedule.steps, loss=float(np.mean(losses)), held_out=held_out)
        )
        losses.clear()
        if checkpoint:
            run.save(checkpoint)
        if progress:
            progress(run.history[-1])
    return Trained(run.averaged, run.history)


def in_turn(count: int, step: int, seed: int = 0) -> int:
    """Which of `count` samples a step takes, so that each comes once in every shuffled pass."""
    return int(np.random.default_rng([seed, step // count, count]).permutation(count)[step % count])


class _Run(Generic[Network]):
    def __init__(self, network: Network, schedule: Schedule) -> None:
        self.network, self.averaged = network, deepcopy(network).eval().requires_grad_(False)
        self.schedule = schedule
        self.history: list[Report] = []
        self.weights = [each for each in network.parameters() if each.requires_grad]
        self.optimisers = _optimisers(self.weights, schedule)
        self.pairs = list(
            zip(self.averaged.state_dict().values(), network.state_dict().values(), strict=True)
        )

    def step(self, step: int, loss: Tensor) -> float:
        if not math.isfinite(loss.item()):
            raise InputError(
                f"Training failed at step {step + 1}: the loss is not a number. Check the "
                "training data, or lower the learning rate."
            )
        self.network.zero_grad()
        loss.backward()
        if self.schedule.largest_gradient:
            nn.utils.clip_grad_norm_(self.weights, self.schedule.largest_gradient)
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self.schedule.rate_at(step)
            optimiser.step()
        share = 1 / min(self.schedule.averaged_steps, 1 + step / 10)
        for mean, now in self.pairs:
            mean.copy_(mean.lerp(now, share) if now.is_floating_point() else now)
        return loss.item()

    def save(self, path: Path) -> None:
        tensors = {name: each.cpu().contiguous() for name, each in self._weights().items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{k}": v.cpu().contiguous() for k, v in state.items()}
        history = json.dumps([asdict(each) for each in self.history])
        unfinished = path.with_name(f"{path.name}.part")
        save_file(tensors, unfinished, {"history": history, "run": self._identity()})
        unfinished.replace(path)

    def resume(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            record, names = file.metadata(), file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
        if record["run"] != self._identity():
            raise InputError(f"{path.name} is from another training. Delete it to start afresh.")
        self.history = [Report(**each) for each in json.loads(record["history"])]
        for name, each in self._weights().items():
            each.copy_(tensors.pop(name))
        states = [optimiser.state_dict() for optimiser in self.optimisers]
        for name, each in tensors.items():
            number, index, key = name.split("/")
            states[int(number)]["state"].setdefault(int(index), {})[key] = each
        for optimiser, state in zip(self.optimisers, states, strict=True):
            optimiser.load_state_dict(state)

    def _weights(self) -> dict[str, Tensor]:
        return self.network.state_dict(prefix="now.") | self.averaged.state_dict(prefix="mean.")

    def _identity(self) -> str:
        """What a resumed run must share. It may be made longer or shorter."""
        shapes = [list(each.shape) for each in self.weights]
        schedule = self.schedule
        return json.dumps([shapes, schedule.optimiser, schedule.learning_rate, schedule.seed])


def _optimisers(weights: Sequence[nn.Parameter], schedule: Schedule) -> list[torch.optim.Optimizer]:
    rate, decay = schedule.learning_rate, schedule.weight_decay
    if schedule.optimiser == "adam":
        betas = schedule.adam_beta1, 0.999
        return [torch.optim.AdamW(weights, lr=rate, betas=betas, weight_decay=decay, fused=True)]
    others = [each for each in weights if not suits_muon(each)]
    return [
        Muon([each for each in weights if suits_muon(each)], lr=rate, weight_decay=decay),
        torch.optim.AdamW(others, lr=rate / 2, betas=(0.9, 0.99), weight_decay=0, fused=True),
    ]
