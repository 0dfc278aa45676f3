"""The viewer on synthetic cases in which every value is known."""

import io
import json
import re
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.live_site import wait_for
from tests.viewer.samples import P, person, ramp_files, ramp_gy, ramp_hu, without

# The patient axis that rises to the right, that along the height, and 1 if that rises upwards.
VIEWS = {"axial": (0, 1, -1), "coronal": (0, 2, 1), "sagittal": (1, 2, 1)}
PAINTED = "() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
PIXELS = """(canvas, points) => points.map(([x, y]) =>
    [...canvas.getContext("2d").getImageData(x, y, 1, 1).data])"""

PUT_A_DOSE = """async () => {
  const { viewerOf } = await import("/static/viewer/main.js");
  const viewer = await viewerOf(document.querySelector("[data-dose-viewer]"));
  const values = Float32Array.of(0, 10, 0, 10, 0, 10, 0, 10);
  await viewer.put({ key: "blend", label: "Blend", axes_mm: Array(3).fill([-50, 50]), values });
}"""


@pytest.fixture
def open_case(page):
    headers = json.loads(page.locator("body").get_attribute("hx-headers"))

    def opened(files):
        zipped = io.BytesIO()
        with zipfile.ZipFile(zipped, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        file = {"name": "case.zip", "mimeType": "application/zip", "buffer": zipped.getvalue()}
        path = "/api/v1/case-uploads/"
        sent = page.request.post(path, multipart={"files": file}, headers=headers).json()
        cases = wait_for(lambda: page.request.get(f"{path}{sent['id']}/").json()["cases"], 120)
        wait_for(lambda: not page.request.get("/api/v1/jobs/?state=queued").json()["results"])
        wait_for(lambda: not page.request.get("/api/v1/jobs/?state=running").json()["results"])
        page.goto(f"/patients/cases/{max(cases)}/")
        page.locator(".viewer[data-ready]").first.wait_for()

    return opened


def reading(page, name):
    return page.locator(f"[data-reading={name}]")


def number(locator):
    return float(re.search(r"-?[\d.]+", locator.inner_text())[0])


def position(page):
    return np.array(
        [float(page.get_by_label(f"{axis} in mm", exact=True).input_value()) for axis in "xyz"]
    )


def enter(page, label, value):
    field = page.get_by_label(label, exact=True)
    field.fill(str(value))
    field.press("Enter")
    field.blur()


def go_to(page, point):
    page.mouse.move(0, 0)
    for axis, mm in zip("xyz", point, strict=True):
        enter(page, f"{axis} in mm", mm)
    for view, axis in (("sagittal", 0), ("coronal", 1), ("axial", 2)):
        expect(page.locator(f"[data-view={view}]")).to_contain_text(f"{point[axis]:.1f} mm")


class View:
    """Finds where millimetres fall on screen from what the viewer says under the cursor."""

    def __init__(self, page, name):
        self.page, self.pane = page, page.locator(f"[data-view={name}]")
        self.across, self.down, up = VIEWS[name]
        self.box = self.pane.locator(".pane-stage").bounding_box()
        self.middle = np.array([self.box["width"], self.box["height"]]) // 2
        low, high = self.hover(self.middle - 80), self.hover(self.middle + 80)
        moved_mm = (high - low)[[self.across, self.down]]
        assert moved_mm[0] > 0
        assert moved_mm[1] == pytest.approx(-up * moved_mm[0], abs=0.21)  # true proportions
        self.mm_per_px, self.middle_mm = moved_mm / 160, (low + high) / 2

    def hover(self, pixel):
        self.page.mouse.move(self.box["x"] + pixel[0], self.box["y"] + pixel[1])
        self.page.evaluate(PAINTED)
        return position(self.page)

    def pixel(self, point_mm):
        return self.middle + (point_mm - self.middle_mm)[[self.across, self.down]] / self.mm_per_px

    def colours(self, points_mm, canvas=0):
        self.page.evaluate(PAINTED)
        pixels = [np.floor(self.pixel(np.array(point))).tolist() for point in points_mm]
        return np.array(self.pane.locator("canvas").nth(canvas).evaluate(PIXELS, pixels))


def check_the_ramp_in_every_view(page):
    centre = np.array([9, -20, 31.0])
    go_to(page, centre)
    enter(page, "Lowest value of the wash", 11.5)
    for name in VIEWS:
        view = View(page, name)
        across, down = np.eye(3)[[view.across, view.down]]
        for point, inside in (
            (centre + 3.3 * across - 7 * down, 1),
            (centre - 22 * (across + down), 0),
        ):
            at = view.hover(view.pixel(point))
            assert number(reading(page, name="course")) == pytest.approx(ramp_gy(*at), abs=0.015)
            assert number(reading(page, "hu")) == pytest.approx(ramp_hu(*at), abs=5)
            assert reading(page, "structures").all_inner_texts() == ["PTV"] * inside

        # What is drawn: the CT's grey among the 5 mm slices, the wash's edge, and a contour.
        cold = centre - 25 * across - 21.3 * down
        grey = 255 * (ramp_hu(*cold) + 160) / 400
        assert view.colours([cold])[0, :3] == pytest.approx([grey] * 3, abs=2)
        steep = max(across, down, key=lambda step: ramp_gy(*step))
        edge = centre + steep * (11.5 - ramp_gy(*centre)) / (ramp_gy(*steep) - 10)
        spread = np.ptp(view.colours([edge - 0.6 * steep, edge + 0.6 * steep])[:, :3], axis=1)
        assert (spread[0], spread[1] > 30) == (0, True)
        side = centre + across * (P[view.across] + 10 - centre[view.across])
        line, beside = view.colours([side, side + 1.5 * across], canvas=1)
        assert (line[:3].tolist(), beside[3]) == ([255, 0, 255], 0)


def check_the_controls(page):
    axial = page.locator("[data-view=axial]")
    stage = axial.locator(".pane-stage")
    stage.hover()
    page.mouse.wheel(0, -100)
    expect(axial).to_contain_text("z 33.0 mm")
    stage.press("PageDown")
    expect(axial).to_contain_text("z 10.0 mm")
    page.get_by_label("Axial slice").fill("0")
    expect(axial).to_contain_text("z -45.0 mm")
    expect(reading(page, "course")).to_have_text("outside grid")

    page.get_by_role("button", name="Go to isocentre").click()
    expect(reading(page, "course")).to_have_text("12.10 Gy (100.8%)")
    view = View(page, "axial")
    stage.click(position=dict(zip("xy", view.pixel(np.array([-30, 20, 30])), strict=True)))
    expect(page.locator("[data-view=sagittal]")).to_contain_text("x -30.0 mm")
    expect(page.locator("[data-view=coronal]")).to_contain_text("y 20.0 mm")

    on_isodose, on_contour, cold = (4, -20, 30), (20, -20, 30), (-45, 0, 30)
    enter_first = page.get_by_label("Isodose in Gy").first
    enter_first.fill("11.5")
    enter_first.press("Enter")
    expect(page.get_by_label("Isodose in percent").first).to_have_value("95.8")
    assert view.colours([on_isodose, on_contour], canvas=1)[:, 3].all()
    page.locator("#viewer").get_by_role("checkbox", name="PTV").uncheck()
    assert not view.colours([on_contour], canvas=1).any()
    page.get_by_label("CT window").select_option(label="Wide")
    assert view.colours([cold])[0, 0] == pytest.approx(255 * (ramp_hu(*cold) + 1000) / 2000, abs=2)
    stage.hover()
    page.mouse.down(button="right")
    stage.hover(position={"x": 99, "y": 99})
    page.mouse.up(button="right")
    expect(page.get_by_label("CT window")).to_contain_text("Level")
    page.get_by_role("button", name="Zoom in").click()
    assert View(page, "axial").mm_per_px == pytest.approx(view.mm_per_px / 1.25, rel=0.02)


def check_a_comparison(page):
    page.get_by_role("link", name="Compare doses").click()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("#outcome")).to_contain_text("The mean dose in PTV differs by -1.96%")
    page.locator(".viewer[data-ready]").wait_for()
    go_to(page, P)
    expected = {"a": "12.34 Gy", "b": "12.10 Gy", "difference": "-0.242 Gy", "gamma": "0."}
    for name, text in expected.items():
        expect(reading(page, name)).to_contain_text(text)
    expect(page.locator(".viewer-profiles output").first).to_contain_text("B 12.10 Gy")
    page.get_by_role("button", name="B − A").click()
    red, _, blue, _ = View(page, "coronal").colours([P])[0]
    assert blue > red + 20
    page.locator(".viewer-profiles canvas").first.click(position={"x": 60, "y": 50})
    expect(page.locator("[data-view=sagittal]")).to_contain_text("x -4")


