"""On rows made by hand, since mapping reads only a case's stored analysis."""

import uuid

import pytest

from apps.dosetraining.candidates import CandidateFilter, candidates
from apps.dosetraining.names import names_of, suggested_roles
from apps.dosetraining.services import cohorts
from apps.dosetraining.survey import Survey
from apps.patients.models import Analysis, Case, Patient
from apps.patients.services.locking import site_key
from apps.patients.services.protocols import alias_save
from rtqa.dicom.identity import Identity
from rtqa.dicom.pseudonyms import Pseudonyms
from rtqa.errors import InputError

pytestmark = pytest.mark.django_db

TWO_LEVELS = [{"role": "ptv70", "prescription_gy": 70}, {"role": "ptv56", "prescription_gy": 56}]


def stored(doses_gy, *, gy=70, angles=None, arcs=((181, 358, "CW"),), couch_deg=0, **others):
    """`doses_gy` is each structure's even dose. An arc has its start, travel and direction."""
    keys = "gantry_start_deg", "gantry_travel_deg", "gantry_direction"
    beams = [
        {"purpose": "treatment", "radiation": "photon", "couch_deg": couch_deg}
        | {"technique": "static" if angles else "VMAT"}
        | {"patient_position": others.get("position", "HFS"), **dict(zip(keys, each, strict=True))}
        for each in ([(angle, 0, None) for angle in angles] if angles else arcs)
    ]
    drawn = [
        {"number": n, "name": name, "kind": "", "d50_gy": dose_gy, "d95_gy": dose_gy}
        for n, (name, dose_gy) in enumerate({"Body": 0, **doses_gy}.items())
    ]
    case = Case(
        patient=Patient.objects.create(identifier=others.get("id", "")),
        key=uuid.uuid4().hex,
        contents=uuid.uuid4().hex,
        outline={
            "lacking": [{"part": part, "sentence": "Add it."} for part in others.get("lacking", ())]
        },
    )
    case.analysed = case.analysis_key
    case.save()
    summary = {"structures": drawn, "dvhs": drawn, "plan": {"beams": beams}, "ct": None}
    summary |= {"prescription_gy": gy, "problems": {}, "doubts": others.get("doubts", [])}
    Analysis.objects.create(case=case, summary=summary, curves=b"")
    return case


def reasons(cohort):
    cohort.refresh_from_db()
    return [[each.label for each in row.problems] for row in Survey(cohort).rows]


def test_each_case_that_cannot_be_used_has_its_reason(cohort_of, client_as):
    cohort = cohort_of(
        stored({"PTV": 70}),
        stored({"PTV": 70}, lacking=["dose"]),
        stored({"PTV": 70}, doubts=["The dose may be one fraction's."]),
        stored({"PTV": 70}, position="HFP"),
        stored({"PTV": 70}, gy=None),
        stored({"PTV": 50}),
        stored({"PTV": None}),
        stored({"PTV": 70}, angles=[0, 120, 240]),
        stored({"Tumour": 70}),
        stored({"PTV": 70, "PTV_boost": 78}),
        organs=[],
    )
    assert reasons(cohort) == [
        [],
        ["No whole-course dose"],
        ["Doubtful dose"],
        ["Other position"],
        ["No prescription"],
        ["Dose unlike the prescription"],
        ["Dose grid too small"],
        ["Other beams"],
        ["No target"],
        ["Doubtful structures"],
    ]
    page = client_as("viewer").get(cohort.get_absolute_url(), {"reason": "Other position"}).text
    assert "1 of 10" in page
    assert "lies HFP" in page
    assert "PTV_boost" not in page


@pytest.mark.parametrize("page", ["cases/", "roles/", "names/", "rename/", "train/", "delete/"])
def test_only_a_physicist_changes_a_cohort(cohort_of, client_as, page):
    assert client_as("planner").post(f"/dosetraining/{cohort_of().pk}/{page}").status_code == 403


