import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.site_fixtures"]


@pytest.fixture(scope="session")
def reference_data():
    """The folder of public scans, cases and plans, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("RTQA_REFERENCE_DATA", default))
    if not folder.is_dir():
        pytest.skip("the public reference data is absent; set RTQA_REFERENCE_DATA")
    return folder


@pytest.fixture(scope="session")
def real_scans(reference_data):
    return reference_data / "scans"
