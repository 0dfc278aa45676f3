"""From a key press to the next slice on screen, with a real `rtqa serve` and Chromium.

Run `python benchmarks/viewer_speed.py` on Linux. The case is synthetic: 300 noisy slices of
512 × 512 with 40 structures, all shown, under the dose wash and six isodoses. Chromium draws in
software, on the same cores as the site.

A time is the browser's own, from the key event's time stamp. Painted ends once the frame that
holds the new slice has been drawn and handed to the compositor; the display's own delay is not in
it. Uncached slices have never been fetched, and reading ahead is off. Cached ones are the same
slices again. Scrolling is a new stretch as a user meets it, with reading ahead on.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from rtqa.dicom.demo import synthetic_case
from tests.live_site import LiveSite, wait_for

PAUSE_MS = 80  # between slices, as when turning a wheel
INSTRUMENT = """async () => {
  const { viewerOf } = await import("/static/viewer/main.js");
  window.viewer = await viewerOf(document.querySelector("[data-dose-viewer]"));
  addEventListener("keydown", (event) => {
    const pane = event.target.closest(".pane");
    const before = pane.dataset.slice;
    window.painted = new Promise((done, fail) => {
      setTimeout(() => fail(new Error("The slice did not change.")), 10000);
      const watcher = new MutationObserver(() => {
        if (pane.dataset.slice === before) return;
        watcher.disconnect();
        // A message posted while a frame is being made arrives once it has been committed.
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = () => done(performance.now() - event.timeStamp);
        port2.postMessage(null);
      });
      watcher.observe(pane, { attributeFilter: ["data-slice"] });
    });
  }, true);
  viewer.readsAhead = false;
}"""


def import_case(page: Page, site: LiveSite, folder: Path) -> str:
    case = synthetic_case(
        slices=300,
        pixels=512,
        extra_structures=35,
        contour_points=200,
        dose_spacing_mm=2.5,
        noise_hu=15,
    )
    (folder / "case.zip").write_bytes(case.zipped())
    site.token()
    site.python(
        "from django.core.files import File\n"
        "from apps.patients.services.uploads import upload_start\n"
        f"files = [File(open({str(folder / 'case.zip')!r}, 'rb'), name='case.zip')]\n"
        "upload_start(user=User.objects.get(), files=files)"
    )
    page.goto("/accounts/login/")
    page.get_by_label("Username").fill(site.username)
    page.get_by_label("Password").fill(site.password)
    page.get_by_role("button", name="Log in").click()

    def are_done() -> bool:
        states = [job["state"] for job in page.request.get("/api/v1/jobs/").json()["results"]]
        return states == ["succeeded"] * 2

    wait_for(are_done, 600)
    return "/patients/cases/1/"


def seconds_to_open(page: Page, path: str) -> float:
    started = time.perf_counter()
    page.goto(path)
    page.locator(".dose-viewer[data-ready] [data-view=axial][data-slice]").wait_for(timeout=600_000)
    return time.perf_counter() - started


def step_ms(page: Page, key: str, count: int) -> list[float]:
    times_ms = []
    for _ in range(count):
        page.wait_for_timeout(PAUSE_MS)
        page.keyboard.press(key)
        times_ms.append(page.evaluate("painted"))
    return times_ms


def web_peak_mb(site: LiveSite) -> tuple[float, bool]:
    """The peak memory of the site's largest web process, and whether any has loaded Numba."""

    def children(pid: int | str) -> list[str]:
        return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()

    folders = [
        Path("/proc", worker)
        for child in children(site.process.pid)
        if "gunicorn" in Path("/proc", child, "cmdline").read_text()
        for worker in children(child)
    ]
    peaks_kb = [re.findall(r"VmHWM:\s+(\d+)", (each / "status").read_text())[0] for each in folders]
    has_numba = any("llvmlite" in (each / "maps").read_text() for each in folders)
    return max(map(int, peaks_kb)) / 1024, has_numba


def measure(page: Page, site: LiveSite, path: str, steps: int) -> None:
    print(f"First opening, with preparation: {seconds_to_open(page, path):.1f} s")
    print(f"Opening again: {seconds_to_open(page, path):.1f} s")
    page.evaluate(INSTRUMENT)
    print(f"{'ms: median, 95th':<18}{'Uncached':>14}{'Cached':>14}{'Scrolling':>14}")
    for view in ("axial", "coronal", "sagittal"):
        pane = page.locator(f"[data-view={view}]")
        pane.locator("[data-part=enlarge]").dispatch_event("click")
        pane.locator(".pane-stage").focus()
        page.evaluate("viewer.readsAhead = false")
        page.keyboard.press("PageUp")  # past what was read ahead on opening
        page.wait_for_timeout(500)
        uncached, cached = (step_ms(page, key, steps) for key in ("ArrowUp", "ArrowDown"))
        step_ms(page, "ArrowDown", 12)
        page.evaluate("viewer.readsAhead = true")
        runs = (uncached, cached, step_ms(page, "ArrowDown", steps))
        cells = ("{:8.0f},{:5.0f}".format(*np.percentile(each, (50, 95))) for each in runs)
        print(f"{view.capitalize():<18}{''.join(cells)}   load {os.getloadavg()[0]:.1f}")
        page.get_by_role("button", name="Go to isocentre").click()
    peak_mb, has_numba = web_peak_mb(site)
    print(f"Web process: {peak_mb:.0f} MB at most; Numba {'loaded' if has_numba else 'not loaded'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=40, help="slices in each run")
    parser.add_argument("--window", type=int, nargs=2, default=(1440, 900), help="in pixels")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        LiveSite(Path(folder, "site")) as site,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-gpu"]
        )
        viewport = {"width": options.window[0], "height": options.window[1]}
        page = browser.new_page(base_url=site.url, viewport=viewport)
        measure(page, site, import_case(page, site, Path(folder)), options.steps)


if __name__ == "__main__":
    main()
