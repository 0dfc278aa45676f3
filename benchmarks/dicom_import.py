"""Time and memory to import a synthetic case, beside plain pydicom and plastimatch.

    python benchmarks/dicom_import.py [--slices 300] [--structures 40] [--points 200] [--runs 3]

Each reader runs in a process of its own, on files in the page cache. Python's start and imports
are not timed, nor is starting Numba except in the cold process, since workers are warmed.
plastimatch is timed whole, and reads the CT and structures only.
"""

import argparse
import io
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter, process_time

import numpy as np
import pydicom

from rtqa.dicom.cases import LoadedCase, group, read_case
from rtqa.dicom.contour_data import warm
from rtqa.dicom.pseudonyms import Pseudonyms
from rtqa.dicom.uploads import DicomFile, read_uploads


def assembled(case: LoadedCase) -> object:
    return case.ct, case.structure_set, case.plan, case.dose


def uploaded(zipped: Path, pseudonyms: Pseudonyms | None = None) -> object:
    """As the site does: check every file as it arrives, then group and assemble."""
    with zipped.open("rb") as file:
        read = read_uploads([(zipped.name, file)], pseudonyms=pseudonyms)
        datasets = {each.header: each.dataset for each in read if isinstance(each, DicomFile)}
    return assembled(LoadedCase(group(datasets).cases[0], datasets.__getitem__))


def plain_pydicom(folder: Path) -> object:
    """The usual script, with no checks."""
    datasets = [pydicom.dcmread(io.BytesIO(path.read_bytes())) for path in folder.iterdir()]
    by_modality = {dataset.Modality: dataset for dataset in datasets}
    slices = sorted(
        (dataset for dataset in datasets if dataset.Modality == "CT"),
        key=lambda image: image.ImagePositionPatient[2],
    )
    ct = np.stack([image.pixel_array for image in slices]).astype(np.float32)
    ct *= float(slices[0].RescaleSlope)
    ct += float(slices[0].RescaleIntercept)
    contours = [
        np.array(contour.ContourData, float).reshape(-1, 3)
        for drawing in by_modality["RTSTRUCT"].ROIContourSequence
        for contour in drawing.get("ContourSequence", ())
    ]
    dose = by_modality["RTDOSE"]
    return ct, contours, dose.pixel_array * float(dose.DoseGridScaling)


READERS: dict[str, Callable[[Path], object]] = {
    "rtqa, folder, cold process": lambda work: assembled(read_case(work / "case")),
    "rtqa, folder": lambda work: assembled(read_case(work / "case")),
    "rtqa, zip upload": lambda work: uploaded(work / "case.zip"),
    "rtqa, zip upload, pseudonymised": lambda work: uploaded(
        work / "case.zip", Pseudonyms(bytes(32))
    ),
    "plain pydicom, folder": lambda work: plain_pydicom(work / "case"),
}


def write_case(work: Path, slices: int, structures: int, points: int) -> None:
    from rtqa.dicom.demo import synthetic_case

    case = synthetic_case(
        slices=slices,
        pixels=512,
        extra_structures=structures - 5,
        contour_points=points,
        dose_spacing_mm=2.0,
        noise_hu=10,
    )
    (work / "case").mkdir()
    for name, content in case.files():
        (work / "case" / name).write_bytes(content)
    (work / "case.zip").write_bytes(case.zipped())
    drawings = case.structure_set.ROIContourSequence
    contours = sum(len(drawing.ContourSequence) for drawing in drawings)
    print(f"{slices} slices, {structures} structures, {contours:,} contours of {points} points")


def measured(command: list[str]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MB. A reader in Python prints its own two times."""
    started = perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    whole = perf_counter() - started, usage.ru_utime + usage.ru_stime
    wall_s, cpu_s = json.loads(printed) if command[0] == sys.executable else whole
    return wall_s, cpu_s, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option, default in {"slices": 300, "structures": 40, "points": 200, "runs": 3}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        step, work = options.step[0], Path(options.step[1])
        if step == "write":
            return write_case(work, options.slices, options.structures, options.points)
        if "cold" not in step:
            warm()
        wall_s, cpu_s = perf_counter(), process_time()
        READERS[step](work)
        return print(json.dumps([perf_counter() - wall_s, process_time() - cpu_s]))
    with tempfile.TemporaryDirectory() as folder:
        this = [sys.executable, *sys.argv, "--step"]
        subprocess.run([*this, "write", folder], check=True)
        commands = {name: [*this, name, folder] for name in READERS}
        if shutil.which("plastimatch"):
            commands["plastimatch, folder"] = [
                *("plastimatch", "convert", "--input", f"{folder}/case"),
                *("--output-cxt", f"{folder}/structures.cxt"),
            ]
        print(f"Best of {options.runs}; load {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
        print(f"{'':34}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}")
        for name, command in commands.items():
            wall_s, cpu_s, peak_mb = np.min([measured(command) for _ in range(options.runs)], 0)
            print(f"{name:34}{wall_s:8.2f}{cpu_s:8.2f}{peak_mb:9.0f}")


if __name__ == "__main__":
    main()
