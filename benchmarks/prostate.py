"""The prostate starter beside its baselines, on synthetic patients that nothing was tuned to.

    python -m benchmarks.prostate accuracy FOLDER   # a folder from `benchmarks.prostate_starter`
    python -m benchmarks.prostate speed

The RMSE is the paper's: inside the body, on slices that hold a structure, with the CT's field of
view as 128 x 128 pixels. Objectives are read from sub-voxel DVHs, as a planner sees them.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from time import perf_counter

import numpy as np
import torch

from rtqa.analysis.dvh import compute_dvhs_of_many
from rtqa.analysis.objectives import dvh_points_gy, pareto_objectives_pct
from rtqa.analysis.pareto import pareto_distances
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.masks import mask
from rtqa.networks.dose.anatomy import PlannedPatient
from rtqa.networks.dose.case_scores import CaseScores, mean_scores, structure_errors
from rtqa.networks.dose.inputs import Choices, PatientParts
from rtqa.networks.dose.model import PROSTATE, DoseModel, Predictor
from rtqa.networks.dose.paper import PaperNetwork, PaperSizes
from rtqa.networks.dose.prediction import CasePredictor
from rtqa.networks.dose.scores import errors_of, scores
from rtqa.networks.dose.synthetic import planned_patient
from rtqa.planning.pelvis import synthetic_pelvis
from rtqa.planning.protocols import TRADED
from rtqa.store.folders import STARTERS, ModelFolder

TEST, BASELINES = "test", ("initialisation", "paper")
CPU, PIXELS = torch.device("cpu"), 128
_COLUMNS = {
    "paper_rmse_pct": "RMSE (%)",
    "rmse_pct": "RMSE on 3 mm voxels (%)",
    "pareto_rmse_pct": "Pareto RMSE (%)",
    "pareto_hausdorff_pct": "Hausdorff (%)",
    "pareto_apd_pct": "APD (%)",
    "pareto_anpd_pct": "ANPD (%)",
}


def parts_of(seed: int) -> PatientParts:
    pelvis = synthetic_pelvis(seed)
    return PatientParts(
        structures=pelvis.structures, ct=pelvis.ct, ct_position="HFS", synthetic=True
    )


def _near_structures(patient: PlannedPatient) -> PlannedPatient:
    """Without the slices that no score reads, which would cost the paper's model minutes."""
    anatomy, (held,) = patient.anatomy, patient.anatomy.slices_with_a_structure.nonzero()
    kept = slice(max(held[0] - 2, 0), held[-1] + 3)
    anatomy = replace(
        anatomy,
        grid=replace(anatomy.grid, z_mm=anatomy.grid.z_mm[kept]),
        body=anatomy.body[kept],
        masks={role: each[kept] for role, each in anatomy.masks.items()},
        ct_hu=None,
        shares={},
    )
    return replace(patient, anatomy=anatomy, doses_gy=patient.doses_gy[:, kept])


def patient_scores(path: Path, model: DoseModel, baselines: dict) -> Iterator[tuple]:
    """Each method's name and scores. The default goes the way that a user's case does."""
    truth, parts = _near_structures(planned_patient(path)), parts_of(int(path.stem[-4:]))
    case, anatomy = CasePredictor(model, parts, Choices(beyond_range=True)), truth.anatomy
    grid, doses_gy, roles = anatomy.grid, anatomy.prescriptions_gy, case.roles
    _, y_mm, x_mm = (
        np.linspace(each[0], each[-1], 2 * PIXELS + 1)[1::2] for each in parts.ct.grid.edges_zyx_mm
    )
    coarse = Grid(x_mm=x_mm, y_mm=y_mm, z_mm=grid.z_mm[anatomy.slices_with_a_structure])
    judged = mask(case.body, coarse)

    def figures(plans_gy: np.ndarray) -> tuple[list, dict]:
        found = compute_dvhs_of_many(roles.values(), grid, plans_gy)
        dvhs = [dict(zip(roles, each, strict=True)) for each in found]
        traded = [[*pareto_objectives_pct(each, doses_gy, TRADED).values()] for each in dvhs]
        return traded, [dvh_points_gy(each, doses_gy) for each in dvhs]

    theirs, planned = figures(truth.doses_gy)
    plans = case.plans([dict(zip(TRADED, row, strict=True)) for row in truth.priorities])
    default = np.nan_to_num([each.dose.resampled(grid).values_zyx for each in plans])
    methods = {"default": default}
    if baselines:
        # The mean over priorities is the best that a model blind to them could make of it.
        methods["priority-blind"] = np.tile(default.mean(axis=0), (len(default), 1, 1, 1))
    for name, each in baselines.items():
        methods[name] = Predictor(each.network, anatomy).doses_gy(truth.priorities)
    for name, plans_gy in methods.items():
        pairs = list(zip(plans_gy, truth.doses_gy, strict=True))
        found = scores(errors_of(anatomy, *each) for each in pairs)
        apart_gy = [Volume(grid, a - b).resampled(coarse).values_zyx[judged] for a, b in pairs]
        rmse_gy = np.sqrt(np.nanmean(np.square(apart_gy), axis=1)).mean()
        ours, predicted = figures(plans_gy)
        distances = asdict(pareto_distances(ours, theirs, truth.priorities))
        found |= {f"pareto_{key}_pct": value for key, value in distances.items()}
        found["paper_rmse_pct"] = float(100 * rmse_gy / anatomy.highest_gy)
        found["beyond_range"] = float(bool(case.basis.errors_doubt))
        # One plan of each patient, in turn, so that the DVH errors are of all priorities.
        one = int(path.stem[-4:]) * 7 % len(planned)
        points = {"planned": planned[one], "predicted": predicted[one]}
        yield name, CaseScores(scores=found, prescriptions_gy=doses_gy, **points)


