"""Between arrays and PyTorch: devices, batches, and the weights of a model folder."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from rtqa.devices import device_name
from rtqa.errors import InputError

Arrays = Mapping[str, NDArray[Any]]
Tensors = Mapping[str, Tensor]


def choose_device(name: str = "auto") -> torch.device:
    return torch.device(device_name(name))


def to_tensors(arrays: Arrays, device: torch.device) -> dict[str, Tensor]:
    """Floats of any precision become float32."""
    tensors = {name: torch.from_numpy(np.array(each, order="C")) for name, each in arrays.items()}
    return {
        name: each.to(device, torch.float32 if each.is_floating_point() else None)
        for name, each in tensors.items()
    }


def weights_of(network: nn.Module) -> dict[str, NDArray[Any]]:
    return {name: each.cpu().numpy().copy() for name, each in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Arrays) -> None:
    try:
        network.load_state_dict(to_tensors(weights, torch.device("cpu")))
    except RuntimeError as error:
        raise InputError("The model's weights do not fit the network on its card.") from error
