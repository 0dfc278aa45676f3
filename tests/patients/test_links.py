import pytest

from apps.patients import selectors
from apps.patients.models import Case, CaseLink, Patient
from apps.patients.services.analyses import prescription_set
from apps.patients.services.deletion import patient_delete
from apps.patients.services.links import link_create, link_delete
from apps.patients.services.reports import case_report_create, evaluation_report_create
from apps.reports.document import Document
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


@pytest.fixture
def planless(import_files):
    """A dose and its structures in one case, and the plan of another patient in a second."""
    files = only(phantom_files(), "plan", "dose", "struct")
    plan = edited(files.pop("plan.dcm"), SOPInstanceUID="2.25.8", PatientID="SYNTHETIC-2")
    import_files(files | {"plan.dcm": plan})
    return Case.objects.get(files__kind="dose")


def link_dose_to_the_other_plan(case, user):
    dose_uid = case.files.get(kind="dose").uid
    link_create(user=user, source_uid=dose_uid, target_uid="2.25.8", across_patients=True)


def test_reports_never_move_to_another_patient(planless, planner):
    document = Document(title="Note", verdict=None, summary="")
    report = case_report_create(user=planner, case=planless, kind="Note", document=document)
    with pytest.raises(InputError, match="reports under its own patient"):
        link_dose_to_the_other_plan(planless, planner)
    assert (report.cases.get(), CaseLink.objects.count()) == (planless, 0)


def test_a_given_prescription_follows_its_dose_into_another_case(planless, planner):
    prescription_set(user=planner, case=planless, prescription_gy=58)
    link_dose_to_the_other_plan(planless, planner)
    assert Case.objects.get(files__kind="dose").given_prescription_gy == 58


def test_another_release_analyses_a_case_afresh(import_files, monkeypatch):
    case = import_files(only(phantom_files(), "dose", "struct", "plan")).cases.get()
    assert case.is_analysed
    monkeypatch.setattr("apps.patients.models.__version__", "99")
    assert not case.is_analysed
