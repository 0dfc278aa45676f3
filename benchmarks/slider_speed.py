"""From a priority's slider to the new DVHs and slices, with a real `rtqa serve` and Chromium.

Run `python benchmarks/slider_speed.py`. The patient is a new synthetic pelvis and the model is the
prostate starter. Chromium draws in software, on the same cores as the site.

A time is the browser's own, from the mouse event's time stamp until the frame that holds both the
new DVHs and every new slice has been drawn and handed to the compositor; the display's own delay
is not in it. Dragging ends with the interpolated plan, and letting go with the exact one. No
point is an anchor or is asked for twice, so each exact plan is predicted by the worker.
"""

import argparse
import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.browser.test_dose_prediction import open_new_patient, pin, slider_place
from tests.live_site import LiveSite

PAUSE_MS = 30  # between one picture and the next move
MOVES = 10  # in each drag
INSTRUMENT = """() => {
  const root = document.querySelector(".explorer");
  const chart = root.querySelector("[data-part=dvh-chart]");
  for (const [type, basis] of [["pointermove", "Interpolated"], ["pointerup", "Predicted"]]) {
    addEventListener(type, (event) => {
      const before = chart.dataset.shows;
      window.painted = new Promise((done) => {
        setTimeout(() => done(null), 30000);
        const watcher = new MutationObserver(() => {
          const { shows } = chart.dataset;
          if (shows === before || shows !== root.dataset.slicesShow) return;
          if (!shows.startsWith(basis)) return;
          watcher.disconnect();
          // A message posted while a frame is being made arrives once it has been committed.
          const { port1, port2 } = new MessageChannel();
          port1.onmessage = () => done(performance.now() - event.timeStamp);
          port2.postMessage(null);
        });
        watcher.observe(root, {subtree: true, attributeFilter: ["data-shows", "data-slices-show"]});
      });
    }, true);
  }
}"""


def painted_ms(page: Page) -> float:
    if (time_ms := page.evaluate("painted")) is None:
        raise SystemExit("The DVHs and slices did not change within 30 s.")
    return time_ms


def measure(page: Page, title: str, drags: int) -> None:
    dragging_ms, exact_ms = [], []
    for drag in range(drags):
        page.get_by_label("Bladder priority").press("ArrowRight")
        page.get_by_text("Exact prediction").wait_for()
        page.wait_for_timeout(500)
        shares = np.linspace(0.1, 0.9, MOVES + 1)[:: (-1) ** drag]
        page.mouse.move(*slider_place(page, "Rectum", shares[0]))
        page.mouse.down()
        for share in shares[1:]:
            page.wait_for_timeout(PAUSE_MS)
            page.mouse.move(*slider_place(page, "Rectum", share))
            dragging_ms.append(painted_ms(page))
        page.mouse.up()
        exact_ms.append(painted_ms(page))
    runs = (dragging_ms, exact_ms)
    cells = ("{:8.0f},{:5.0f}".format(*np.percentile(each, (50, 95))) for each in runs)
    print(f"{title:<26}{''.join(cells)}   load {os.getloadavg()[0]:.1f}")


def measure_all(page: Page, drags: int) -> None:
    page.evaluate(INSTRUMENT)
    print(f"{'ms: median, 95th':<26}{'Dragging':>14}{'Letting go':>14}")
    measure(page, "No pins", drags)
    for _ in range(3):
        page.get_by_label("PTV homogeneity priority").press("ArrowRight")
        pin(page)
    measure(page, "Three pins", drags)
    page.get_by_role("button", name="Difference").click()
    measure(page, "Three pins, a difference", drags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drags", type=int, choices=range(1, 14), default=10, help="in each run")
    parser.add_argument("--window", type=int, nargs=2, default=(1366, 768), help="in pixels")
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
        site.token()
        page.goto("/accounts/login/")
        page.get_by_label("Username").fill(site.username)
        page.get_by_label("Password").fill(site.password)
        page.get_by_role("button", name="Log in").click()
        open_new_patient(page)
        measure_all(page, options.drags)


if __name__ == "__main__":
    main()
