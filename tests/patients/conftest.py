import pytest

from apps.patients.services.protocols import protocol_save
from tests.patients.cases import case, import_files, real_case_files  # noqa: F401
from tests.patients.samples import GOALS


@pytest.fixture(autouse=True)
def empty_storage(settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"


@pytest.fixture
def protocol(physicist):
    return protocol_save(user=physicist, name="Phantom", goals=GOALS, fractions=20)
