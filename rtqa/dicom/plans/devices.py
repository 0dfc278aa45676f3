"""Reading jaws and leaves, from the classic or the enhanced beam limiting device sequences."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from pydicom import Dataset

from rtqa.arrays import Floats
from rtqa.dicom.plans.control_points import LeafLayer
from rtqa.dicom.values import Unusable, integer, items, number, numbers, text

Axis = Literal["x", "y"]
_JAWS: dict[str, Axis] = {"X": "x", "ASYMX": "x", "Y": "y", "ASYMY": "y"}
_LEAVES: dict[str, Axis] = {"MLCX": "x", "MLCX1": "x", "MLCX2": "x", "MLCY": "y"}
_JAW_PAIR, _LEAF_PAIRS = "130330", "130331"  # DICOM's codes for enhanced devices
_ENHANCED = "Enhanced beam limiting devices"


@dataclass
class _Device:
    name: str  # what control points call it
    travel: Axis
    boundaries_mm: Floats | None = None  # None for jaws
    stated_mm: dict[int, Floats] = field(default_factory=dict)  # by control point

    @property
    def pairs(self) -> int:
        return 1 if self.boundaries_mm is None else len(self.boundaries_mm) - 1

    def positions_mm(self, count: int) -> Floats:
        """(points, 2, pairs), each control point keeping the last positions stated."""
        if 0 not in self.stated_mm:
            raise Unusable(f"The first control point gives no positions for {self.name}.")
        latest = np.searchsorted(list(self.stated_mm), np.arange(count), side="right") - 1
        return np.array(list(self.stated_mm.values()))[latest].reshape(count, 2, self.pairs)


def read_devices(
    beam: Dataset, points: list[Dataset]
) -> tuple[Floats | None, Floats | None, tuple[LeafLayer, ...]]:
    """The X jaws, the Y jaws and the layers of leaves."""
    enhanced = items(beam, "EnhancedRTBeamLimitingDeviceSequence")
    if enhanced:
        devices, settings = list(map(_enhanced_device, enhanced)), _enhanced_settings
    else:
        devices, settings = _classic_devices(beam, points[0]), _classic_settings
    for index, point in enumerate(points):
        _record(devices, list(settings(point)), index)

    jaws: dict[Axis, Floats] = {}
    layers = []
    for device in devices:
        positions_mm = device.positions_mm(len(points))
        if device.boundaries_mm is not None:
            layers.append(
                LeafLayer(
                    travel=device.travel,
                    boundaries_mm=device.boundaries_mm,
                    positions_mm=positions_mm,
                )
            )
        else:
            pair = positions_mm[..., 0]
            other = jaws.get(device.travel, pair)
            inner = np.maximum(pair, other)[:, 0], np.minimum(pair, other)[:, 1]
            jaws[device.travel] = np.column_stack(inner)
    return jaws.get("x"), jaws.get("y"), tuple(layers)


def _record(devices: list[_Device], settings: list[tuple[str, Floats]], index: int) -> None:
    """Layers that share a name are told apart by their leaf counts, or else by their order."""
    for name, values in settings:
        named = [device for device in devices if device.name == name]
        if not named:
            raise Unusable(
                f"Control point {index} moves {name or 'an unnamed device'}, "
                "which the beam does not describe."
            )
        fitting = [device for device in named if 2 * device.pairs == values.size]
        if not fitting:
            raise Unusable(
                f"Control point {index} has {values.size} positions for {name}, "
                f"which needs {2 * named[0].pairs}."
            )
        alike = sum(n == name and v.size == values.size for n, v in settings)
        if alike != len(fitting):
            raise Unusable(
                f"Control point {index} has {alike} sets of positions for {name}, "
                f"where the beam describes {len(fitting)}."
            )
        next(each for each in fitting if index not in each.stated_mm).stated_mm[index] = values


def _boundaries(item: Dataset, keyword: str, pairs: int | None, name: str) -> Floats:
    boundaries_mm = numbers(item, keyword)
    if boundaries_mm.size < 2:
        raise Unusable(f"{name} has no leaf boundaries.")
    if pairs is not None and boundaries_mm.size != pairs + 1:
        raise Unusable(
            f"{name} has {pairs} leaf pairs but {boundaries_mm.size} boundaries, not {pairs + 1}."
        )
    if (np.diff(boundaries_mm) <= 0).any():
        raise Unusable(f"The leaf boundaries of {name} do not ascend.")
    return boundaries_mm


def _classic_name(item: Dataset) -> str:
    return text(item, "RTBeamLimitingDeviceType")


def _classic_devices(beam: Dataset, first_point: Dataset) -> list[_Device]:
    devices = []
    for item in items(beam, "BeamLimitingDeviceSequence"):
        name = _classic_name(item)
        if name in _LEAVES:
            pairs = integer(item, "NumberOfLeafJawPairs")
            boundaries_mm = _boundaries(item, "LeafPositionBoundaries", pairs, name)
            devices.append(_Device(name, _LEAVES[name], boundaries_mm))
        elif name in _JAWS:
            devices.append(_Device(name, _JAWS[name]))
        else:
            raise Unusable(f"The beam limiting device '{name}' is not supported.")
    # Jaws need no description, and exports mix X with ASYMX: their positions say what there is.
    moved = Counter(name for name, _ in _classic_settings(first_point) if name in _JAWS)
    moved_axes = {_JAWS[name] for name in moved}
    return [
        *(_Device(name, _JAWS[name]) for name in moved.elements()),
        *(each for each in devices if each.name in _LEAVES or each.travel not in moved_axes),
    ]


def _classic_settings(point: Dataset) -> Iterator[tuple[str, Floats]]:
    for item in items(point, "BeamLimitingDevicePositionSequence"):
        yield _classic_name(item), numbers(item, "LeafJawPositions")


def _enhanced_device(item: Dataset) -> _Device:
    name = f"device {integer(item, 'DeviceIndex')}"
    kinds = [text(each, "CodeValue") for each in items(item, "DeviceTypeCodeSequence")]
    angle_deg = number(item, "BeamModifierOrientationAngle")
    if kinds == [_JAW_PAIR] and angle_deg in (0, 90):
        return _Device(name, "y" if angle_deg else "x")
    leaves = items(item, "ParallelRTBeamDelimiterDeviceSequence")
    if kinds == [_LEAF_PAIRS] and angle_deg == 0 and len(leaves) == 1:
        pairs = integer(leaves[0], "NumberOfParallelRTBeamDelimiters")
        if text(leaves[0], "ParallelRTBeamDelimiterOpeningMode") != "BINARY":
            keyword = "ParallelRTBeamDelimiterBoundaries"
            return _Device(name, "x", _boundaries(leaves[0], keyword, pairs, name))
    raise Unusable(
        f"{_ENHANCED} other than X or Y jaws and leaf pairs that move along X are not supported."
    )


def _enhanced_settings(point: Dataset) -> Iterator[tuple[str, Floats]]:
    for item in items(point, "EnhancedRTBeamLimitingOpeningSequence"):
        if numbers(item, "RTBeamLimitingDeviceOffset").any():
            raise Unusable(f"{_ENHANCED} with an offset are not supported.")
        positions_mm = numbers(item, "ParallelRTBeamDelimiterPositions")
        if positions_mm.size:
            yield f"device {integer(item, 'ReferencedDeviceIndex')}", positions_mm
