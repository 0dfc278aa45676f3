from functools import cache

import pytest

from rtqa.dicom.files import read_file
from rtqa.dicom.plans import read_plan


@pytest.fixture(scope="session")
def plan_path(reference_data):
    def path(name):
        case = reference_data / "cases" / name
        return case / "plan.dcm" if case.is_dir() else reference_data / "plans" / f"{name}.dcm"

    return path


@pytest.fixture(scope="session")
def real_plan(plan_path):
    return cache(lambda name: read_plan(read_file(plan_path(name))))
