"""A cohort's working files: each patient's arrays, and what unfinished studies resume from."""

import shutil
from functools import partial
from pathlib import Path

from django.core.files.storage import default_storage
from django.db import transaction

from apps.dosetraining.models import Cohort


def cohort_folder(cohort: Cohort) -> Path:
    return Path(default_storage.path(f"dose-training/{cohort.token}"))


def case_folder(cohort: Cohort, case_id: int) -> Path:
    return cohort_folder(cohort) / f"case-{case_id}"


def study_folder(cohort: Cohort, study_id: int) -> Path:
    return cohort_folder(cohort) / f"study-{study_id}"


def seed_file(cohort: Cohort, seed: int) -> Path:
    return cohort_folder(cohort) / f"seed-{seed}.npz"


def planned_seeds(cohort: Cohort) -> list[int]:
    return [seed for seed in cohort.seeds if seed_file(cohort, seed).exists()]


def delete_on_commit(folder: Path) -> None:
    transaction.on_commit(partial(shutil.rmtree, folder, ignore_errors=True))
