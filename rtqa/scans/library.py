"""Sets of scans from many machines, and the bundle in which clinics exchange them."""

from collections.abc import Sequence
from dataclasses import dataclass

from rtqa.scans.scan import Scan


@dataclass(frozen=True, kw_only=True, eq=False)
class ScanSet:
    """One machine's scans from one commissioning or annual QA."""

    machine: str
    institution: str = ""
    linac_model: str = ""
    name: str = ""
    scans: Sequence[Scan]

    @property
    def machine_key(self) -> str:
        """Tells apart machines of the same name at different institutions."""
        return f"{self.machine} ({self.institution})" if self.institution else self.machine
