"""Make the synthetic cohort, and train the prostate starter and its baselines. It resumes.

    python -m benchmarks.prostate_starter FOLDER [--out FOLDER]

FOLDER keeps the cohort, the checkpoints and the baselines, which `benchmarks.prostate` reads.
The test patients are scored last, for the starter's card: tune only by the tuning patients.
"""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from prostate import BASELINES, TEST, with_test_figures
from training_progress import show

from rtqa.dose.demo import demo_model
from rtqa.networks.dose.anatomy import PlannedPatient
from rtqa.networks.dose.basis import Sizes
from rtqa.networks.dose.fitting import PAPER_SCHEDULE, Training, default_schedule
from rtqa.networks.dose.paper import PaperSizes
from rtqa.networks.dose.scope import TASK_PREFIX
from rtqa.networks.dose.stored import Lazy, read_patient, save_patient
from rtqa.networks.dose.synthetic import PROSTATE, PROTOCOL, planned_patient, planned_with
from rtqa.networks.dose.validation import lessons_of, train_either
from rtqa.networks.weights import choose_device
from rtqa.planning.cohort import make_cohort
from rtqa.store.folders import STARTERS

# Seeds and plans. Patients differ far more than priorities do, so most have only a few plans.
PARTS = {"first": (range(48), 4), "more": (range(48, 140), 2), TEST: (range(1000, 1015), 25)}
TUNING_PATIENTS = 8
STEPS = 13_000
# At its published size, the paper's model takes a minute a step on one core.
PAPER_SIZES = PaperSizes(pixels=64, units=32, batch=4)
TRAINED_ON = (
    "{count} synthetic male pelvises, planned by rtqa's own optimiser with two 6 MV arcs. "
    "These are not real patients, nor your clinic's plans."
)


def patient_of(path: Path) -> PlannedPatient:
    kept = path.with_name(f"filled-{path.name}")
    if not kept.exists():
        save_patient(planned_patient(path), kept)
    return read_patient(kept)


def train(name: str, folder: Path, device: str) -> None:
    paths = sorted(p for part in PARTS if part != TEST for p in (folder / part).glob("pelvis*.npz"))
    paths.sort(key=lambda path: path.name)
    patients = Lazy(paths[TUNING_PATIENTS:], patient_of)
    training = Training(
        site="prostate",
        trained_on=TRAINED_ON.format(count=len(patients)),
        treatment=PROSTATE,
        schedule=default_schedule(STEPS),
        device=choose_device(device),
        held_out=Lazy(paths[:TUNING_PATIENTS], patient_of),
        progress=show,
        checkpoint=folder / f"{name}.safetensors",
        synthetic=True,
        planned_with=planned_with(PROTOCOL, demo_model()),
    )
    sizes: Sizes | PaperSizes = Sizes.suiting(PROSTATE)
    if name in BASELINES:
        sizes = PAPER_SIZES if name == "paper" else PaperSizes(blocks=0)
        training = replace(
            training,
            treatment=replace(PROSTATE, organs=("bladder", "rectum")),
            schedule=replace(PAPER_SCHEDULE, falling_share=0.5),
            held_out=(),
        )
    lessons = lessons_of(patients, training.treatment, sizes, folder)
    train_either(lessons, training, sizes).to_folder().save(folder / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--out", type=Path, default=STARTERS / f"{TASK_PREFIX}prostate")
    parser.add_argument("--only", choices=["default", *BASELINES], help="train this, and stop")
    parser.add_argument("--device", default="auto")
    given = parser.parse_args()
    workers = min(os.cpu_count() or 1, 8)
    for part, (seeds, plans) in PARTS.items():
        if part != TEST or not given.only:
            folder, model = given.folder / part, demo_model()
            for seed in make_cohort(folder, seeds, plans, PROTOCOL, model, workers=workers):
                print(f"Planned synthetic patient {seed}.", file=sys.stderr)
    for name in [given.only] if given.only else ["default", *BASELINES]:
        if not (given.folder / name).exists():
            train(name, given.folder, given.device)
    if not given.only:
        with_test_figures(given.folder).save(given.out)


if __name__ == "__main__":
    main()
