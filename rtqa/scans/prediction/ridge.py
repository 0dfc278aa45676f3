"""The ridge regression of Zhao et al.: one field's curve from another's, point by point."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import permutations

import numpy as np

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.scans.curves import Curve
from rtqa.scans.library import ScanSet
from rtqa.scans.prediction.samples import Sample, usable_samples
from rtqa.scans.prediction.setups import REFERENCE_FIELD_MM, Setup
from rtqa.scans.scan import SAD_MM, Energy
from rtqa.scans.smoothing import running_mean
from rtqa.store.folders import ModelCard, ModelFolder

TASK = "beam-data-ridge"
ALPHA = 0.1
ADVISED_SETS = 20
PROFILE_DEPTH_MM = 100.0

Field = tuple[float, float]
PairKey = tuple[Energy, str, Field, Field]  # energy, kind, input field, output field
Example = tuple[str, Curve, Curve]  # machine, input, output


@dataclass(frozen=True, kw_only=True, eq=False)
class Pair:
    """One fitted regression. Its matrix has the rank of the training set, and is kept factored."""

    input_mm: Floats
    output_mm: Floats
    left: Floats
    right: Floats
    intercept_pct: Floats

    @classmethod
    def fit(cls, examples: Sequence[Example]) -> "Pair":
        from sklearn.linear_model import Ridge  # slow to import, and only training needs it

        _, inputs, outputs = zip(*examples, strict=True)
        (input_mm, x), (output_mm, y) = on_common_grid(inputs), on_common_grid(outputs)
        fitted = Ridge(alpha=ALPHA).fit(x, y)
        right = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)[2]
        return cls(
            input_mm=input_mm,
            output_mm=output_mm,
            left=fitted.coef_.reshape(output_mm.size, -1) @ right.T,
            right=right,
            intercept_pct=fitted.intercept_,
        )

    def predict(self, curve: Curve) -> Floats:
        return (
            self.left @ (self.right @ np.interp(self.input_mm, *curve.points)) + self.intercept_pct
        )

    @property
    def examples(self) -> int:
        return len(self.right)

    def accepts(self, curve: Curve) -> bool:
        return curve.reaches(self.input_mm[0] + 2) and curve.reaches(self.input_mm[-1] - 2)


def on_common_grid(curves: Sequence[Curve]) -> tuple[Floats, Floats]:
    """Whole millimetres that every curve covers, and one row of doses per curve."""
    first_mm = max(curve.position_mm[0] for curve in curves)
    last_mm = min(curve.position_mm[-1] for curve in curves)
    if curves[0].scan.axis == "depth":
        first_mm = max(first_mm, 0)
    grid_mm = np.arange(np.ceil(first_mm), np.floor(last_mm) + 1)
    return grid_mm, np.array([np.interp(grid_mm, *curve.points) for curve in curves])


def in_ridge_range(setup: Setup) -> bool:
    return setup.ssd_mm == SAD_MM and (setup.kind == "pdd" or setup.depth_mm == PROFILE_DEPTH_MM)


def examples_by_pair(
    sets: Sequence[tuple[str, Sequence[Sample]]],
) -> dict[PairKey, list[Example]]:
    """From (machine, one set's samples). Crossline and inline profiles train the same pair."""
    examples = defaultdict(list)
    for machine, samples in sets:
        lines: dict[tuple, dict[Field, Sample]] = defaultdict(dict)
        for sample in samples:
            setup, curve = sample.setup, sample.curve
            whole = setup.kind == "profile" or (curve.reaches(10) and curve.reaches(190))
            if in_ridge_range(setup) and whole:
                lines[setup.energy, setup.kind, setup.axis].setdefault(setup.field_mm, sample)
        for (energy, kind, _), by_field in lines.items():
            for a, b in permutations(by_field, 2):
                examples[energy, kind, a, b].append((machine, by_field[a].curve, by_field[b].curve))
    return examples


@dataclass(frozen=True, eq=False)
class RidgeModel:
    card: ModelCard
    pairs: Mapping[PairKey, Pair]
    half_bands_pct: Mapping[PairKey, Floats]

    @classmethod
    def train(
        cls,
        sets: Sequence[ScanSet],
        *,
        trained_on: str,
        progress: Callable[[float], None] = lambda share: None,
    ) -> "RidgeModel":
        found = examples_by_pair([(each.machine_key, usable_samples(each.scans)) for each in sets])
        found = {key: rows for key, rows in found.items() if len({row[0] for row in rows}) > 1}
        if not found:
            raise InputError(
                "Ridge needs two machines with the same two fields, at the same energy and SSD "
                f"100 cm, and is accurate from about {ADVISED_SETS} sets."
            )
        pairs, bands = {}, {}
        for done, (key, rows) in enumerate(found.items()):
            progress(done / len(found))
            pairs[key] = Pair.fit(rows)
            bands[key] = _half_band_pct(rows, pairs[key].output_mm)
        if len(sets) < ADVISED_SETS:
            trained_on += f" Ridge needs about {ADVISED_SETS} sets and had {len(sets)}."
        input_range = [
            {
                "Energy": str(energy),
                "Scan": "Depth dose" if kind == "pdd" else "Profile at 100 mm",
                "Fields (mm)": ", ".join(
                    "{:g}×{:g}".format(*field)
                    for field in sorted({k[2] for k in pairs if k[:2] == (energy, kind)})
                ),
                "SSD (mm)": SAD_MM,
            }
            for energy, kind in sorted({key[:2] for key in pairs})
        ]
        card = ModelCard(
            task=TASK,
            method=f"Ridge regression, alpha {ALPHA}",
            trained_on=trained_on,
            input_range=input_range,
            settings={"alpha": ALPHA, "sets": len(sets)},
        )
        return cls(card, pairs, bands)

    def predict(self, setup: Setup, samples: Sequence[Sample]) -> tuple[Pair, Floats, Floats]:
        """The pair used, the dose and half the band, from the 10×10 cm scan if there is one."""
        if not in_ridge_range(setup):
            raise InputError("Ridge predicts only at SSD 100 cm, and profiles only at 100 mm.")
        along = [s for s in samples if s.setup.axis == setup.axis and in_ridge_range(s.setup)]
        for sample in sorted(along, key=lambda s: abs(s.setup.square_mm - REFERENCE_FIELD_MM[0])):
            key = (setup.energy, setup.kind, sample.setup.field_mm, setup.field_mm)
            if (pair := self.pairs.get(key)) and pair.accepts(sample.curve):
                return pair, pair.predict(sample.curve), self.half_bands_pct[key]
        raise InputError(
            "This ridge model has no pair that leads from these {} scans, over their range, to "
            "{:g}×{:g} mm. The default model predicts any field.".format(
                setup.axis, *setup.field_mm
            )
        )

    def to_folder(self) -> ModelFolder:
        weights: dict[str, Floats] = {}
        for key, pair in self.pairs.items():
            name = "/".join(map(str, (*key[:2], *key[2], *key[3])))
            parts = vars(pair) | {"half_band_pct": self.half_bands_pct[key]}
            weights |= {f"{name}/{part}": values for part, values in parts.items()}
        return ModelFolder(self.card, weights)

    @classmethod
    def from_folder(cls, folder: ModelFolder) -> "RidgeModel":
        if folder.card.task != TASK:
            raise InputError(f"This is a model for '{folder.card.task}', not for '{TASK}'.")
        pairs, bands = {}, {}
        for name in {name.rpartition("/")[0] for name in folder.weights}:
            energy, kind, *sides = name.split("/")
            a, b, c, d = map(float, sides)
            key = (Energy.parse(energy), kind, (a, b), (c, d))
            pairs[key] = Pair(**{f.name: folder.weights[f"{name}/{f.name}"] for f in fields(Pair)})
            bands[key] = folder.weights[f"{name}/half_band_pct"]
        return cls(folder.card, pairs, bands)


def _half_band_pct(examples: Sequence[Example], output_mm: Floats) -> Floats:
    """Student's 95% interval on the errors of left-out machines, in at most ten folds."""
    from scipy.special import stdtrit

    machines = sorted({machine for machine, *_ in examples})
    errors = []
    for start in range(min(len(machines), 10)):
        left_out = machines[start::10]
        pair = Pair.fit([row for row in examples if row[0] not in left_out])
        errors += [
            np.interp(output_mm, pair.output_mm, pair.predict(given))
            - np.interp(output_mm, *wanted.points)
            for machine, given, wanted in examples
            if machine in left_out
        ]
    variance = running_mean(output_mm, np.mean(np.square(errors), axis=0), width_mm=3)
    return stdtrit(len(machines), 0.975) * np.sqrt(variance)
