"""How fast scan files are read: beside PyMedPhys, by format, and at ten times the size.

Run `python benchmarks/scan_reading.py`. It needs the public tank scans and PyMedPhys.
"""

import sys
import time
import tracemalloc
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

from pymedphys._experimental.fileformats.mephysto.api import load_mephysto
from reference_data import reference_data

from rtqa.scans.formats import ScanFile, read_files, read_paths

REPEATS = 15
REQUIRED_SPEED_UP = 2.0


def best_ms(*jobs: Callable[[], object], repeats: int = REPEATS) -> list[float]:
    """Each job's fastest run. They take turns, so that a busy computer slows them alike."""
    times_ms: list[list[float]] = [[] for _ in jobs]
    for _ in range(repeats):
        for job, times in zip(jobs, times_ms, strict=True):
            start = time.perf_counter()
            job()
            times.append(1000 * (time.perf_counter() - start))
    return [min(times) for times in times_ms]


def peak_mb(job: Callable[[], object]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def beside_pymedphys(folder: Path) -> float:
    # PyMedPhys cannot read the array file, whose rows end in a detector's number.
    paths = [path for path in sorted(folder.glob("ptw/*.mcc")) if path.stem != "starcheck"]
    scans = sum(len(file.scans) for file in read_paths(paths))
    assert scans == sum(len(load_mephysto(path)[0]) for path in paths)
    ours_ms, theirs_ms = best_ms(
        lambda: read_paths(paths), lambda: [load_mephysto(path) for path in paths]
    )
    print(f"{len(paths)} mcc files, {scans} scans, read from disk")
    print(f"  rtqa {ours_ms:.1f} ms, PyMedPhys {theirs_ms:.1f} ms: {theirs_ms / ours_ms:.1f} times")
    return theirs_ms / ours_ms


def batch_of(files: list[ScanFile], wanted: int) -> tuple[list[tuple[str, bytes]], int]:
    batch, scans = [], 0
    for file in cycle(files):
        if scans >= wanted:
            break
        batch.append((file.name, file.content))
        scans += len(file.scans)
    return batch, scans


def scaling(format_name: str, files: list[ScanFile]) -> None:
    batch, scans = batch_of(files, 100)
    jobs = [lambda: read_files(batch), lambda: read_files(10 * batch)]
    (one_ms, ten_ms), (one_mb, ten_mb) = best_ms(*jobs), map(peak_mb, jobs)
    print(
        f"{format_name:<20}{100 * one_ms / scans:>14.0f}{ten_ms / one_ms:>14.1f}"
        f"{ten_mb / one_mb:>16.1f}"
    )


def main(folder: Path) -> int:
    speed_up = beside_pymedphys(folder)
    print(f"\n{'':<20}{'ms/100 scans':>14}{'time at 10x':>14}{'memory at 10x':>16}")
    files = [file for file in read_paths([folder]) if file.scans]
    for format_name in ("w2CAD", "RFA300", "IBA CSV", "PTW mcc", "Plain CSV"):
        scaling(format_name, [file for file in files if file.format == format_name])
    return 0 if speed_up >= REQUIRED_SPEED_UP else 1


if __name__ == "__main__":
    sys.exit(main(reference_data() / "scans"))
