import pytest

from rtqa.scans.demo import synthetic_set
from rtqa.scans.scan import Energy


@pytest.fixture(scope="session")
def healthy():
    """Synthetic 6 MV scans of four fields, by label."""
    return {scan.label: scan for scan in synthetic_set(Energy(6))}
