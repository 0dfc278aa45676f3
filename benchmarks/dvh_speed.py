"""Time every DVH of each real case beside dicompyler-core, both with their default settings.

dicompyler-core needs pydicom 2, so give the Python of an environment of its own:

    python -m venv peer && peer/bin/pip install dicompyler-core "pydicom<3" scikit-image
    python benchmarks/dvh_speed.py peer/bin/python
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

from reference_data import reference_data

Times = dict[str, list[float]]


def best_seconds(work: Callable[[], Any], repeats: int) -> list[float]:
    """The least wall time and the least processor time."""
    runs = []
    for _ in range(repeats):
        wall, processor = perf_counter(), process_time()
        work()
        runs.append((perf_counter() - wall, process_time() - processor))
    return [min(each) for each in zip(*runs, strict=True)]


def time_rtqa(case: Path) -> Times:
    from rtqa.analysis.dvh import compute_dvhs, warm
    from rtqa.dicom.doses import read_dose
    from rtqa.dicom.files import read_file
    from rtqa.dicom.structure_sets import read_structure_set

    def read() -> tuple[Any, Any]:
        drawn = read_structure_set(read_file(case / "structures.dcm"))
        return drawn.structures, read_dose(read_file(case / "dose.dcm")).volume

    warm()
    structures, dose = read()
    return {
        "with reading": best_seconds(lambda: compute_dvhs(*read()), 3),
        # Fresh copies, or each structure would remember its slabs.
        "in memory": best_seconds(lambda: compute_dvhs(map(replace, structures), dose), 3),
    }


def time_peer(case: Path) -> Times:
    import pydicom
    from dicompylercore import dvhcalc

    def read() -> list[Any]:
        files = [pydicom.dcmread(case / f"{n}.dcm", force=True) for n in ("structures", "dose")]
        for file in files:
            file.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian)
        return files

    def compute(structures: Any, dose: Any) -> None:
        for region in structures.StructureSetROISequence:
            dvhcalc.get_dvh(structures, dose, region.ROINumber)

    parsed = read()
    compute(*parsed)  # pydicom parses values on first use, which is part of reading
    return {
        "with reading": best_seconds(lambda: compute(*read()), 3),
        "in memory": best_seconds(lambda: compute(*parsed), 3),
    }


def main(peer_python: str) -> None:
    print(f"{'Wall (processor) seconds':38}{'rtqa':>17}{'dicompyler-core':>17}{'ratio':>15}")
    for case in sorted((reference_data() / "cases").iterdir()):
        command = [peer_python, __file__, "--peer", str(case)]
        peer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        for way, (wall, processor) in time_rtqa(case).items():
            peer_wall, peer_processor = peer[way]
            print(
                f"{case.name:24}{way:14}{wall:9.3f} ({processor:.3f}){peer_wall:9.3f} "
                f"({peer_processor:.3f}){peer_wall / wall:8.1f} ({peer_processor / processor:.1f})"
            )
    print(f"Load: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--peer", folder]:
            print(json.dumps(time_peer(Path(folder))))
        case [python]:
            main(python)
        case _:
            raise SystemExit(__doc__)
