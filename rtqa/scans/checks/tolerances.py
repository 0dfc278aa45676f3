"""The limits a physicist can edit."""

from dataclasses import dataclass, field, fields
from math import isfinite
from typing import Any

from rtqa.errors import InputError
from rtqa.scans.scan import Energy

# PDD10 of healthy 10×10 cm beams at SSD 100 cm, from public scans.
NOMINAL_PDD10_PCT = {
    "6 MV": 66.7,
    "10 MV": 73.3,
    "15 MV": 76.2,
    "18 MV": 79.5,
    "6 FFF": 63.4,
    "10 FFF": 71.0,
}


def _limit(default: float, group: str, label: str) -> Any:
    return field(default=default, metadata={"group": group, "label": label})


_RAW, _QUALITY = "Absolute limits", "Scan quality"
_MODEL, _REFERENCE = "Against the prediction", "Against a baseline or matched machine"
_PLANNING = "Against planning-system curves"


@dataclass(frozen=True, kw_only=True)
class ScanTolerances:
    """Each number's `group` and `label` are in its field's metadata, for forms and reports."""

    centre_warn_mm: float = _limit(2.0, _RAW, "Centre: warn past (mm)")
    centre_fail_mm: float = _limit(3.0, _RAW, "Centre: fail past (mm)")
    width_warn_mm: float = _limit(3.0, _RAW, "Width at the isocentre: warn past (mm)")
    width_fail_mm: float = _limit(5.0, _RAW, "Width at the isocentre: fail past (mm)")
    symmetry_warn_pct: float = _limit(2.0, _RAW, "Symmetry: warn past (%)")
    symmetry_fail_pct: float = _limit(3.0, _RAW, "Symmetry: fail past (%)")
    flatness_warn_pct: float = _limit(3.0, _RAW, "Flatness at 10 cm depth: warn past (%)")
    flatness_fail_pct: float = _limit(4.0, _RAW, "Flatness at 10 cm depth: fail past (%)")
    pdd10_warn_pct: float = _limit(2.0, _RAW, "PDD10 from nominal: warn past (points)")
    pdd10_fail_pct: float = _limit(3.0, _RAW, "PDD10 from nominal: fail past (points)")
    noise_warn_pct: float = _limit(0.6, _QUALITY, "Noise: warn past (%)")
    noise_fail_pct: float = _limit(1.5, _QUALITY, "Noise: fail past (%)")
    spike_pct: float = _limit(3.0, _QUALITY, "A spike stands out by (% of maximum)")
    least_depth_mm: float = _limit(200.0, _QUALITY, "A depth dose must reach (mm)")
    calibrated_warn: float = _limit(1.0, _MODEL, "Warn past this multiple of the calibrated limit")
    calibrated_fail: float = _limit(2.0, _MODEL, "Fail past this multiple of the calibrated limit")
    reference_pct: float = _limit(1.0, _REFERENCE, "Central 80% and beyond dmax (%)")
    reference_mm: float = _limit(1.0, _REFERENCE, "Penumbra and build-up (mm)")
    reference_tail_pct: float = _limit(2.0, _REFERENCE, "Tails (% of the axis dose)")
    reference_fail: float = _limit(2.0, _REFERENCE, "Fail past this multiple of those")
    planning_pct: float = _limit(2.0, _PLANNING, "Central 80% and beyond dmax (%)")
    planning_mm: float = _limit(2.0, _PLANNING, "Penumbra and build-up (mm)")
    planning_tail_pct: float = _limit(3.0, _PLANNING, "Tails (% of the axis dose)")
    planning_fail: float = _limit(1.5, _PLANNING, "Fail past this multiple of those")
    nominal_pdd10_pct: dict[str, float] = field(default_factory=NOMINAL_PDD10_PCT.copy)

    @classmethod
    def from_dict(cls, changed: object) -> "ScanTolerances":
        """The defaults, with the given limits changed."""
        if not isinstance(changed, dict):
            raise InputError("Tolerances are an object of names and numbers.")
        if unknown := changed.keys() - {each.name for each in fields(cls)}:
            raise InputError(f"There is no tolerance named {', '.join(sorted(unknown))}.")
        nominal = changed.get("nominal_pdd10_pct", {})
        if not isinstance(nominal, dict):
            raise InputError('nominal_pdd10_pct is an object such as {"6 MV": 67.5}.')
        nominal = {str(Energy.parse(energy)): pct for energy, pct in nominal.items()}
        limits: dict[str, Any] = changed | {"nominal_pdd10_pct": NOMINAL_PDD10_PCT | nominal}
        return cls(**limits)

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if not each.metadata:
                continue
            name = f"{each.metadata['group']}, '{each.metadata['label']}'"
            if not isinstance(value, int | float) or not isfinite(value) or value <= 0:
                raise InputError(f"{name} must be a number above 0.")
            if "_fail" in each.name:
                warn = getattr(self, each.name.replace("_fail", "_warn"), 1.0)
                if value < warn:
                    raise InputError(f"{name} must be at least the warning level, {warn:g}.")
        for energy, pct in self.nominal_pdd10_pct.items():
            if not isinstance(pct, int | float) or not 30 <= pct <= 100:
                raise InputError(f"The nominal PDD10 of {energy} must be from 30 to 100%.")