def slot(plan):
    """A gantry at 90° and a collimator at 90°, open from 5 to 35 mm along its X."""
    for point in plan.BeamSequence[0].ControlPointSequence:
        point.GantryAngle, point.GantryRotationDirection = 90, "NONE"
        point.BeamLimitingDeviceAngle, point.IsocenterPosition = 90, [10, -5, 45]
        for device in point.BeamLimitingDevicePositionSequence:
            pairs = len(device.LeafJawPositions) // 2
            low, high = (5, 35) if device.RTBeamLimitingDeviceType == "MLCX" else (-40, 40)
            device.LeafJawPositions = [low] * pairs + [high] * pairs


def check_the_beams_eye_view(page):
    view = page.locator(".beam-view[data-ready]")
    expect(view.locator("[data-part=gantry]")).to_have_text("90.0°")
    canvas = view.locator("canvas")

    def extent(red, green, blue):
        """The left, right, bottom and top of a colour, in pixels from the axis."""
        return canvas.evaluate(
            """(canvas, colour) => {
              const { width, height } = canvas;
              const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
              const [xs, ys] = [new Set(), new Set()];
              for (let n = 0; n < width * height; n++) {
                if (colour.some((value, k) => data[4 * n + k] !== value)) continue;
                xs.add((n % width) + 0.5 - width / 2);
                ys.add(height / 2 - Math.floor(n / width) - 0.5);
              }
              const ends = (set) => [Math.min(...set), Math.max(...set)];
              return xs.size ? [...ends(xs), ...ends(ys)] : null;
            }""",
            [red, green, blue],
        )

    target = np.array(wait_for(lambda: extent(255, 0, 255)))
    opening = np.array(extent(0xF5, 0xED, 0xCF))
    px_per_mm = (opening[1] - opening[0]) / 80
    # The collimator's X points up the picture. From the patient's left, anterior is to the left
    # and inferior is down.
    assert opening / px_per_mm == pytest.approx([-40, 40, 5, 35], abs=0.7)
    assert target / px_per_mm == pytest.approx([-25.25, -4.95, -25.25, -4.95], abs=0.7)

    view.get_by_label("Beam", exact=True).select_option(index=1)
    expect(view.locator("[data-part=collimator]")).to_have_text("345.0°")
    view.get_by_role("button", name="Play").click()
    expect(view.locator("[data-part=point]")).not_to_have_text("1 of 19")
    view.get_by_role("button", name="Pause").click()
    view.get_by_label("Control point").press("End")
    expect(view.locator("[data-part=point]")).to_have_text("19 of 19")
    given, whole = view.locator("[data-part=mu]").inner_text().split(" of ")
    assert given == whole


def test_a_feet_first_prone_case_is_viewed_and_compared(page, open_case):
    patient = person()
    open_case(ramp_files(patient, position="FFP"))
    expect(reading(page, "course")).to_contain_text(f"{ramp_gy(51, 48.7, 49):.2f} Gy")
    page.locator("#viewer").scroll_into_view_if_needed()
    check_the_ramp_in_every_view(page)
    check_the_controls(page)

    hotter = ramp_files(patient, dose=lambda *xyz: 1.02 * ramp_gy(*xyz), plan=slot)
    open_case(without(hotter, "ct"))
    expect(page.locator("#viewer")).to_contain_text("The case has no CT.")
    check_the_beams_eye_view(page)
    check_a_comparison(page)

    open_case(without(ramp_files(person("RAMP-2")), "structures", "plan", "dose"))
    expect(page.locator("#viewer")).to_contain_text("There is no dose to show.")
    go_to(page, (9, -20, 31))
    assert number(reading(page, "hu")) == pytest.approx(ramp_hu(9, -20, 31), abs=0.51)
    page.evaluate(PUT_A_DOSE)
    expect(reading(page, "blend")).to_contain_text("5.90 Gy")
