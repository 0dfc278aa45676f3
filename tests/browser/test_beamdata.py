"""From an empty site to a scan report, as a new user does it."""

from playwright.sync_api import expect

from tests.beamdata.samples import bare_file, healthy, silent_file, too_deep


def upload_to_new_machine(page, files):
    page.get_by_role("link", name="Upload scans").click()
    page.get_by_label("Scan files").set_input_files(files)
    page.get_by_label("Machine").fill("Linac 1")
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.locator(".chart .scatterlayer .trace").first).to_be_attached()


def confirm_and_watch_the_job(page):
    visited = []
    page.on("request", lambda request: visited.append(request.url))
    page.get_by_role("button", name="Confirm and check").click()
    expect(page.locator("#outcome")).to_be_visible()
    assert any("/jobs/" in url for url in visited)


def read_first_scan_and_download_pdf(page):
    page.locator("#summary tbody a").first.click()
    expect(page.locator("#section-1 .legend")).to_contain_text("95% band")
    with page.expect_download(timeout=300_000) as download:
        page.get_by_role("link", name="Download PDF").click()
    assert download.value.path().read_bytes().startswith(b"%PDF")


def chosen(*files):
    return [{"name": each.name, "mimeType": "text/plain", "buffer": each.read()} for each in files]


def test_a_new_user_checks_the_real_synergy_files(real_scans, page):
    upload_to_new_machine(page, sorted((real_scans / "synergy").iterdir()))
    expect(page.get_by_label("Energy (MV) of 15mv-pdd-2023.asc")).to_have_value("15")
    page.get_by_label("Filter of photons-2024.csv").select_option("Flattened")
    confirm_and_watch_the_job(page)
    expect(page.locator("#outcome")).to_contain_text("81 scans")
    expect(page.locator("#summary")).to_contain_text("This is an electron scan")
    read_first_scan_and_download_pdf(page)


def test_a_new_user_answers_for_many_files_and_is_shown_the_fault(page):
    files = [
        silent_file(too_deep(), "low-a.asc"),
        silent_file(healthy(2021)[1:], "low-b.asc"),
        bare_file(healthy(mv=15)[1], "15MV_crossline_100x100_100mm.csv"),
    ]
    upload_to_new_machine(page, chosen(*files))
    page.get_by_label("Show files whose names contain").fill("low")
    page.get_by_label("Energy (MV) of all files shown").fill("6")
    page.get_by_label("Filter of all files shown").select_option("Flattened")
    page.get_by_role("button", name="low-b.asc").click()
    page.get_by_label("Use scan 5").uncheck()
    page.get_by_role("button", name="Confirm and check").click()
    expect(page.get_by_role("alert")).to_contain_text("100x100_100mm.csv: SSD")
    page.get_by_label("Show files whose names contain").fill("")
    page.get_by_label("SSD (mm) of all files shown").fill("1000")
    confirm_and_watch_the_job(page)
    expect(page.locator("#outcome")).to_contain_text("5 scans")
    expect(page.locator("#outcome")).to_contain_text("at 6 MV: depth offset")
    expect(page.locator("#summary")).to_contain_text("15 MV crossline 10×10 cm at 100 mm")
    read_first_scan_and_download_pdf(page)


def test_the_demo_leads_to_its_faults_and_their_trends(page):
    page.get_by_role("button", name="Load the demo").click()
    expect(page.locator("#outcome")).to_contain_text("wrong SSD")
    page.get_by_role("link", name="Trends").click()
    expect(page.locator(".chart .legend").first).to_contain_text("Baseline")
