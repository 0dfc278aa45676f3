"""A clinic picks its cases, trains a small dose model, activates it and goes back."""

from playwright.sync_api import expect

from tests.dosetraining.phantoms import patient_files
from tests.live_site import wait_for


def test_from_the_clinics_cases_to_an_active_model_and_back(page):
    files = [
        {"name": f"{number}-{name}", "mimeType": "application/dicom", "buffer": content}
        for number in (1, 2, 3)
        for name, content in patient_files(number).items()
        if (number, name) != (3, "dose.dcm")
    ]
    page.goto("/patients/import/")
    page.get_by_label("DICOM files").set_input_files(files)
    page.get_by_role("button", name="Import", exact=True).click()
    page.wait_for_url("**/uploads/**", timeout=120_000)

    page.get_by_role("link", name="Training", exact=True).click()
    page.get_by_role("link", name="New cohort").first.click()
    page.get_by_label("Name").fill("Our plans")
    page.get_by_label("Body site").fill("Head & neck")
    page.get_by_role("button", name="Continue").click()
    wait_for(lambda: "Add all 3" in (said := page.reload().text()) and "Not analysed" not in said)
    page.get_by_role("button", name="Add all 3").click()
    expect(page.get_by_label("Organs")).to_have_value("lung_l, spinalcord")
    page.get_by_label("Voxel (mm)").fill("10")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#cases")).to_contain_text("2 of 3 can be used")
    expect(page.locator("#matrix")).to_contain_text("No whole-course dose")

    page.get_by_role("link", name="Train a model").click()
    page.get_by_label("Or a number of steps").fill("2")
    expect(page.locator("#effort")).to_contain_text("1 training of 2 steps")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#outcome")).to_contain_text("the dose RMSE is", timeout=300_000)
    expect(page.get_by_role("note")).to_contain_text("tested on only 1 patient")
    expect(page.locator(".chart .scatterlayer .trace").first).to_be_attached()
    expect(page.locator("#activation")).to_contain_text("is not active")
    page.get_by_role("button", name="Activate").click()
    expect(page.get_by_role("status")).to_have_text("New results will use dose-head-and-neck v2.")

    page.get_by_role("link", name="Models", exact=True).first.click()
    page.locator("tr", has_text="dose-head-and-neck").last.get_by_role("link").first.click()
    page.get_by_role("button", name="Go back to this version").click()
    expect(page.get_by_role("status")).to_contain_text("dose-head-and-neck v1 (starter)")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Active")
