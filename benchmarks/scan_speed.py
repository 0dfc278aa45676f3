"""How fast scans are analysed: parameters beside pylinac's, then checks and predictions.

It needs the public tank scans and `pip install pylinac`.
"""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from public_scans import public_sets
from pylinac.core.profile import FWXMProfile
from pylinac.metrics import profile as metrics
from reference_data import reference_data
from scan_reading import best_ms

from rtqa.scans.checks.run import check_scans
from rtqa.scans.curves import process
from rtqa.scans.parameters import parameters
from rtqa.scans.predict import predict_scans
from rtqa.scans.scan import Energy, Scan


def pylinac_width_mm(scan: Scan) -> float:
    profile = FWXMProfile(scan.dose, x_values=scan.position_mm)
    profile.compute(
        metrics=[metrics.FlatnessDifferenceMetric(), metrics.SymmetryPointDifferenceMetric()]
    )
    return profile.field_width_px


def beside_pylinac(scans: list[Scan]) -> None:
    profiles = [scan for scan in scans if scan.kind == "profile" and scan.field_mm[0] >= 50]
    apart_mm = [parameters(process(s))["width_mm"] - pylinac_width_mm(s) for s in profiles]
    ours_ms, theirs_ms = best_ms(
        lambda: [parameters(process(scan)) for scan in profiles],
        lambda: [pylinac_width_mm(scan) for scan in profiles],
    )
    print(
        f"{len(profiles)} profiles. rtqa finds every parameter; pylinac width, flatness, symmetry."
    )
    print(f"  rtqa {ours_ms:.0f} ms, pylinac {theirs_ms:.0f} ms: {theirs_ms / ours_ms:.1f} times")
    print(f"  widths differ by {np.abs(apart_mm).mean():.2f} mm on average: pylinac")
    print("  takes the level halfway from tail to peak, rtqa half the dose on the axis")


def as_new(scans: list[Scan], copy: int) -> list[Scan]:
    """The same scans with other points, so that nothing recognises them."""
    return [replace(s, dose=s.dose * (1 + 1e-6 * copy * s.position_mm)) for s in scans]


def through_the_library(scans: list[Scan]) -> None:
    for copies in (1, 10):
        many = [scan for copy in range(copies) for scan in as_new(scans, copy + 1)]
        (ms,) = best_ms(lambda many=many: check_scans(many), repeats=3)
        print(f"check_scans, {len(many)} scans: {ms:.0f} ms")
    inputs = [s for s in scans if s.field_mm == (100, 100) and s.energy == Energy(6)][:9]
    fields_mm = [(mm, mm) for mm in range(30, 401, 10)]
    count = len(predict_scans(inputs, fields_mm=fields_mm).curves)
    (ms,) = best_ms(lambda: predict_scans(inputs, fields_mm=fields_mm), repeats=3)
    print(f"predict_scans, {count} curves from {len(inputs)} scans: {ms:.0f} ms")


def through_the_command() -> None:
    files = sorted((reference_data() / "scans" / "synergy").glob("6mv-*"))
    for verb in (["show"], ["check"], ["predict", "--field-mm", "250"]):
        command = [Path(sys.executable).with_name("rtqa"), "scans", *verb, *files, "--energy", "6"]
        (ms,) = best_ms(
            lambda command=command: subprocess.run(command, capture_output=True, check=True),
            repeats=3,
        )
        print(f"rtqa scans {verb[0]}, {len(files)} files: {ms:.0f} ms from start to exit")


if __name__ == "__main__":
    elektas = [
        s for each in public_sets() if each.machine in ("synergy", "platform") for s in each.scans
    ]
    beside_pylinac(elektas)
    through_the_library(elektas[:100])
    through_the_command()
