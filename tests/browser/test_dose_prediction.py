"""A planner explores a new synthetic patient's trade-offs, and takes a dose away."""

import re

import numpy as np
import pydicom
import pytest
from playwright.sync_api import expect

from rtqa.analysis.dvh import compute_dvh
from rtqa.analysis.pareto import interpolation_weights
from rtqa.dicom.doses import read_dose
from rtqa.networks.dose.export import is_predicted_dose
from rtqa.planning.pelvis.patient import synthetic_pelvis

SLOW_MS = 300_000  # a new installation compiles its kernels first
EXACT = "**/exact/"


def part(page, name):
    return page.locator(f".explorer [data-part={name}]")


def open_new_patient(page):
    page.get_by_role("link", name="Dose prediction", exact=True).click()
    page.get_by_role("button", name="New synthetic patient").click()
    page.get_by_role("button", name="Predict", exact=True).click(timeout=SLOW_MS)
    page.locator(".explorer[data-ready]").wait_for(timeout=SLOW_MS)


def slider_place(page, name, share):
    box = page.get_by_label(f"{name} priority").bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def pin(page):
    expect(part(page, "basis")).to_have_text("Exact prediction")
    page.get_by_role("button", name="Pin to compare").click()
    expect(part(page, "pin")).to_have_attribute("title", "This point is pinned.")


def shown(page, basis):
    """The priorities and objectives, once the DVHs and the slices are both of them."""
    chart = part(page, "dvh-chart")
    expect(chart).to_have_attribute("data-shows", re.compile(f"^{basis}"))
    page.wait_for_function(
        "(chart) => chart.dataset.shows === chart.closest('.explorer').dataset.slicesShow",
        arg=chart.element_handle(),
    )
    priorities = [float(each) for each in chart.get_attribute("data-shows").split()[1].split(",")]
    return priorities, [float(each[:-1]) for each in part(page, "objective").all_inner_texts()]


def axial_picture(page):
    return page.locator("[data-view=axial] canvas").first.evaluate("(each) => each.toDataURL()")


def drag_interpolates_and_letting_go_is_exact(page):
    data = page.request.get(page.locator(".explorer").get_attribute("data-explorer"))
    anchors = data.json()["prediction"]["anchors"]
    before = axial_picture(page)
    page.mouse.move(*slider_place(page, "Rectum", 0.5))
    page.mouse.down()
    page.mouse.move(*slider_place(page, "Rectum", 0.85))
    priorities, objectives = shown(page, "Interpolated")
    weights = interpolation_weights([each["priorities"] for each in anchors], priorities)
    assert objectives == pytest.approx(weights @ [each["objectives"] for each in anchors], abs=0.06)
    assert axial_picture(page) != before
    expect(part(page, "basis")).to_have_text("Interpolated")
    expect(page.get_by_role("link", name="Download RT Dose")).to_be_disabled()
    page.mouse.up()
    assert shown(page, "Predicted")[0] == pytest.approx(priorities)
    expect(part(page, "basis")).to_have_text("Exact prediction")


def late_answers_are_dropped_and_failures_show(page):
    held = []
    page.route(EXACT, lambda route: held.append(route))
    slider = page.get_by_label("Bladder priority")
    with page.expect_request(EXACT):
        slider.press("ArrowRight")
    slider.press("ArrowRight")
    newest, _ = shown(page, "Interpolated")
    with page.expect_request(EXACT):
        held[0].continue_()
    assert shown(page, "Interpolated")[0] == newest
    held[1].fulfill(status=400, json={"error": "The <b>worker</b> failed."})
    expect(part(page, "problem")).to_contain_text("The <b>worker</b> failed.")
    page.unroute(EXACT)
    page.get_by_role("button", name="Try again").click()
    assert shown(page, "Predicted")[0] == pytest.approx(newest)
    expect(part(page, "problem")).to_be_hidden()


def click_a_point_of_the_surface(page):
    """The table shows where a point is drawn. The surface is then clicked there."""
    table = page.get_by_role("checkbox", name="As a table")
    table.check()
    part(page, "points").get_by_role("button", name=re.compile(r"^1\s?:\s?1\s?:\s?3$")).click()
    table.uncheck()
    ring = part(page, "moving-point")
    expect(ring).to_be_hidden()
    offset = ring.evaluate("(ring) => ring.style.translate.split(' ').map(parseFloat)")
    page.get_by_role("button", name="Reset", exact=True).click()
    expect(part(page, "dvh-chart")).to_have_attribute("data-shows", "Predicted 1,1,1")
    expect(ring).to_be_hidden()
    box = part(page, "surface").bounding_box()
    page.mouse.move(*np.add([box["x"], box["y"]], offset), steps=2)
    expect(part(page, "surface")).to_have_class(re.compile("on-point"))
    page.mouse.down()
    page.mouse.up()
    expect(part(page, "dvh-chart")).to_have_attribute("data-shows", "Predicted 1,1,3")


def test_a_planner_moves_the_sliders_picks_a_point_and_downloads_its_dose(page):
    page.set_viewport_size({"width": 1366, "height": 768})
    assert page.locator(".top-bar").bounding_box()["height"] < 80  # every entry is in one row
    open_new_patient(page)
    expect(page.locator(".explorer-model")).to_contain_text(re.compile("Trained on: .*synthetic"))
    assert page.evaluate("document.documentElement.scrollHeight") == 768

    drag_interpolates_and_letting_go_is_exact(page)
    late_answers_are_dropped_and_failures_show(page)
    pin(page)
    expect(page).to_have_url(re.compile(r"#1,1\.116,"))
    page.reload()
    page.locator(".explorer[data-ready]").wait_for()
    assert shown(page, "Predicted")[0][1] == 1.116
    click_a_point_of_the_surface(page)
    _, objectives = shown(page, "Predicted")
    expect(page.get_by_role("radio", name="Compare with A")).to_be_checked()
    page.get_by_role("button", name="Difference").click()
    expect(page.locator("[data-reading=difference]")).to_contain_text("Gy")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download RT Dose").click()
    dataset = pydicom.dcmread(download.value.path())
    assert is_predicted_dose(dataset)
    assert "ptv=1,bladder=1,rectum=3" in dataset.ImageComments
    pelvis = synthetic_pelvis(int(re.search(r"\d+", str(dataset.PatientName))[0]))
    dose = read_dose(dataset).volume
    d25_gy = [compute_dvh(pelvis.structure(n), dose).dose_to_pct(25) for n in ("Bladder", "Rectum")]
    assert objectives[1:] == pytest.approx(100 * np.array(d25_gy) / 70, abs=0.15)
