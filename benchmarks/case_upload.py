"""From upload to stored DVHs, through the API of a real `rtqa serve`.

Run `python benchmarks/case_upload.py` on Linux. The case is synthetic and new for every run: 512 ×
512 slices with noise, 200 points to a contour, and a 2.5 mm dose. Sent is until the site has the
files; Stored, until they are checked and grouped; Analysed, until the CT is assembled and every
DVH is stored. CPU is the site's share of a run; Most is the peak memory of its largest process so
far, and All that of them all.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.scan_upload import Memory, _cpu_s
from examples.import_case import Api
from rtqa.dicom.demo import synthetic_case
from tests.live_site import LiveSite

WAYS = ("files", "zip", "pseudonymised")


def new_files(folder: Path, way: str, slices: int, structures: int) -> list[Path]:
    case = synthetic_case(
        slices=slices,
        pixels=512,
        extra_structures=structures - 5,
        contour_points=200,
        dose_spacing_mm=2.5,
        noise_hu=10,
    )
    files = {"case.zip": case.zipped()} if way == "zip" else dict(case.files())
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return [folder / name for name in files]


def timed(api: Api, pid: int, files: list[Path], *, pseudonymise: bool) -> list[float]:
    before_s, marks = _cpu_s(pid), [time.perf_counter()]
    upload = api.upload(files, pseudonymise=pseudonymise)
    marks.append(time.perf_counter())
    [case_id] = api.wait(upload["job"]["id"])["result"]["cases"]
    marks.append(time.perf_counter())
    api.wait(api.call(f"cases/{case_id}/")["job"])
    marks.append(time.perf_counter())
    cpu_s, case = _cpu_s(pid) - before_s, api.call(f"cases/{case_id}/")
    assert case["analysed"]
    assert not case["lacking"] + case["problems"]
    api.fetch(f"cases/{case_id}/", "DELETE")
    return [*(mark - marks[0] for mark in marks[1:]), cpu_s]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slices", type=int, default=300)
    parser.add_argument("--structures", type=int, default=40)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, LiveSite(Path(folder) / "site") as site:
        pid = site.process.pid
        api, memory = Api(site.url, site.token()), Memory(pid)
        warm_up = new_files(Path(folder), "files", slices=4, structures=5)
        timed(api, pid, warm_up, pseudonymise=False)  # waits for the worker to finish starting
        memory.start()
        print(f"Medians of {given.repeats} runs, on {os.cpu_count()} cores:")
        print(
            "Way            Sent (s)  Stored (s)  Analysed (s)  CPU (s)  Most (MB)  All (MB)  Load"
        )
        for way in given.ways:
            runs = []
            for _ in range(given.repeats):
                files = new_files(Path(folder), way, given.slices, given.structures)
                runs.append(timed(api, pid, files, pseudonymise=way == "pseudonymised"))
            sent_s, stored_s, analysed_s, cpu_s = map(median, zip(*runs, strict=True))
            print(
                f"{way:13}  {sent_s:8.2f}  {stored_s:10.2f}  {analysed_s:12.2f}  {cpu_s:7.2f}  "
                f"{memory.busiest_mb:9.0f}  {memory.together_mb:8.0f}  {os.getloadavg()[0]:4.1f}"
            )


if __name__ == "__main__":
    main()
