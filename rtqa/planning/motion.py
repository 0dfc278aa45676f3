"""A beam's leaves and MU as the optimiser's variables, within what the machine can do."""

from dataclasses import replace

import numpy as np

from rtqa.arrays import Floats
from rtqa.dicom.plans import Beam
from rtqa.dose.mlcs import LIMITS
from rtqa.errors import InputError

MU_PER_DEG = (0.3, 6.0)  # for arcs: a steady dose rate, and no spike. The top grows past 3 Gy.
MOST_LEAF_MM_PER_DEG = 5.0
_FULL_RATE_MU_S = 10.0
_SLACK = 0.97  # penalties aim inside a limit, so that enforcing it moves little
_MU_STIFFNESS = 200.0  # scales a segment's MU against a leaf's millimetre; leaves move first
# Costs of uneven motion, which keep a plan simple and make it follow the anatomy steadily.
_TRAVEL_COST, _SWERVE_COST, _STEP_COST, _BREACH_COST = 0.02, 0.4, 0.12, 1.0
_JUMP_COST, _SPREAD_COST = 80.0, 10.0  # of MU: between segments, and over the arc


class Motion:
    """The leaf pairs inside the jaws, as centres and half gaps, and each segment's MU.

    The jaws stay at their widest, and the angles as they are.
    """

    def __init__(self, beam: Beam, mlc: str, fraction_gy: float) -> None:
        points = beam.points
        if not (points and len(points.layers) == 1 and points.layers[0].travel == "x"):
            raise InputError(f"Beam {beam.number}: the optimiser needs one layer of MLCX leaves.")
        (layer,), limits = points.layers, LIMITS[mlc]
        self.beam, self.points, self._layer = beam, points, layer
        self.jaws_y_mm = _widest_mm(points.jaws_y_mm, layer.boundaries_mm)
        edges_mm = layer.boundaries_mm.clip(*self.jaws_y_mm)
        inside = np.flatnonzero(np.diff(edges_mm) > 0)
        if not inside.size or not beam.mu:
            raise InputError(f"Beam {beam.number} has no MU, or its jaws are shut.")
        self._pairs = slice(inside[0], inside[-1] + 1)
        self.edges_y_mm = edges_mm[inside[0] : inside[-1] + 2]
        leaves_mm = layer.positions_mm[..., self._pairs]
        self.range_x_mm = _widest_mm(points.jaws_x_mm, np.array([-1, 1]) * limits.overtravel_mm)
        spare_mm = np.clip((limits.span_mm - np.ptp(leaves_mm)) / 2, 0, 15)
        self.range_x_mm = self.range_x_mm.clip(
            leaves_mm.min() - spare_mm, leaves_mm.max() + spare_mm
        )
        self._gap_mm = limits.moving_gap_mm

        self._turn_deg = np.abs(np.diff(points.gantry_deg))
        self._unit_mu = beam.mu / self._turn_deg.size
        turning = self._turn_deg > 0
        self._on_arc = turning[1:] & turning[:-1]  # of the control points between segments
        self._even_shares = self._turn_deg / (self._turn_deg.mean() or 1)
        least, most = MU_PER_DEG[0], MU_PER_DEG[1] * max(1, fraction_gy / 3)
        self._mu_range = np.outer((least, most), self._turn_deg)
        self._mu_range[1, ~turning & (beam.segment_mu > 0)] = np.inf
        # A fixed beam's leaves keep the time that its MU take; with no MU they are free.
        at_full_rate_s = np.where(beam.segment_mu > 0, beam.segment_mu / _FULL_RATE_MU_S, np.inf)
        time_s = np.where(turning, self._turn_deg / limits.gantry_deg_s, at_full_rate_s)
        self._reach_mm = np.minimum(
            (limits.leaf_mm_s or np.inf) * time_s,
            np.where(turning, MOST_LEAF_MM_PER_DEG * self._turn_deg, 1e4),
        )[:, None, None]
        self._shape = leaves_mm.shape
        self.start = self.variables(beam)

    def variables(self, beam: Beam) -> Floats:
        """Of this beam with other leaves and MU."""
        assert beam.points
        low, high = (
            beam.points.layers[0]
            .positions_mm[..., self._pairs]
            .clip(*self.range_x_mm)
            .swapaxes(0, 1)
        )
        leaves = np.stack([low + high, high - low], axis=1) / 2
        return np.append(leaves, beam.segment_mu * (_MU_STIFFNESS / self._unit_mu))

    @property
    def bounds(self) -> Floats:
        """(2, variables)."""
        leaves = np.empty((2, *self._shape))
        leaves[:, :, 0] = (self.range_x_mm + np.array([1, -1]) * self._gap_mm / 2)[:, None, None]
        leaves[0, :, 1], leaves[1, :, 1] = self._gap_mm / 2, np.inf
        return np.hstack([leaves.reshape(2, -1), self._mu_range * (_MU_STIFFNESS / self._unit_mu)])

    def unpack(self, variables: Floats) -> tuple[Floats, Floats]:
        """Leaves as (points, 2, pairs), and the MU of each segment."""
        count = self._turn_deg.size
        centre, half = variables[:-count].reshape(self._shape).swapaxes(0, 1)
        mu = variables[-count:] * (self._unit_mu / _MU_STIFFNESS)
        return np.stack([centre - half, centre + half], axis=1), mu

    def gradient(self, by_leaves: Floats, by_mu: Floats) -> Floats:
        low, high = by_leaves.swapaxes(0, 1)
        leaves = np.stack([low + high, high - low], axis=1)
        return np.append(leaves, by_mu * (self._unit_mu / _MU_STIFFNESS))

    def scaled(self, variables: Floats, factor: float) -> Floats:
        count = self._turn_deg.size
        return np.append(variables[:-count], factor * variables[-count:])

    def cost(self, leaves_mm: Floats, mu: Floats) -> tuple[float, Floats, Floats]:
        """Of uneven motion and of nearing a limit, with its gradients."""
        by_leaves, count = np.zeros(self._shape), leaves_mm.size
        travel, steps = np.diff(leaves_mm, axis=0), np.diff(leaves_mm, axis=2)
        per_mm2 = _TRAVEL_COST / count * (20 / self._reach_mm) ** 2
        swerves = np.diff(travel, axis=0) * self._on_arc[:, None, None]
        too_fast = travel - travel.clip(-_SLACK * self._reach_mm, _SLACK * self._reach_mm)
        too_far = leaves_mm - leaves_mm.clip(*self.range_x_mm)
        pull = per_mm2 * travel + _BREACH_COST / 1000 * too_fast
        pull[1:] += _SWERVE_COST / count * swerves
        pull[:-1] -= _SWERVE_COST / count * swerves
        by_leaves[1:] += 2 * pull
        by_leaves[:-1] -= 2 * pull
        by_leaves[..., 1:] += 2 * _STEP_COST / count * steps
        by_leaves[..., :-1] -= 2 * _STEP_COST / count * steps
        by_leaves += 2 * _BREACH_COST / 1000 * too_far
        uneven, by_mu = self._unevenness(mu)
        total = (
            np.vdot(per_mm2 * travel, travel)
            + _SWERVE_COST / count * np.vdot(swerves, swerves)
            + _STEP_COST / count * np.vdot(steps, steps)
            + _BREACH_COST / 1000 * (np.vdot(too_fast, too_fast) + np.vdot(too_far, too_far))
        )
        return float(total + uneven), by_leaves, by_mu

    def _unevenness(self, mu: Floats) -> tuple[float, Floats]:
        """Of an arc's MU, with its gradient."""
        shares = mu / mu.mean()
        jumps = np.diff(shares) * self._on_arc
        spread = (shares - self._even_shares) * (self._turn_deg > 0)
        by_shares = _SPREAD_COST * spread - _JUMP_COST * np.diff(jumps, prepend=0, append=0)
        cost = (_JUMP_COST * (jumps @ jumps) + _SPREAD_COST * (spread @ spread)) / mu.size
        return cost, 2 * (by_shares - by_shares @ shares / mu.size) / mu.sum()

    def deliverable(self, variables: Floats) -> Beam:
        """The beam with every limit enforced, rounded as a plan holds it."""
        leaves_mm, mu = self.unpack(variables.clip(*self.bounds))
        (low_mm, high_mm), gap_mm = self.range_x_mm, self._gap_mm + 0.02
        leaves_mm[:, 0] = leaves_mm[:, 0].clip(low_mm, high_mm - gap_mm)
        leaves_mm[:, 1] = leaves_mm[:, 1].clip(leaves_mm[:, 0] + gap_mm, high_mm)
        for index, reach_mm in enumerate(self._reach_mm - 0.02):
            before_mm = leaves_mm[index]
            leaves_mm[index + 1] = leaves_mm[index + 1].clip(
                before_mm - reach_mm, before_mm + reach_mm
            )
        positions_mm = np.array(self._layer.positions_mm)
        positions_mm[..., self._pairs] = leaves_mm.round(2)
        weight = np.append(0, mu.cumsum())
        jaws = {
            name: np.tile(_widest_mm(each, np.array([-np.inf, np.inf])), (len(weight), 1))
            for name in ("jaws_x_mm", "jaws_y_mm")
            if (each := getattr(self.points, name)) is not None
        }
        points = replace(
            self.points,
            weight=(weight / weight[-1]).round(6),
            layers=(replace(self._layer, positions_mm=positions_mm),),
            **jaws,
        )
        delivery = replace(self.beam.deliveries[0], mu=float(weight[-1]), dose_gy=None)
        return replace(self.beam, points=points, deliveries=(delivery,))


def _widest_mm(jaws_mm: Floats | None, within_mm: Floats) -> Floats:
    if jaws_mm is None:
        return within_mm[[0, -1]].astype(float)
    return np.array([jaws_mm.min(), jaws_mm.max()]).clip(within_mm[0], within_mm[-1])
