"""A trained dose model: its folder, and its predictions for one patient."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray

from rtqa.errors import InputError
from rtqa.networks.dose.anatomy import PatientAnatomy, Treatment
from rtqa.networks.dose.arc_network import ArcNetwork
from rtqa.networks.dose.basis import Sizes
from rtqa.networks.dose.beam_network import BeamNetwork
from rtqa.networks.dose.paper import PaperNetwork, PaperSizes
from rtqa.networks.dose.ranges import Objections, objections
from rtqa.networks.dose.scope import TASK_PREFIX, Scope, with_tuples
from rtqa.networks.weights import load_weights, weights_of
from rtqa.store.folders import ModelCard, ModelFolder

HEAD_AND_NECK, PROSTATE = f"{TASK_PREFIX}head-and-neck", f"{TASK_PREFIX}prostate"
Network = ArcNetwork | BeamNetwork | PaperNetwork
METHODS: dict[type[Network], str] = {
    ArcNetwork: "U-Net with learned arcs",
    BeamNetwork: "U-Net with learned beams",
    PaperNetwork: "Jensen et al. (2021)",
}


@dataclass(frozen=True, eq=False)
class DoseModel:
    card: ModelCard
    network: Network

    @classmethod
    def from_folder(cls, folder: ModelFolder, device: torch.device) -> Self:
        card = folder.card
        treatment = Scope.of(card).treatment
        try:
            kind = {method: kind for kind, method in METHODS.items()}[card.method]
            sizes: Any = PaperSizes if kind is PaperNetwork else Sizes
            network = kind(treatment, sizes(**with_tuples(card.settings["sizes"])))
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError("The model's card does not describe its network.") from error
        load_weights(network, folder.weights)
        return cls(card, network.to(device).eval())

    @classmethod
    def load(cls, path: Path, device: torch.device) -> Self:
        try:
            return cls.from_folder(ModelFolder.load(path), device)
        except (InputError, OSError, UnicodeDecodeError) as error:
            raise InputError(f"{path}: {error}") from error

    def to_folder(self) -> ModelFolder:
        return ModelFolder(self.card, weights_of(self.network))

    @property
    def treatment(self) -> Treatment:
        return self.network.treatment

    def objections(self, anatomy: PatientAnatomy) -> Objections:
        return objections(anatomy, self.treatment, self.card.input_range)


class Predictor:
    """Does the work that depends on the anatomy, once. It does not ask for a model's objections."""

    def __init__(self, network: Network, anatomy: PatientAnatomy) -> None:
        self.where = anatomy.within_reach
        self._names, self._highest_gy = network.treatment.priorities, anatomy.highest_gy
        self._device = next(network.parameters()).device
        with torch.no_grad():
            self._plans = network.plans_of(anatomy, self._device)

    def points_gy(self, priorities: ArrayLike = ((),)) -> NDArray[np.float32]:
        """(plans, voxels of `where`), for a row of the treatment's priorities for each plan."""
        rows = np.array(priorities, np.float32)
        if rows.ndim != 2 or rows.shape[1] != len(self._names):
            raise InputError(
                f"The model takes these priorities: {', '.join(self._names) or 'none'}."
            )
        if not (np.isfinite(rows) & (rows > 0)).all():
            raise InputError("Each priority must be a number above zero.")
        with torch.no_grad():
            shares = self._plans(torch.from_numpy(rows).to(self._device))
        return shares.clamp_(min=0).mul_(self._highest_gy).cpu().numpy()

    def doses_gy(self, priorities: ArrayLike = ((),)) -> NDArray[np.float32]:
        """(plans, z, y, x)."""
        points_gy = self.points_gy(priorities)
        doses_gy = np.zeros((len(points_gy), *self.where.shape), np.float32)
        for dose_gy, values_gy in zip(doses_gy, points_gy, strict=True):
            dose_gy[self.where] = values_gy
        return doses_gy