def test_one_answer_maps_a_name_in_every_case(cohort_of, physicist, client_as):
    cases = [stored({"PTV_7000": 70, "PTV low": 56, "PTV eval": 70, "Myelon": 9}) for _ in range(2)]
    cases.append(stored({"PTV70": 70, "Spinal Cord": 9}))
    cohort = cohort_of(*cases, targets=TWO_LEVELS, organs=["spinalcord"])
    assert reasons(cohort) == [["Doubtful structures"]] * 2 + [[]]
    assert {each.name for each in names_of(Survey(cohort)) if each.could_be} == {"PTV low"}

    alias_save(user=physicist, name="myelon", role="SpinalCord")
    answers = {f"name-{b'ptv_low'.hex()}": "ptv56", "rest_unused": "on"}
    assert (
        client_as("physicist").post(f"/dosetraining/{cohort.pk}/names/", answers).status_code == 302
    )
    assert reasons(cohort) == [[]] * 3
    first, _, last = (row.structures for row in Survey(cohort).rows)
    assert first == {"ptv70": "PTV_7000", "ptv56": "PTV low", "spinalcord": "Myelon"}
    assert last == {"ptv70": "PTV70", "spinalcord": "Spinal Cord"}


def test_what_is_said_of_one_case_overrules_the_cohort(cohort_of, api_as, client_as):
    case = stored({"PTV70": 66, "Cord": 9, "SpinalCord": 9}, gy=66)
    cohort = cohort_of(case, targets=TWO_LEVELS[:1], organs=["spinalcord"])
    assert reasons(cohort) == [["Doubtful structures", "Other prescription"]]
    address = f"/api/v1/dose-cohorts/{cohort.pk}/case/"
    said = {
        "case": case.pk,
        "prescriptions_gy": {"ptv70": 66},
        "structures": {"spinalcord": "Cord"},
    }
    (row,) = api_as("physicist").post(address, said).json()["rows"]
    assert (row["problems"], row["prescriptions_gy"]) == ([], {"ptv70": 66})
    assert row["structures"]["spinalcord"] == "Cord"
    refusal = api_as("physicist").post(address, said | {"structures": {"ptv70": "Nothing"}})
    assert "exactly one" in refusal.json()["detail"]

    page = f"/dosetraining/{cohort.pk}/cases/{case.pk}/"
    client_as("physicist").post(page, {"structure-spinalcord": "=", "dose-ptv70": "66"})
    assert Survey(cohort).usable[0].structures == {"ptv70": "PTV70"}
    assert "No usable case has spinalcord" in Survey(cohort).lacks


def test_roles_are_suggested_from_names(cohort_of):
    cohort = cohort_of(stored({"PTV 56Gy": 56, "PTV_7000": 70, "Lt Parotid": 9, "ring": 9}))
    assert suggested_roles(Survey(cohort)) == ({"ptv70": 70, "ptv56": 56}, ["parotid_l"])


def test_beams_come_from_the_plans_as_the_patient_sees_them_or_are_asked(cohort_of, physicist):
    prone = [stored({"PTV": 70}, angles=[0, 90 + turn], position="HFP") for turn in (0, 0, 5)]
    treatment = Survey(cohort_of(*prone, organs=[])).treatment()
    assert (treatment.gantry_deg, treatment.patient_position) == ((180, 270), "HFP")

    cohort = cohort_of(stored({"PTV": 70}), stored({"PTV": 70}, angles=[0]), organs=[])
    assert "share no arrangement" in Survey(cohort).lacks
    cohorts.cohort_change(user=physicist, cohort=cohort, beams="arcs")
    assert reasons(cohort) == [[], ["Other beams"]]


def test_partial_and_non_coplanar_arcs_are_not_taken_for_full_ones(cohort_of, physicist):
    plans = [
        {},
        {"arcs": [(181, 179, "CW"), (179, 179, "CCW")]},  # two halves of the circle
        {"arcs": [(180, 720, "both")]},
        {},
        {"arcs": [(0, 179, "CW"), (179, 179, "CCW")]},  # one half, twice
        {"arcs": [(0, 360, "both")]},
        {"couch_deg": 90},
    ]
    cohort = cohort_of(*(stored({"PTV": 70}, **each) for each in plans), organs=[])
    assert reasons(cohort) == [[]] * 4 + [["Other beams"]] * 3
    cohorts.cohort_change(user=physicist, cohort=cohort, beams="arcs")
    assert reasons(cohort) == [[]] * 6 + [["Other beams"]]


