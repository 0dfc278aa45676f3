"""From upload to a report on screen, with a real `rtqa serve` and Chromium.

Run `python benchmarks/scan_upload.py` on Linux. Times are those spent waiting for the machine:
from the upload button to the preview, plus from the confirm button to the report. The scans are
synthetic, sampled every millimetre, ten to a w2CAD file, and new for every run. CPU is the
site's share of a run; Most is the peak memory of its largest process, and All that of them all.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import count, cycle, islice, product
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from examples.check_scans import Site, check
from rtqa.scans.demo import synthetic_scan
from rtqa.scans.formats import write_w2cad
from rtqa.scans.prediction.setups import Setup
from rtqa.scans.scan import Energy
from tests.live_site import LiveSite

SIDES_MM = (30, 40, 50, 60, 80, 100, 150, 200, 300, 400)
CURVES = [("depth", 0), *product(("crossline", "inline"), (15, 50, 100, 200)), ("crossline", 300)]
SEEDS = count()


def new_files(folder: Path, scans: int) -> list[Path]:
    files = []
    for side_mm in islice(cycle(SIDES_MM), scans // len(CURVES)):
        setups = [
            Setup(energy=Energy(6), axis=axis, field_mm=(side_mm, side_mm), depth_mm=depth_mm)
            for axis, depth_mm in CURVES
        ]
        files.append(folder / f"6mv-{next(SEEDS)}.asc")
        files[-1].write_bytes(write_w2cad([synthetic_scan(s, seed=next(SEEDS)) for s in setups]))
    return files


def in_browser(page: Page, machine: int, files: list[Path]) -> tuple[float, float]:
    page.goto(f"/beamdata/upload/?machine={machine}")
    page.get_by_label("Scan files").set_input_files(files)
    to_preview = _wait_s(page, "Upload and preview", r"/confirm/$")
    page.locator(".chart").first.scroll_into_view_if_needed()
    page.wait_for_selector(".chart .legend")  # the user looks at the curves
    return to_preview, _wait_s(page, "Confirm and check", r"/reports/\d+/$")


def _wait_s(page: Page, button: str, address: str) -> float:
    pressed = page.get_by_role("button", name=button).element_handle()
    started = time.perf_counter()
    pressed.evaluate("button => button.click()")
    page.wait_for_url(re.compile(address), wait_until="domcontentloaded")
    page.evaluate("new Promise(painted => requestAnimationFrame(() => setTimeout(painted)))")
    return time.perf_counter() - started


def through_api(api: Site, machine: int, files: list[Path]) -> float:
    started = time.perf_counter()
    check(api, machine, files, {"energy_mv": 6, "fff": False}, use_names=False)
    return time.perf_counter() - started


class Memory(threading.Thread):
    """Samples the site's processes. Their sum counts shared pages once (PSS)."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.pid, self.busiest_mb, self.together_mb = pid, 0.0, 0.0

    def run(self) -> None:
        while True:
            with suppress(OSError):  # a process may end while it is being read
                family = _family(self.pid)
                self.busiest_mb = max(self.busiest_mb, *(_mb(p, "status", "VmHWM") for p in family))
                together_mb = sum(_mb(pid, "smaps_rollup", "Pss") for pid in family)
                self.together_mb = max(self.together_mb, together_mb)
            time.sleep(0.25)


def _family(pid: int) -> list[int]:
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for each in lists for child in each.read_text().split()]
    return [pid, *(member for child in children for member in _family(child))]


def _cpu_s(pid: int) -> float:
    """The site's processor time so far, which other work on the computer barely changes."""
    stats = (Path(f"/proc/{each}/stat").read_text().rpartition(")")[2] for each in _family(pid))
    return sum(sum(map(int, each.split()[11:13])) for each in stats) / os.sysconf("SC_CLK_TCK")


def _mb(pid: int, file: str, name: str) -> float:
    found = re.search(rf"^{name}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)
    return int(found[1]) / 1024 if found else 0.0


def measure(page: Page, site: LiveSite, folder: Path, sizes: list[int], repeats: int) -> None:
    api, memory = Site(site.url, site.token()), Memory(site.process.pid)
    machine = api.post("machines/", {"name": "Benchmark"})["id"]
    page.goto("/accounts/login/")
    page.get_by_label("Username").fill(site.username)
    page.get_by_label("Password").fill(site.password)
    page.get_by_role("button", name="Log in").click()
    memory.start()
    first_s = sum(in_browser(page, machine, new_files(folder, sizes[0])))
    print(f"First upload after the site starts, {sizes[0]} scans: {first_s:.2f} s")
    print(f"Medians of {repeats} runs, on {os.cpu_count()} cores:")
    print("Scans  Preview (s)  Report (s)  Total (s)  CPU (s)  API (s)  Most (MB)  All (MB)  Load")
    for scans in sizes:
        before_s = _cpu_s(site.process.pid)
        runs = [in_browser(page, machine, new_files(folder, scans)) for _ in range(repeats)]
        cpu_s = (_cpu_s(site.process.pid) - before_s) / repeats
        page.goto("about:blank")
        api_s = median(through_api(api, machine, new_files(folder, scans)) for _ in range(repeats))
        preview_s, report_s = map(median, zip(*runs, strict=True))
        print(
            f"{scans:5}  {preview_s:11.2f}  {report_s:10.2f}  {median(map(sum, runs)):9.2f}  "
            f"{cpu_s:7.2f}  {api_s:7.2f}  {memory.busiest_mb:9.0f}  {memory.together_mb:8.0f}  "
            f"{os.getloadavg()[0]:4.1f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scans", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        LiveSite(Path(folder) / "site") as site,
        sync_playwright() as playwright,
    ):
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page(base_url=site.url, viewport={"width": 1320, "height": 900})
        page.set_default_timeout(300_000)
        measure(page, site, Path(folder), given.scans, given.repeats)
        browser.close()


if __name__ == "__main__":
    main()
