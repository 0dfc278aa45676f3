import os
from pathlib import Path

import pytest

pytest_plugins = ["tests.site_fixtures"]


@pytest.fixture(scope="session")
def real_scans():
    """The folder of public tank scans, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("RTQA_REFERENCE_DATA", default)) / "scans"
    if not folder.is_dir():
        pytest.skip("the public reference scans are absent; set RTQA_REFERENCE_DATA")
    return folder
