import pytest

from apps.patients import selectors
from apps.patients.models import Case, CaseLink, Patient
from apps.patients.services.deletion import patient_delete
from apps.patients.services.links import link_create, link_delete
from apps.patients.services.reports import evaluation_report_create
from rtqa.errors import InputError
from tests.patients.cases import only, phantom_files
from tests.patients.samples import edited


def ends(suggestion):
    return {name: suggestion[name] for name in ("source_uid", "target_uid")}


@pytest.fixture
def unlinked(import_files):
    """A plan and dose, beside a structure set with other patient details and another UID."""
    files = only(phantom_files(), "plan", "dose", "struct")
    files["structures.dcm"] = edited(
        files["structures.dcm"], SOPInstanceUID="2.25.7", PatientID="SYNTHETIC-2"
    )
    return import_files(files).cases.get(files__kind="plan")


def test_linking_across_patients_needs_confirming_and_is_reported(unlinked, planner, client_as):
    [suggestion] = unlinked.outline["suggestions"]
    client = client_as("planner")
    assert "Confirm this" in client.post("/patients/links/", ends(suggestion), follow=True).text
    assert (Patient.objects.count(), CaseLink.objects.count()) == (2, 0)
    client.post("/patients/links/", ends(suggestion) | {"across_patients": "on"})
    case = Case.objects.get()
    assert (case, Patient.objects.count()) == (unlinked, 1)
    notice = evaluation_report_create(user=planner, case=case).document["notices"][0]
    assert notice.startswith("The user linked the plan")
    assert notice.endswith("They differ in patient ID.")


def test_removing_a_link_parts_the_patients_again(unlinked, planner):
    link = link_create(
        user=planner, **ends(unlinked.outline["suggestions"][0]), across_patients=True
    )
    link_delete(user=planner, link=link)
    unlinked.refresh_from_db()
    assert (Case.objects.count(), Patient.objects.count()) == (2, 2)
    with pytest.raises(InputError, match="no structure set"):
        unlinked.dosed_summary()


def test_a_patient_whose_files_another_borrows_is_not_deleted(unlinked, import_files, physicist):
    def refer(plan):
        plan.ReferencedStructureSetSequence[0].ReferencedSOPInstanceUID = "2.25.7"

    plan = phantom_files()["plan.dcm"]
    own = edited(plan, refer, SOPInstanceUID="2.25.8", PatientID="SYNTHETIC-2")
    lender = import_files({"plan.dcm": own}).cases.get().patient
    link_create(user=physicist, source_uid=unlinked.key, target_uid="2.25.7", across_patients=True)
    with pytest.raises(InputError, match="Remove that link"):
        patient_delete(user=physicist, patient=lender)


def test_of_two_plan_doses_the_user_chooses_one(import_files, planner):
    files = dict(phantom_files())

    def halve(dose):
        dose.DoseGridScaling = f"{dose.DoseGridScaling / 2:.8g}"

    files["half.dcm"] = edited(files["dose.dcm"], halve, SOPInstanceUID="2.25.9")
    case = import_files(files).cases.get()
    assert (case.incomplete, len(selectors.doses_of(case))) == (True, 2)
    for suggestion in case.outline["suggestions"]:
        link_create(user=planner, **ends(suggestion))
        case = Case.objects.get()
        course, other = (selectors.dose_of(case, each.key) for each in selectors.doses_of(case))
        ratio = 0.5 if suggestion["source_uid"] == "2.25.9" else 2
        assert course.at((0, 0, 0)) / other.at((0, 0, 0)) == pytest.approx(ratio, rel=1e-4)
        assert case.summary()["dose"]["max_gy"] == course.values_zyx.max()
