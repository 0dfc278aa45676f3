"""Predicting each set's other fields from its 10×10 cm scans, with its machine left out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from rtqa.arrays import Floats
from rtqa.scans.curves import NORMALISATION_DEPTH_MM, Curve, process
from rtqa.scans.evaluation.scores import score
from rtqa.scans.model import ScanModel
from rtqa.scans.prediction.bands import comparable
from rtqa.scans.prediction.beam import OwnScans
from rtqa.scans.prediction.population import Population
from rtqa.scans.prediction.ridge import Example, Pair, PairKey, on_common_grid
from rtqa.scans.prediction.samples import Sample
from rtqa.scans.prediction.setups import REFERENCE_FIELD_MM
from rtqa.scans.scan import Scan

DEFAULT, RIDGE, AVERAGE, VENDOR = "Default", "Ridge", "Library average", "Vendor average"
Points = tuple[Floats, Floats]


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    machine: str
    inputs: Sequence[Sample]
    target: Sample

    @property
    def pair_key(self) -> PairKey:
        setup = self.target.setup
        return setup.energy, setup.kind, REFERENCE_FIELD_MM, setup.field_mm

    @property
    def ridge_input(self) -> Sample | None:
        wanted = self.target.setup
        line = (wanted.axis, wanted.depth_mm, wanted.ssd_mm)
        alike = (s for s in self.inputs if (s.setup.axis, s.setup.depth_mm, s.setup.ssd_mm) == line)
        return next(alike, None)

    def by_default(self, population: Population) -> Points:
        beam = OwnScans(self.inputs, population).expect(self.target.setup)
        position_mm = self._position_mm
        return position_mm, beam.dose_pct(position_mm)

    def by_ridge(self, examples: Sequence[Example], given: Curve) -> Points:
        pair = Pair.fit(examples)
        return pair.output_mm, pair.predict(given)

    @property
    def _position_mm(self) -> Floats:
        return self.target.curve.position_mm[comparable(self.target.curve)]

    def rows(
        self, model: ScanModel, examples: Sequence[Example], vendor: Sequence[Scan]
    ) -> Iterator[dict[str, object]]:
        """One row per method. A `paired` row covers just the points that ridge can predict."""
        curve, setup = self.target.curve, self.target.setup
        about = {
            "machine": self.machine,
            "energy": str(setup.energy),
            "kind": setup.kind,
            "field_mm": setup.field_mm,
        }
        beam = OwnScans(self.inputs, model.population).expect(setup)
        position_mm = self._position_mm
        dose_pct = beam.dose_pct(position_mm)
        half_pct = model.half_band_pct(beam, position_mm, dose_pct)
        whole = score(curve, (position_mm, dose_pct), half_pct)
        yield about | {"method": DEFAULT, "paired": False} | whole
        others: dict[str, Points] = {}
        if examples and self.ridge_input:
            others[RIDGE] = self.by_ridge(examples, self.ridge_input.curve)
            grid_mm, doses_pct = on_common_grid([output for *_, output in examples])
            others[AVERAGE] = grid_mm, doses_pct.mean(axis=0)
            inside = (position_mm >= grid_mm[0]) & (position_mm <= grid_mm[-1])
            others[DEFAULT] = position_mm[inside], dose_pct[inside]
        for method, predicted in others.items():
            yield about | {"method": method, "paired": True} | score(curve, predicted)
        if alike := next((s for s in vendor if s.setup_key == curve.scan.setup_key), None):
            yield about | {"method": VENDOR, "paired": False} | score(curve, process(alike).points)


def trials_of(machine: str, samples: Sequence[Sample]) -> list[Trial]:
    """For one set."""
    reference = [sample for sample in samples if sample.setup.field_mm == REFERENCE_FIELD_MM]
    trials = []
    for target in samples:
        setup = target.setup
        inputs = [
            s for s in reference if (s.setup.energy, s.setup.kind) == (setup.energy, setup.kind)
        ]
        along = any(sample.setup.axis == setup.axis for sample in inputs)
        whole = setup.kind == "profile" or target.curve.reaches(NORMALISATION_DEPTH_MM)
        if along and whole and setup.field_mm != REFERENCE_FIELD_MM:
            trials.append(Trial(machine=machine, inputs=inputs, target=target))
    return trials


def mean_over_machines(values: Sequence[tuple[str, float]]) -> float:
    machines = {machine for machine, _ in values}
    return float(np.mean([np.mean([v for m, v in values if m == one]) for one in machines]))
