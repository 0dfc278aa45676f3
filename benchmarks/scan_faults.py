"""How often the checks find and name a planted fault, and how often they flag a healthy scan.

Each machine is checked by a model fitted and calibrated on the other four. Wrong SSDs, fields and
energies are real scans under a wrong label, so no simulation of ours stands behind them.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from public_scans import for_fitting, public_sets
from rich import print
from rich.table import Table

from rtqa.scans.checks.results import Cause, ScanCheck
from rtqa.scans.checks.run import check_scans
from rtqa.scans.curves import magnification
from rtqa.scans.model import ScanModel
from rtqa.scans.prediction.samples import usable_samples
from rtqa.scans.scan import Energy, Scan
from rtqa.scans.training import left_out_models

PROFILES_PER_SET = 6  # in which a lone fault is planted; every depth dose gets one
SETTINGS = ("One scan of a set", "Every scan of a set", "A scan on its own")
Plant = Callable[[Scan, int], Scan | None]  # the second argument is the fault's sign


def wrong_ssd(scan: Scan, sign: int) -> Scan:
    return replace(scan, ssd_mm=scan.ssd_mm + 100 * sign)


def wrong_ssd_same_field(scan: Scan, sign: int) -> Scan | None:
    """By the inverse square alone, as when the field is set at the surface. No width changes."""
    if scan.kind != "pdd":
        return None
    distance_mm = scan.ssd_mm + scan.position_mm
    return replace(scan, dose=scan.dose * (distance_mm / (distance_mm + 100 * sign)) ** 2)


def wrong_field(scan: Scan, sign: int) -> Scan:
    fits = all(30 <= side + 20 * sign <= 400 for side in scan.field_mm)
    return replace(scan, field_mm=tuple(s + 20 * (sign if fits else -sign) for s in scan.field_mm))


def wrong_energy(scan: Scan, sign: int) -> Scan:
    return replace(scan, energy_mv={6: 10, 10: 6, 15: 10, 18: 15}[scan.energy_mv])


def depth_offset(scan: Scan, sign: int) -> Scan | None:
    return replace(scan, position_mm=scan.position_mm + 2 * sign) if scan.kind == "pdd" else None


def tilt(scan: Scan, sign: int) -> Scan | None:
    """2% from one edge of the field to the other."""
    if scan.kind == "pdd":
        return None
    width_mm = scan.field_mm[scan.axis == "inline"] * magnification(scan.ssd_mm, scan.depth_mm)
    return replace(scan, dose=scan.dose * (1 + 0.02 * sign * scan.position_mm / width_mm))


def off_centre(scan: Scan, sign: int) -> Scan | None:
    return None if scan.kind == "pdd" else replace(scan, position_mm=scan.position_mm + 3 * sign)


FAULTS: dict[str, tuple[Plant, Cause]] = {
    "SSD 10 cm off": (wrong_ssd, Cause.SSD),
    "Field 2 cm off": (wrong_field, Cause.FIELD_SIZE),
    "Next energy": (wrong_energy, Cause.ENERGY),
    "2 mm depth offset": (depth_offset, Cause.DEPTH_OFFSET),
    "2% tilt": (tilt, Cause.TILT),
    "3 mm off centre": (off_centre, Cause.OFF_CENTRE),
    "Also: SSD, inverse square only": (wrong_ssd_same_field, Cause.SSD),
}


def flagged(check: ScanCheck) -> bool:
    return check.verdict in ("warn", "fail")


def trials(
    scans: list[Scan], other_beam: Sequence[Scan], model: ScanModel, rng: np.random.Generator
) -> Iterator[tuple[str, str, ScanCheck]]:
    """(setting, fault or how the scan is healthy, result) for one set at one energy."""
    yield from ((SETTINGS[1], "Healthy", check) for check in check_scans(scans, model=model))
    yield from ((SETTINGS[2], "Healthy", check_scans([scan], model=model)[0]) for scan in scans)
    profiles = [index for index, scan in enumerate(scans) if scan.kind == "profile"]
    picked = [index for index, scan in enumerate(scans) if scan.kind == "pdd"]
    picked += rng.choice(profiles, min(PROFILES_PER_SET, len(profiles)), replace=False).tolist()
    for name, (plant, _) in FAULTS.items():
        for sign in (1, -1):
            planted = [plant(scan, sign) for scan in scans]
            checks = check_scans([p or s for p, s in zip(planted, scans, strict=True)], model=model)
            yield from ((SETTINGS[1], name, c) for c, p in zip(checks, planted, strict=True) if p)
        for index in picked:
            if (faulty := plant(scans[index], int(rng.choice([1, -1])))) is None:
                continue
            yield SETTINGS[2], name, check_scans([faulty], model=model)[0]
            if plant is wrong_energy:  # among its set, it has to be the other beam's real scan
                swapped = (replace(scan, energy_mv=scans[0].energy_mv) for scan in other_beam)
                faulty = next((s for s in swapped if s.setup_key == scans[index].setup_key), None)
            if faulty:
                checks = check_scans([*scans[:index], faulty, *scans[index + 1 :]], model=model)
                yield SETTINGS[0], name, checks.pop(index)
                yield from ((SETTINGS[0], "Healthy", check) for check in checks)


def measure() -> dict[tuple[str, str, str], list[tuple[str, ScanCheck]]]:
    sets, rng = public_sets(), np.random.default_rng(0)
    results = defaultdict(list)
    for machine, model in left_out_models(for_fitting(sets)).items():
        for each in (each for each in sets if each.machine == machine):
            beams = defaultdict(list)
            for sample in usable_samples(each.scans):
                beams[sample.setup.energy].append(sample.curve.scan)
            # Only these are known from another machine.
            for energy in (Energy(6), Energy(15)):
                if energy in beams:
                    other = beams.get(Energy(10), [])
                    for setting, name, check in trials(beams[energy], other, model, rng):
                        results[setting, name, check.curve.scan.kind].append((machine, check))
    return results


def share_pct(results: list[tuple[str, ScanCheck]], test: Callable[[ScanCheck], bool]) -> float:
    """The mean over machines, so that the one with most scans does not set the figure."""
    by_machine = defaultdict(list)
    for machine, check in results:
        by_machine[machine].append(test(check))
    return 100 * float(np.mean([np.mean(outcomes) for outcomes in by_machine.values()]))


def report(results: dict[tuple[str, str, str], list[tuple[str, ScanCheck]]]) -> None:
    for setting in SETTINGS:
        columns = ("Fault", "Scan", "Scans", "Flagged %", "Named %", "Named first %")
        table, faults = Table(*columns, title=setting), []
        for name, (_, cause) in [*FAULTS.items(), ("Healthy", (None, None))]:
            tests = [flagged]
            if cause:
                tests += [lambda c, x=cause: x in c.causes, lambda c, x=cause: c.causes[:1] == (x,)]
            both = results[setting, name, "pdd"] + results[setting, name, "profile"]
            for kind in ("pdd", "profile"):
                if found := results[setting, name, kind]:
                    shares = [f"{share_pct(found, test):.1f}" for test in tests]
                    table.add_row(name, kind, str(len(found)), *shares)
            if cause:
                faults.append([share_pct(both, test) for test in tests])
        table.add_row("Healthy", "all", str(len(both)), f"{share_pct(both, flagged):.1f}")
        table.add_row(
            "Mean of the six", "all", "", *(f"{v:.1f}" for v in np.mean(faults[:6], axis=0))
        )
        print(table)


if __name__ == "__main__":
    report(measure())
