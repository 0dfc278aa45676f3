"""Choosing between the CPU and a GPU."""

from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from rtqa.errors import InputError

_DRIVER_FILES = (Path("/dev/nvidiactl"), Path("/dev/dxg"))  # on Linux, and under Windows


def device_name(asked: str = "auto") -> Literal["cpu", "cuda"]:
    """`auto` is the GPU when there is one. PyTorch is slow to load, so a driver is sought first."""
    if asked not in ("auto", "cpu", "cuda"):
        raise InputError("The device must be one of: auto, cpu, cuda.")
    if asked == "cpu" or (asked == "auto" and not any(path.exists() for path in _DRIVER_FILES)):
        return "cpu"
    if find_spec("torch"):
        import torch

        if torch.cuda.is_available():
            return "cuda"
    if asked == "cuda":
        raise InputError("PyTorch finds no GPU on this computer. Choose cpu or auto.")
    return "cpu"
