"""A measured curve as observations of the model's surfaces."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.curves import Curve, process, tilt_pct
from rtqa.scans.prediction import surfaces
from rtqa.scans.prediction.setups import MAX_DEPTH_MM, Setup
from rtqa.scans.scan import Energy, Scan

_BIN = 0.1  # in the stretched coordinates: under 0.5 mm where curves are steep
_POINT_NOISE = 0.002
_SCALAR_NOISE = {"edge_offset": 0.12, "edge_blur": 0.03}


@dataclass(frozen=True, kw_only=True, eq=False)
class Observation:
    """`values` ≈ `design` @ coefficients, at binned positions."""

    name: surfaces.Name
    position_mm: Floats
    design: Floats | surfaces.ProfileDesign
    values: Floats
    variance: Floats

    @property
    def own_design(self) -> Floats:
        if isinstance(self.design, surfaces.ProfileDesign):
            return self.design.bases
        return self.design[:, surfaces.own_columns(self.name)]

    def weighted(self, design: Floats) -> Floats:
        """Its transpose over the covariance of noise, the curve's own error and its free scale."""
        own = surfaces.own_columns(self.name)
        smooth = surfaces.prior(self.name, "curve")[np.ix_(own, own)]
        covariance = np.diag(self.variance) + self.own_design @ smooth @ self.own_design.T
        return np.linalg.solve(covariance + (self.values.size > 1), design).T.astype(float)


@dataclass(frozen=True, kw_only=True, eq=False)
class Sample:
    curve: Curve
    setup: Setup
    observations: dict[surfaces.Name, Observation]

    @property
    def shape(self) -> Observation:
        return self.observations["depth_dose" if self.setup.kind == "pdd" else "profile"]

    @property
    def width_error_mm(self) -> float:
        """Of a profile at the isocentre; zero for a depth dose."""
        offset = self.observations.get("edge_offset")
        return 2 * float(offset.values[0]) if offset else 0.0

    def values_at(self, energy: Energy) -> Floats:
        """What `shape.values` would be, were the scan labelled with another energy."""
        seen, edges = self.shape, self.curve.edges
        if edges is None:
            return seen.values
        off_axis_mm = surfaces.off_axis_mm(self.setup, seen.position_mm, edges)
        ratio = surfaces.cone(self.setup.energy, off_axis_mm) / surfaces.cone(energy, off_axis_mm)
        return np.log((np.exp(seen.values) - surfaces.PEDESTAL) * ratio + surfaces.PEDESTAL)

    @cached_property
    def tilt_pct(self) -> float | None:
        return tilt_pct(self.curve)


def sample_of(curve: Curve) -> Sample:
    """InputError says why the model cannot describe the curve."""
    setup = Setup.of(curve.scan)
    if curve.hole_mm:
        raise InputError("Part of this curve is missing.")
    found = _depth_dose(curve, setup) if setup.kind == "pdd" else _profile(curve, setup)
    return Sample(curve=curve, setup=setup, observations={each.name: each for each in found})


def usable_samples(scans: Iterable[Scan]) -> list[Sample]:
    """Samples of those scans that the model can describe."""
    samples = []
    for scan in scans:
        try:
            samples.append(sample_of(process(scan)))
        except InputError:
            continue
    return samples


def _binned(coordinate: Floats, *columns: Floats) -> list[Floats]:
    """Points per bin, then the mean of each column in each bin."""
    _, index, count = np.unique(coordinate // _BIN, return_inverse=True, return_counts=True)
    return [count.astype(float), *(np.bincount(index, column) / count for column in columns)]


def _depth_dose(curve: Curve, setup: Setup) -> list[Observation]:
    depth_mm, dose = curve.position_mm, curve.clean_pct
    inside = (depth_mm >= 0) & (depth_mm <= MAX_DEPTH_MM) & (dose > 1)
    if inside.sum() < 5:
        raise InputError("Too little of this depth dose lies in the water.")
    depth_mm, dose = depth_mm[inside], dose[inside]
    count, depth_mm, log_dose = _binned(surfaces.depth_coordinate(depth_mm), depth_mm, np.log(dose))
    basis, terms, known = surfaces.depth_dose_terms(depth_mm, setup.square_mm, setup.ssd_mm)
    noise = _POINT_NOISE + 0.01 * np.exp(-depth_mm / 4)
    return [
        Observation(
            name="depth_dose",
            position_mm=depth_mm,
            design=(terms[:, :, None] * basis[:, None, :]).reshape(depth_mm.size, -1),
            values=log_dose - known,
            variance=noise**2 / np.minimum(count, 8),
        )
    ]


def _profile(curve: Curve, setup: Setup) -> list[Observation]:
    edges = curve.edges
    if edges is None:
        raise InputError("This profile does not cross both edges of the field.")
    inside = np.abs(curve.position_mm) <= edges.half_width_mm + surfaces.TAIL_MM
    distance_mm = np.abs(curve.position_mm[inside])
    dose = np.maximum(curve.clean_pct[inside], 0) / 100
    dose /= surfaces.cone(setup.energy, surfaces.off_axis_mm(setup, distance_mm, edges))
    past_mm = distance_mm - edges.half_width_mm
    count, distance_mm, log_dose = _binned(
        surfaces.edge_coordinate(past_mm) + past_mm / 100,
        distance_mm,
        np.log(dose + surfaces.PEDESTAL),
    )
    past_mm = distance_mm - edges.half_width_mm
    noise = _POINT_NOISE + np.interp(past_mm, [-10, 0, 10], [0, 0.01, 0.004])
    shape = Observation(
        name="profile",
        position_mm=distance_mm,
        design=surfaces.ProfileDesign.at(setup, distance_mm, edges),
        values=log_dose,
        variance=noise**2 / np.minimum(count, 8),
    )
    scalars: dict[surfaces.Name, float] = {
        "edge_offset": edges.half_width_mm / setup.magnification - setup.side_mm / 2,
        "edge_blur": np.log(edges.blur_mm / surfaces.STANDARD_BLUR_MM),
    }
    terms = surfaces.setup_terms(setup)[None]
    return [shape] + [
        Observation(
            name=name,
            position_mm=np.zeros(1),
            design=terms,
            values=np.array([value]),
            variance=np.array([_SCALAR_NOISE[name] ** 2]),
        )
        for name, value in scalars.items()
    ]
