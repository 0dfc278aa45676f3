"""Synthetic scans of an imaginary linac: three years of healthy data, then a day of mistakes."""

from dataclasses import replace
from datetime import date

import numpy as np

from rtqa.scans.formats import write_csv
from rtqa.scans.model import ScanModel
from rtqa.scans.prediction.beam import OwnScans
from rtqa.scans.prediction.setups import AXES, Setup
from rtqa.scans.scan import SYNTHETIC_NOTE, Energy, Scan

SIDES_MM = (50.0, 100.0, 200.0, 300.0)
_NOISE = 0.001


def synthetic_scan(setup: Setup, *, seed: int = 0, harder_pct: float = 0.0) -> Scan:
    """The starter model's typical beam with noise; `harder_pct` raises PDD20/10 by that much."""
    beam = OwnScans([], ScanModel.starter().population).expect(setup)
    if setup.kind == "pdd":
        position_mm = np.arange(0.0, 301.0)
        dose = beam.dose_pct(position_mm) * np.exp(harder_pct / 100 * position_mm / 100)
    else:
        reach_mm = round(beam.edges.half_width_mm) + 40
        position_mm = np.arange(-reach_mm, reach_mm + 1.0)
        dose = beam.dose_pct(position_mm)
    dose *= 1 + _NOISE * np.random.default_rng(seed).standard_normal(dose.size)
    return setup.scan(position_mm, 100 * dose / dose.max(), source="tank", notes=[SYNTHETIC_NOTE])


def synthetic_set(energy: Energy, *, seed: int = 0, harder_pct: float = 0.0) -> list[Scan]:
    """For each of SIDES_MM, a depth dose and a crossline and an inline profile at 100 mm."""
    setups = [
        Setup(energy=energy, axis=axis, field_mm=(mm, mm), depth_mm=100.0 * (axis != "depth"))
        for mm in SIDES_MM
        for axis in AXES
    ]
    return [
        synthetic_scan(setup, seed=1000 * seed + index, harder_pct=harder_pct)
        for index, setup in enumerate(setups)
    ]


def demo_files(this_year: int) -> list[tuple[str, bytes]]:
    """One file a year, oldest first. The first is fit for a baseline; the last has four faults."""
    files = []
    for index, year in enumerate(range(this_year - 4, this_year)):
        scans = synthetic_set(Energy(6), seed=index, harder_pct=0.1 * index)
        if year == this_year - 1:
            scans = _with_faults(scans)
        dated = [replace(scan, measured_on=date(year, 11, 15)) for scan in scans]
        files.append((f"synthetic-6mv-{year}.csv", write_csv(dated)))
    return files


def _with_faults(scans: list[Scan]) -> list[Scan]:
    by_label = {scan.label: scan for scan in scans}
    too_deep, tilted, off_centre, too_near = (
        by_label[label]
        for label in (
            "Depth dose 10×10 cm",
            "Crossline 20×20 cm at 100 mm",
            "Inline 5×5 cm at 100 mm",
            "Inline 30×30 cm at 100 mm",
        )
    )
    at_ssd_900 = synthetic_scan(replace(Setup.of(too_near), ssd_mm=900))
    faulty = {
        too_deep: replace(too_deep, position_mm=too_deep.position_mm + 2),
        tilted: replace(tilted, dose=tilted.dose * (1 + tilted.position_mm / 11000)),
        off_centre: replace(off_centre, position_mm=off_centre.position_mm + 2.5),
        too_near: replace(at_ssd_900, ssd_mm=too_near.ssd_mm),
    }
    return [faulty.get(scan, scan) for scan in scans]
