"""A clinic picks its cases, trains a small dose model twice, activates it and goes back."""

from playwright.sync_api import expect

CASES = """
from apps.jobs import runner, services
from apps.patients.services.uploads import upload_start
from tests.dosetraining.phantoms import patient_files
from tests.patients.cases import as_uploads
services.send = lambda job: runner.execute(job.pk)
for number in (1, 2, 3):
    files = dict(patient_files(number))
    if number == 3:
        del files["dose.dcm"]
    upload_start(user=User.objects.get(), files=as_uploads(files))
"""


def train_and_activate(page, steps):
    page.get_by_role("link", name="Train a model").click()
    page.get_by_label("Or a number of steps").fill(str(steps))
    expect(page.locator("#effort")).to_contain_text(f"1 training of {steps} steps")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#outcome")).to_contain_text("the dose RMSE is", timeout=300_000)
    expect(page.get_by_role("note")).to_contain_text("tested on only 1 patient")
    expect(page.locator("#activation")).to_contain_text("is not active")
    page.get_by_role("button", name="Activate").click()


def test_from_the_clinics_cases_to_an_active_model_and_back(page, site):
    site.python(CASES)
    page.get_by_role("link", name="Training", exact=True).click()
    page.get_by_role("link", name="New cohort").first.click()
    page.get_by_label("Name").fill("Our lung plans")
    page.get_by_label("Body site").fill("Left lung")
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Add all 3").click()
    expect(page.get_by_label("Organs")).to_have_value("lung_l, spinalcord")
    page.get_by_label("Voxel (mm)").fill("10")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#cases")).to_contain_text("2 of 3 can be used")
    expect(page.locator("#matrix")).to_contain_text("No whole-course dose")
    cohort = page.url

    train_and_activate(page, steps=2)
    expect(page.get_by_role("status")).to_have_text("New results will use dose-left-lung v1.")
    page.goto(cohort)
    train_and_activate(page, steps=3)
    expect(page.get_by_role("status")).to_have_text("New results will use dose-left-lung v2.")
    page.get_by_role("link", name="Evaluation").click()
    expect(page.locator("#section-1")).to_contain_text("dose-left-lung v1, in use")
    expect(page.locator(".chart .scatterlayer .trace").first).to_be_attached()

    page.goto(cohort)
    page.get_by_role("link", name="dose-left-lung v1").click()
    page.get_by_role("button", name="Go back to this version").click()
    expect(page.get_by_role("status")).to_have_text("New results will use dose-left-lung v1.")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Active")
