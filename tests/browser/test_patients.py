"""Importing cases and reading their DVHs, as a user does it."""

import numpy as np
import pydicom
import pytest
from playwright.sync_api import expect

from tests.patients.cases import only, phantom_files

DECLINED = {
    "eclipse-electron.dcm": "Electron",
    "gamma-knife.dcm": "Gamma Knife",
    "tomotherapy.dcm": "TomoTherapy",
}
CELLS = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"


def send(page, files):
    if isinstance(files, dict):
        files = [
            {"name": n, "mimeType": "application/dicom", "buffer": c} for n, c in files.items()
        ]
    page.get_by_label("DICOM files").set_input_files(files)
    page.get_by_role("button", name="Import", exact=True).click()


def import_folder(page, folder):
    page.goto("/patients/import/")
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(folder)
    expect(page.locator(".drop-zone output")).to_contain_text("files:")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#files, #cases")).to_be_visible(timeout=180_000)


def read_dvhs(page):
    """Volume and mean dose by structure, once there is a curve for each."""
    page.locator("#dvh-chart").scroll_into_view_if_needed()
    dvhs = {
        name.removesuffix("Uncovered").strip(): (float(cc), float(mean_gy))
        for name, cc, mean_gy, *_ in page.locator("#statistics tbody tr").evaluate_all(CELLS)
        if mean_gy != "–"  # wholly outside the dose grid
    }
    expect(page.locator("#dvh-chart .scatterlayer .trace")).to_have_count(len(dvhs))
    return dvhs


def eclipse_dvhs(folder):
    """Read here with pydicom alone. Eclipse stores the mean in percent of the 14 Gy prescribed."""
    regions = pydicom.dcmread(folder / "structures.dcm", force=True).StructureSetROISequence
    names = {region.ROINumber: region.ROIName for region in regions}
    return {
        names[dvh.DVHReferencedROISequence[0].ReferencedROINumber]: (
            float(dvh.DVHData[1]),
            float(dvh.DVHMeanDose) * 14 / 100,
        )
        for dvh in pydicom.dcmread(folder / "dose.dcm", force=True).DVHSequence
    }


def test_a_new_user_goes_from_parts_of_a_case_to_its_report(page):
    page.get_by_role("link", name="Import a case").click()
    send(page, {"cut.dcm": phantom_files()["dose.dcm"][:4000]})
    expect(page.get_by_role("alert")).to_contain_text("cut.dcm: it is cut short", timeout=180_000)
    page.get_by_role("link", name="Try again").click()
    page.get_by_label("Pseudonymise").check()
    send(page, only(phantom_files(), "dose", "plan"))
    expect(page.locator("#notices")).to_contain_text("There is no structure set")
    expect(page.locator("#notices")).to_contain_text("will not attach to the clinical patient")
    page.get_by_role("link", name="Add files").click()
    send(page, only(phantom_files(), "ct", "struct"))
    assert read_dvhs(page)["PTV"] == pytest.approx((4 / 3 * np.pi * 27, 61), rel=0.03)
    case = page.url

    page.get_by_label("% of prescription").check()
    expect(page.locator("#dvh-chart .xtitle")).to_have_text("Dose (% of prescription)")
    page.locator("#statistics").get_by_label("Body").uncheck()
    expect(page.locator("#dvh-chart .scatterlayer .trace")).to_have_count(4)
    page.get_by_label("Add a figure").fill("V30Gy")
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#statistics tbody .asked").first).to_contain_text("100.0%")

    page.get_by_role("link", name="start from an example").click()
    page.get_by_role("link", name="Example: prostate").click()
    page.get_by_role("button", name="Add a goal").click()
    page.get_by_label("Role").last.fill("SpinalCord")
    page.get_by_label("Goal").last.fill("Max < 10 Gy")
    page.get_by_role("button", name="Save").click()
    page.goto(case)
    page.get_by_label("Protocol").select_option(index=1)
    page.get_by_role("button", name="Apply").click()
    page.get_by_role("button", name="Confirm structures").click()
    page.get_by_role("button", name="Create report").click()
    expect(page.locator("#outcome")).to_contain_text("2 met, 1 not met, 7 not checked")


def test_the_real_cases_and_plans(reference_data, page):
    cases = reference_data / "cases"
    import_folder(page, cases / "breast-eclipse-imrt")
    ours, stored = read_dvhs(page), eclipse_dvhs(cases / "breast-eclipse-imrt")
    compared = [name for name, (cc, _) in stored.items() if cc > 10 and name != "BODY"]
    assert len(compared) == 5
    for name in compared:
        assert ours[name][0] == pytest.approx(stored[name][0], rel=0.03), name
        assert ours[name][1] == pytest.approx(stored[name][1], abs=0.14), name
    expect(page.locator("#prescription")).to_contain_text("Not known")

    import_folder(page, cases / "brain-raystation-vmat")
    assert max(mean_gy for _, mean_gy in read_dvhs(page).values()) > 15

    for folder, label in (("lung-monaco-vmat", "AVMAT"), ("lung-pinnacle-vmat", "VMAT.0")):
        import_folder(page, cases / folder)
        page.get_by_role("link", name=label, exact=True).click()
        page.get_by_label("I have checked that these are the same patient").check()
        page.get_by_role("button", name="Link them").click()
        assert read_dvhs(page)["PTV_LN"][1] > 5
        expect(page.locator("#notices")).to_contain_text("The user linked")

    plans = sorted((reference_data / "plans").iterdir())
    import_folder(page, reference_data / "plans")
    links = page.locator("#cases tbody td:first-child a")
    pages = dict(links.evaluate_all("links => links.map(a => [a.textContent.trim(), a.href])"))
    assert len(pages) == len(plans) == 14
    for path in plans:
        plan = pydicom.dcmread(path, force=True)
        page.goto(pages[plan.RTPlanLabel.strip()])
        rows = page.locator("#beams tbody tr").evaluate_all(CELLS)
        assert [int(row[0]) for row in rows] == [beam.BeamNumber for beam in plan.BeamSequence]
        if path.name in DECLINED:
            expect(page.locator("#declined")).to_contain_text(DECLINED[path.name])
            continue
        expect(page.locator("#beams .card-header")).to_contain_text("Supported")
        shown = {int(row[0]): row for row in rows}
        for beam in plan.FractionGroupSequence[0].ReferencedBeamSequence:
            if beam.get("BeamMeterset"):
                mu = float(shown[beam.ReferencedBeamNumber][4])
                assert mu == pytest.approx(beam.BeamMeterset, abs=0.051), path.name
        for beam in plan.BeamSequence:
            start_deg = float(shown[beam.BeamNumber][5].split()[0])
            assert start_deg == pytest.approx(beam.ControlPointSequence[0].GantryAngle, abs=0.051)