def test_one_fraction_is_left_out_and_mixed_prescriptions_are_pointed_out(
    cohort_of, physicist, client_as
):
    cohort = cohort_of(*(stored({"PTV": gy}, gy=gy) for gy in (2, 60, 60, 78)), organs=[])
    assert reasons(cohort) == [["Other prescription"], [], [], []]
    assert "prescribed 60 to 78 Gy" in client_as("viewer").get(cohort.get_absolute_url()).text
    said = {"structures": {}, "prescriptions_gy": {"ptv": 2}}
    cohorts.member_set(user=physicist, member=cohort.members.first(), **said)
    assert reasons(cohort) == [[]] * 4


def test_a_plan_that_states_no_prescription_must_have_the_cohorts_dose(cohort_of):
    cases = [stored({"PTV": gy}, gy=None) for gy in (66, 71, 78)]
    cohort = cohort_of(*cases, targets=[{"role": "ptv", "prescription_gy": 70}], organs=[])
    unlike = ["Dose unlike the prescription"]
    assert reasons(cohort) == [unlike, [], unlike]


def test_a_patient_and_their_pseudonym_are_one_person(cohort_of):
    pseudonym = Pseudonyms(bytes.fromhex(site_key().secret)).identity(Identity("7", "", "")).id
    cohort = cohort_of(*(stored({}, id=each) for each in ("7", pseudonym, "8", "", "")))
    first, second, *others = (row.patient for row in Survey(cohort).rows)
    assert first == second
    assert len({first, *others}) == 4


def test_synthetic_and_real_patients_never_share_a_cohort(cohort_of):
    real, synthetic = stored({}), stored({}, id="SYNTHETIC-PELVIS-1")
    demo = stored({})
    Case.objects.filter(pk=demo.pk).update(demo=True)
    assert list(candidates(cohort_of())) == [real]
    assert list(candidates(cohort_of(source="synthetic"))) == [demo, synthetic]
    for cases, source in (([real, synthetic], "clinic"), ([demo], "clinic"), ([real], "synthetic")):
        with pytest.raises(InputError, match="cannot join"):
            cohort_of(*cases, source=source)
    cohort = cohort_of(real)
    Case.objects.filter(pk=real.pk).update(patient=synthetic.patient)  # as a link does
    assert reasons(cohort) == [["Other kind of patient"]]


def test_filters_narrow_the_candidates(cohort_of, api_as):
    wanted = stored({"Rektum ä": 9}, gy=60)
    others = stored({"Rektum Ä": 9}, gy=None), stored({"Lung": 9}, gy=70, angles=[0])
    cohort = cohort_of()
    address = f"/api/v1/dose-cohorts/{cohort.pk}/candidates/"
    asked = {"structure": "tum Ä", "least_gy": 60, "most_gy": 60}
    assert api_as("physicist").post(address, asked).json() == {"cases": [wanted.pk]}
    assert list(CandidateFilter({"technique": "fixed"}, candidates(cohort)).qs) == [others[1]]


@pytest.mark.parametrize(
    ("changes", "refusal"),
    [
        ({"organs": ["ptv"]}, "only once"),
        ({"organs": ["<b>"]}, "cannot be a role"),
        ({"targets": [{"role": "ptv", "prescription_gy": 7000}]}, "in Gy"),
        ({"targets": [{"role": "ptv"}]}, "required"),
        ({"symmetric": True}, "on both sides"),
        ({"beams": "fixed"}, "angles"),
        ({"source": "synthetic"}, "cannot change"),
        ({"voxel_mm": 0.5}, "greater than"),
    ],
)
def test_unsound_roles_are_refused_and_change_nothing(cohort_of, api_as, changes, refusal):
    api, address = api_as("physicist"), f"/api/v1/dose-cohorts/{cohort_of().pk}/"
    before = api.get(address).json()
    response = api.patch(address, changes)
    assert (response.status_code, refusal in response.text) == (400, True)
    assert api.get(address).json() == before