def cohort_scores(folder: Path, model: DoseModel, baselines: dict) -> dict[str, list[CaseScores]]:
    found: dict[str, list[CaseScores]] = {}
    for path in sorted((folder / TEST).glob("pelvis*.npz")):
        for name, each in patient_scores(path, model, baselines):
            found.setdefault(name, []).append(each)
    return found


def with_test_figures(folder: Path) -> ModelFolder:
    model = DoseModel.load(folder / "default", CPU)
    cases = cohort_scores(folder, model, {})["default"]
    row = {"Patients": "Synthetic, not used in training or tuning", "Number": len(cases)}
    row |= {title: round(mean_scores(cases)[key], 2) for key, title in _COLUMNS.items()}
    settings = model.card.settings | {"dvh_errors": structure_errors(cases)}
    card = replace(model.card, starter=True, accuracy=[row], settings=settings)
    return replace(model, card=card).to_folder()


def accuracy(folder: Path, model: DoseModel) -> None:
    baselines = {name: DoseModel.load(folder / name, CPU) for name in BASELINES}
    print(f"{'Mean ± SD':16}", *(f"{title:>24}" for title in _COLUMNS.values()))
    for name, cases in cohort_scores(folder, model, baselines).items():
        values = np.array([[each.scores[key] for key in _COLUMNS] for each in cases]).T
        print(f"{name:16}", *(f"{each.mean():17.2f} ± {each.std(ddof=1):4.2f}" for each in values))
    refused = sum(each.scores["beyond_range"] for each in cases)
    print(f"{len(cases)} synthetic patients, of whom {refused:.0f} lie beyond the model's range.")


def speed(model: DoseModel) -> None:
    def seconds(work: Callable[..., object], *arguments: object) -> float:
        started = perf_counter()
        work(*arguments)
        return perf_counter() - started

    def doses(network: torch.nn.Module, case: CasePredictor, plans: int) -> None:
        Predictor(network, case.anatomy).points_gy(np.ones((plans, 3)))

    def surface(parts: PatientParts) -> None:
        CasePredictor(model, parts, choices).surface()

    rows, choices = [], Choices(beyond_range=True)
    for parts in map(parts_of, range(2000, 2006)):
        row = [seconds(surface, parts)]
        case = CasePredictor(model, parts, choices)
        rows.append([*row, seconds(doses, model.network, case, 25), seconds(case.plan)])
    titles = "Contours to 25 plans' objectives", "Masks to 25 doses", "One more plan and objectives"
    for title, values in zip(titles, np.array(rows[1:]).T, strict=True):
        print(f"{title:34}{np.median(values):.3f} s ({values.min():.3f} to {values.max():.3f})")
    treatment = replace(model.treatment, organs=("bladder", "rectum"))
    once = seconds(doses, PaperNetwork(treatment, PaperSizes()), case, 1)
    print(f"The paper's model at its published size, untrained: {once:.1f} s for each plan")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("folder", type=Path, nargs="?", metavar="FOLDER")
    parser.add_argument("--model", type=Path, default=STARTERS / PROSTATE)
    given = parser.parse_args()
    model = DoseModel.load(given.model, CPU)
    if given.what == "speed":
        speed(model)
    elif given.folder:
        accuracy(given.folder, model)
    else:
        parser.error("Give the FOLDER.")


if __name__ == "__main__":
    main()
