import pytest

from tests.optimisation.cases import quick_optimiser, synthetic_case  # noqa: F401
from tests.patients.cases import case, import_files  # noqa: F401


@pytest.fixture(autouse=True)
def empty_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
