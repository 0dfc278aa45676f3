"""A model is an immutable folder: `card.json` beside `weights.safetensors`."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import numpy as safetensors

from rtqa import __version__
from rtqa.errors import InputError

CARD = "card.json"
WEIGHTS = "weights.safetensors"
FORMAT_VERSION = 1
STARTERS = Path(__file__).parent / "starters"  # one folder per task


@dataclass(frozen=True, kw_only=True)
class ModelCard:
    """What a model is, what it learnt from, and how far it can be trusted.

    `accuracy` and `input_range` are table rows: flat mappings from column heading to value.
    """

    task: str  # what it predicts; one version per task is active at a time
    method: str
    trained_on: str  # a sentence for every page and export made with the model
    starter: bool = False
    accuracy: list[dict[str, Any]] = field(default_factory=list)  # held-out figures only
    input_range: list[dict[str, Any]] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    software_version: str = __version__


@dataclass(frozen=True)
class ModelFolder:
    card: ModelCard
    weights: Mapping[str, NDArray[Any]]

    def to_files(self) -> dict[str, bytes]:
        weights = safetensors.save({k: np.ascontiguousarray(v) for k, v in self.weights.items()})
        card = {
            "format_version": FORMAT_VERSION,
            "weights_sha256": hashlib.sha256(weights).hexdigest(),
            **asdict(self.card),
        }
        return {CARD: json.dumps(card, indent=1, allow_nan=False).encode(), WEIGHTS: weights}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "ModelFolder":
        try:
            fields = json.loads(files[CARD])
            if fields.pop("format_version") > FORMAT_VERSION:
                raise InputError("This model was saved by a newer rtqa. Upgrade to open it.")
            if fields.pop("weights_sha256") != hashlib.sha256(files[WEIGHTS]).hexdigest():
                raise InputError("The model's weights do not match the checksum on its card.")
            return cls(ModelCard(**fields), safetensors.load(files[WEIGHTS]))
        except (KeyError, TypeError, json.JSONDecodeError) as error:
            raise InputError(f"This is not a model folder with {CARD} and {WEIGHTS}.") from error

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self.to_files().items():
            (folder / name).write_bytes(content)

    @classmethod
    def load(cls, folder: Path) -> "ModelFolder":
        present = [path for path in (folder / CARD, folder / WEIGHTS) if path.is_file()]
        return cls.from_files({path.name: path.read_bytes() for path in present})
