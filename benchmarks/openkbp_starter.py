"""Train the head-and-neck starter on OpenKBP's `train` folder. It resumes if it was stopped.

    python -m benchmarks.openkbp_starter --checkpoint FILE [--out FOLDER] [--validate]

Every tenth patient is held out to tune by. `--validate` also scores the `validation` folder for
the model's card: use it once, when nothing more will be tuned.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))

from openkbp import print_rows, run
from openkbp_plans import TREATMENT, OpenKbpFile
from reference_data import reference_data
from training_progress import show

from rtqa.networks.dose.basis import Sizes
from rtqa.networks.dose.fitting import Training, default_schedule, train_default
from rtqa.networks.dose.lessons import Lesson
from rtqa.networks.dose.model import HEAD_AND_NECK
from rtqa.networks.dose.scope import TASK_PREFIX
from rtqa.networks.weights import choose_device
from rtqa.store.folders import STARTERS

STEPS = 5500
TRAINED_ON = (
    "{count} real head-and-neck patients of the OpenKBP challenge (Babier et al., MIT licence), "
    "planned with nine-field IMRT to 70, 63 and 56 Gy. These are not your clinic's plans."
)


def split() -> tuple[list[Path], list[Path]]:
    """To learn from, and to tune by."""
    paths = sorted((reference_data() / "openkbp" / "train").glob("*.npz"))
    return [path for path in paths if path not in paths[::10]], paths[::10]


def lesson_of(path: Path) -> Lesson:
    return Lesson.of(OpenKbpFile.read(path).planned(), TREATMENT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--checkpoint", type=Path, metavar="FILE")
    parser.add_argument("--out", type=Path, metavar="FOLDER", default=STARTERS / HEAD_AND_NECK)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--validate", action="store_true")
    parser.add_argument("--device", default="auto")
    given = parser.parse_args()
    learnt, tuning = split()
    training = Training(
        site=HEAD_AND_NECK.removeprefix(TASK_PREFIX),
        trained_on=TRAINED_ON.format(count=len(learnt)),
        treatment=TREATMENT,
        schedule=default_schedule(given.steps),
        device=choose_device(given.device),
        held_out=[OpenKbpFile.read(path).planned() for path in tuning],
        progress=show,
        checkpoint=given.checkpoint,
    )
    model = train_default([lesson_of(path) for path in learnt], training, Sizes())
    rows = [row | {"Patients": "Held out of train, and tuned by"} for row in model.card.accuracy]
    if given.validate:
        paths = sorted((reference_data() / "openkbp" / "validation").glob("*.npz"))
        found = run(paths, model, dicom=True)
        rows += [row | {"Patients": f"Validation: {row['Patients']}"} for row in found]
    card = replace(model.card, starter=True, accuracy=rows)
    replace(model, card=card).to_folder().save(given.out)
    print_rows(rows)


if __name__ == "__main__":
    main()
