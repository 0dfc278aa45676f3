"""MLC models, known by their leaf boundaries."""

from collections.abc import Sequence

import numpy as np

from rtqa.arrays import Floats
from rtqa.dicom.plans.control_points import LeafLayer


def _centred(*runs: tuple[int, float]) -> Floats:
    widths = np.concatenate([np.full(count, width_mm) for count, width_mm in runs])
    boundaries = np.concatenate([[0], np.cumsum(widths)]) - widths.sum() / 2
    boundaries.flags.writeable = False
    return boundaries


# Each model's boundaries in mm, layer by layer. A name stands for a leaf pattern, which other
# makers' collimators may share.
BOUNDARIES_MM: dict[str, tuple[Floats, ...]] = {
    "millennium": (_centred((10, 10), (40, 5), (10, 10)),),
    "hd120": (_centred((14, 5), (32, 2.5), (14, 5)),),
    "agility": (_centred((80, 5)),),
    "halcyon": (_centred((28, 10)), _centred((29, 10))),
    "m3": (_centred((3, 5.5), (3, 4.5), (14, 3), (3, 4.5), (3, 5.5)),),
}
_LABELS = {
    "millennium": "Millennium 120",
    "hd120": "HD120",
    "agility": "Agility",
    "halcyon": "Halcyon, two layers",
    "m3": "m3",
}


def mlc_model(layers: Sequence[LeafLayer]) -> str | None:
    """A key of `BOUNDARIES_MM`, "other" for any other pattern, or None without leaves."""
    found = sorted((layer.boundaries_mm for layer in layers), key=len)
    for name, known in BOUNDARIES_MM.items():
        if list(map(len, found)) == list(map(len, known)) and np.allclose(
            np.concatenate(found), np.concatenate(known), rtol=0, atol=0.05
        ):
            return name
    return "other" if layers else None


def mlc_label(layers: Sequence[LeafLayer]) -> str | None:
    model = mlc_model(layers)
    if model is None:
        return None
    label = _LABELS.get(model) or " + ".join(str(layer.pairs) for layer in layers) + " leaf pairs"
    return label + " (MLCY)" * all(layer.travel == "y" for layer in layers)
