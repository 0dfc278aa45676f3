"""A clinic with one machine predicts, pools another clinic's scans, trains and activates."""

from playwright.sync_api import expect

from rtqa.scans.formats import read_files
from rtqa.scans.library import write_bundle
from tests.beamdata.library.samples import other_set

FIRST_DAY = """
from tests.beamdata.library.samples import confirmed, measured
machine = Machine.objects.create(name="Linac 1", institution="Clinic A")
confirmed(User.objects.get(), machine, measured(sides_mm=[100]), "Commissioning")
"""


def test_from_the_first_prediction_to_an_activated_version(page, site):
    site.python(FIRST_DAY)
    page.get_by_role("link", name="Scan prediction", exact=True).click()
    page.get_by_role("link", name="Predict scans").first.click()
    page.get_by_role("link", name="Commissioning").click()
    page.get_by_label("Fields (mm)").fill("50, 100x300")
    page.get_by_role("button", name="Predict").click()
    expect(page.locator("#outcome")).to_contain_text("6 curves for 2 fields")
    expect(page.locator(".chart .scatterlayer .trace").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Curves as w2CAD").click()
    (file,) = read_files([("curves.asc", download.value.path().read_bytes())])
    assert [scan.source for scan in file.scans] == ["predicted"] * 6

    page.get_by_role("link", name="Scan prediction", exact=True).click()
    page.get_by_role("link", name="Library").click()
    page.get_by_role("link", name="Import a bundle").click()
    bundle = write_bundle([other_set(seed) for seed in (1, 2, 3)])
    pooled = {"name": "pool.zip", "mimeType": "application/zip", "buffer": bundle}
    page.locator("input[type=file]").set_input_files(pooled)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("status")).to_have_text("Added 3 sets.")
    expect(page.locator("#coverage")).to_contain_text("17 more needed")

    page.get_by_role("link", name="Train on these sets").click()
    page.get_by_role("button", name="Train and evaluate").click()
    expect(page.locator("#outcome")).to_contain_text("the version in use", timeout=300_000)
    page.get_by_role("button", name="Activate").click()
    expect(page.get_by_role("status")).to_have_text("New results will use beam-data v2.")
