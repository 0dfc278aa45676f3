"""Scans processed as in Zhao et al.: depth doses normalised at 10 cm, profiles centred."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rtqa.arrays import Floats, Mask
from rtqa.scans.scan import SAD_MM, Scan
from rtqa.scans.smoothing import polynomial, value_at, without_spikes

NORMALISATION_DEPTH_MM = 100.0
CENTRAL_SHARE = 0.8
_LONGEST_STEP_MM = 50.0
_DEAD_SHARE = 0.01
_GRID_MM = 0.25
_GRADIENT_BLUR_MM = 1.0


@dataclass(frozen=True, kw_only=True)
class Edges:
    """A profile's inflection points, in the scan's own coordinates."""

    centre_mm: float
    half_width_mm: float
    blur_mm: float  # dose at the edge over its gradient: how soft the edge is


@dataclass(frozen=True, kw_only=True, eq=False)
class Curve:
    """A scan after processing. A profile that lacks either edge is left uncentred."""

    scan: Scan
    position_mm: Floats
    dose_pct: Floats
    clean_pct: Floats  # the same without its spikes
    edges: Edges | None = None

    @property
    def points(self) -> tuple[Floats, Floats]:
        return self.position_mm, self.dose_pct

    @property
    def central(self) -> Mask:
        """Points in the central 80% of a profile."""
        half_width_mm = self.edges.half_width_mm if self.edges else 0.0
        return np.abs(self.position_mm) <= CENTRAL_SHARE * half_width_mm

    @property
    def plateau_mm(self) -> float:
        """Half the central 80%, or less where steps are so coarse that the edge would leak in."""
        if self.edges is None:
            return 0.0
        half_width_mm = self.edges.half_width_mm
        inside = np.searchsorted(self.position_mm, CENTRAL_SHARE * half_width_mm).clip(
            1, self.position_mm.size - 1
        )
        step_mm = self.position_mm[inside] - self.position_mm[inside - 1]
        return float(min(CENTRAL_SHARE * half_width_mm, half_width_mm - 2.5 * min(step_mm, 6)))

    @cached_property
    def hole_mm(self) -> tuple[float, float] | None:
        """The first stretch with no points, or in which a photon depth dose reads nothing."""
        position_mm = self.position_mm
        if self.scan.axis == "depth" and self.scan.radiation != "electron":
            dead_mm = position_mm[
                (position_mm > 5) & (self.clean_pct < _DEAD_SHARE * self.clean_pct.max())
            ]
            if dead_mm.size:
                return float(dead_mm[0]), float(dead_mm[-1])
        gaps = np.flatnonzero(np.diff(position_mm) > _LONGEST_STEP_MM)
        return (float(position_mm[gaps[0]]), float(position_mm[gaps[0] + 1])) if gaps.size else None

    def reaches(self, position_mm: float) -> bool:
        return bool(self.position_mm[0] <= position_mm <= self.position_mm[-1])


def process(scan: Scan) -> Curve:
    position_mm, edges = scan.position_mm, None
    clean = without_spikes(position_mm, scan.dose)
    if scan.axis == "depth":
        at_mm, within_mm = NORMALISATION_DEPTH_MM, 15.0
    else:
        edges = _find_edges(position_mm, clean)
        position_mm = position_mm - (edges.centre_mm if edges else 0.0)
        at_mm, within_mm = 0.0, min(0.4 * edges.half_width_mm, 15.0) if edges else 2.0
    level = 0.0
    if scan.radiation != "electron" or edges:
        level = value_at(position_mm, clean, at_mm, within_mm=within_mm)
    if not position_mm[0] <= at_mm <= position_mm[-1] or level <= 0.05 * clean.max():
        level = scan.dose.max()
    return Curve(
        scan=scan,
        position_mm=position_mm,
        dose_pct=100 * scan.dose / level,
        clean_pct=100 * clean / level,
        edges=edges,
    )


def magnification(ssd_mm: float, depth_mm: float) -> float:
    """How much larger the field is at the detector than at the isocentre."""
    return (ssd_mm + depth_mm) / SAD_MM


def tilt_pct(curve: Curve) -> float | None:
    """Rise of a straight line across the central 80%, fitted to the profile's odd part."""
    central = np.abs(curve.position_mm) <= curve.plateau_mm
    if curve.edges is None or central.sum() < 4:
        return None
    x = curve.position_mm[central]
    dose, mirrored = curve.clean_pct[central], np.interp(-x, curve.position_mm, curve.clean_pct)
    odd = (dose - mirrored) / np.maximum(dose + mirrored, 1.0)
    return float(200 * polynomial(x / (CENTRAL_SHARE * curve.edges.half_width_mm), odd, 1)[1])


def _find_edges(position_mm: Floats, dose: Floats) -> Edges | None:
    grid_mm = np.arange(position_mm[0], position_mm[-1], _GRID_MM)
    offsets_mm = np.arange(-3 * _GRADIENT_BLUR_MM, 3.01 * _GRADIENT_BLUR_MM, _GRID_MM)
    if grid_mm.size <= offsets_mm.size:
        return None
    even = np.interp(grid_mm, position_mm, dose)
    kernel = np.exp(-0.5 * (offsets_mm / _GRADIENT_BLUR_MM) ** 2)
    gradient = np.convolve(np.gradient(even, _GRID_MM), kernel / kernel.sum(), mode="same")
    found = []
    for slope, outermost in ((gradient, even[0]), (-gradient, even[-1])):
        peak = int(slope.argmax())
        steep = slope - 0.5 * slope[peak]
        shallow = np.flatnonzero(steep <= 0)
        before, after = shallow[shallow < peak], shallow[shallow > peak]
        if slope[peak] <= 0 or not before.size or not after.size:
            return None
        run = slice(before[-1] + 1, after[0])
        # The centroid of the steepest part is far steadier than its single steepest point.
        edge_mm = float(np.average(grid_mm[run], weights=steep[run]))
        edge_dose = float(np.interp(edge_mm, grid_mm, even))
        if edge_dose <= 0 or outermost > 0.7 * edge_dose:
            return None
        found.append((edge_mm, edge_dose / np.average(slope[run], weights=steep[run])))
    (left_mm, left_blur_mm), (right_mm, right_blur_mm) = found
    if right_mm <= left_mm:
        return None
    return Edges(
        centre_mm=(left_mm + right_mm) / 2,
        half_width_mm=(right_mm - left_mm) / 2,
        blur_mm=float(left_blur_mm + right_blur_mm) / 2,
    )
