import itertools
import json
import random
from dataclasses import replace

import pytest

from rtqa.dicom.cases import Link, check_link, find_conflicts, group, propose
from rtqa.dicom.headers import Header
from rtqa.errors import InputError
from tests.dicom import samples
from tests.dicom.samples import PATIENT, header

CT = [samples.ct_slice(z) for z in range(5)]
SET = samples.structure_set(ct=CT)
PLAN = samples.plan(SET)
PARTS = {
    "ct": [header(image) for image in CT],
    "structures": [header(SET)],
    "plan": [header(PLAN)],
    "dose": [header(samples.dose(plan=PLAN))],
}
ALL = [each for part in PARTS.values() for each in part]
*SLICES, STRUCTURES, THE_PLAN, DOSE = ALL


def lacks(case):
    return [lack.part for lack in case.lacking]


def case_of(grouping, member):
    return next(case for case in grouping.cases if member in case.headers)


def test_headers_survive_json():
    assert [Header.from_json(json.loads(json.dumps(each.to_json()))) for each in ALL] == ALL
    assert "Synthetic" not in repr(group(ALL))


def test_order_and_repeats_do_not_matter():
    whole = group(ALL)
    (case,) = whole.cases
    assert (case.key, case.lacking, case.notes, case.suggestions) == (THE_PLAN.uid, (), (), ())
    for seed in range(10):
        assert group(random.Random(seed).sample(ALL * 2, 2 * len(ALL))) == whole


@pytest.mark.parametrize("count", [1, 2, 3])
def test_any_parts_may_come_first(count):
    for present in itertools.combinations(PARTS, count):
        headers = [each for part in present for each in PARTS[part]]
        (patient,) = group(headers).patients
        assert {each for case in patient.cases for each in case.headers} == set(headers)
        for case in patient.cases:
            assert set(lacks(case)) == set(PARTS) - {each.kind for each in case.headers}
            assert (case.key == THE_PLAN.uid) == bool(case.plan or case.doses)


def test_missing_slices_are_counted():
    (case,) = group(ALL[2:]).cases
    assert "lacks 2 of the 5 slices" in case.lacking[0].sentence
    assert (
        lacks(group([*SLICES[:2], *SLICES[3:], header(samples.ct_slice(5))]).cases[0])[0]
        == "slices"
    )


def test_plans_share_a_structure_set():
    cases = group([*ALL, header(samples.plan(SET))]).cases
    assert sorted(map(lacks, cases)) == [[], ["dose"]]


def test_a_mismatched_reference_is_suggested_and_never_assumed():
    plan = header(samples.plan("1.9"))
    headers = [*SLICES, STRUCTURES, plan]
    case = case_of(group(headers), plan)
    assert lacks(case) == ["ct", "structures", "dose"]
    (suggestion,) = case.suggestions
    assert suggestion.link == Link(plan.uid, STRUCTURES.uid)
    (linked,) = group(headers, [suggestion.link]).cases
    assert lacks(linked) == ["dose"]
    assert linked.notes == (
        "The user linked the plan “Plan” to the structure set “Set”. "
        "The plan refers to another structure set.",
    )


@pytest.mark.parametrize(
    ("changes", "choice", "said"),
    [
        ({"id": "S-101"}, "across_patients", "patient ID"),
        ({"name": "Synthetic^Other"}, "across_patients", "patient name"),
        ({"birth_date": "19610101"}, "across_patients", "patient birth date"),
        ({"frame_of_reference_uid": "1.9"}, "across_frames", "frames of reference"),
    ],
)
def test_even_a_matching_reference_needs_a_choice_to_cross(changes, choice, said):
    dose = header(samples.dose(plan=PLAN, patient=replace(PATIENT, **changes)))
    headers, link = [THE_PLAN, dose], Link(dose.uid, THE_PLAN.uid)
    apart = group(headers, [link])
    assert len({case.key for case in apart.cases}) == 2
    assert len(apart.patients) == (2 if choice == "across_patients" else 1)
    assert bool(apart.patients[0].notes) == (said in ("patient name", "patient birth date"))
    with pytest.raises(InputError, match=f"{said}.*Confirm"):
        check_link(headers, link)
    chosen = replace(link, **{choice: True})
    assert [each.link for each in case_of(apart, THE_PLAN).suggestions] == [chosen]
    (case,) = group(headers, [chosen]).cases
    assert said in case.notes[0]


def test_the_doses_speak_for_a_plan_with_no_frame():
    plan = samples.plan(SET, FrameOfReferenceUID="")
    moved = header(samples.dose(plan=plan, FrameOfReferenceUID="1.9"))
    assert "structures" in lacks(case_of(group([STRUCTURES, header(plan), moved]), moved))


def test_a_plan_with_no_frame_does_not_let_a_linked_dose_cross_frames():
    plan = header(samples.plan(SET, FrameOfReferenceUID=""))
    moved = header(samples.dose(FrameOfReferenceUID="1.9"))
    headers, links = [STRUCTURES, plan, moved], [Link(moved.uid, plan.uid)]
    case = case_of(group(headers, links), moved)
    assert "structures" in lacks(case)
    assert case.suggestions[0].link.across_frames


def test_spelling_and_blanks_are_not_differences_unless_ambiguous():
    loose = header(samples.plan(patient=replace(PATIENT, name="SYNTHETIC, RAMP^^", birth_date="")))
    assert len(group([loose, STRUCTURES]).patients) == 1
    twin = header(samples.plan(patient=replace(PATIENT, birth_date="19610101")))
    assert len(group([loose, STRUCTURES, twin]).patients) == 3


def test_files_without_an_id_are_one_patient_only_within_a_study():
    nobody = replace(PATIENT, id="", name="")
    plans = [samples.plan(patient=replace(nobody, study_uid=uid)) for uid in ("1.1", "1.1", "1.2")]
    assert sorted(len(p.cases) for p in group(map(header, plans)).patients) == [1, 2]


def test_one_uid_with_two_contents_is_a_conflict():
    altered = header(samples.dose(plan=PLAN, gy=3, SOPInstanceUID=DOSE.uid), "again.dcm")
    grouping = group([*ALL, altered])
    assert grouping.conflicts[0].sentence.startswith("again.dcm and file.dcm have the same UID")
    assert lacks(grouping.cases[0]) == ["dose"]


def test_the_same_object_from_another_sender_is_no_conflict():
    image = samples.ct_slice(0)
    first = header(image)
    image.file_meta.SourceApplicationEntityTitle = "ARCHIVE"
    assert not find_conflicts([first, header(image)])


def test_a_series_of_two_patients_is_a_conflict():
    stranger = header(samples.ct_slice(9, patient=replace(PATIENT, id="S-101")))
    grouping = group([*ALL, stranger])
    assert "differ in patient" in grouping.conflicts[0].sentence
    assert lacks(grouping.cases[0]) == ["ct"]


def test_linking_one_of_two_rival_doses_chooses_it():
    rival = header(samples.dose(plan=PLAN, gy=3))
    (case,) = group([*ALL, rival]).cases
    assert {each.source for each in case.suggestions} == {DOSE, rival}
    links = [Link(DOSE.uid, THE_PLAN.uid), Link(rival.uid, THE_PLAN.uid)]
    for made in (links[1:], links):
        (case,) = group([*ALL, rival], made).cases
        assert [term.dose for term in case.basis.terms] == [rival]


def test_a_dose_without_its_plan_can_take_structures():
    headers = [*SLICES, STRUCTURES, DOSE]
    (case,) = group(headers, [propose(headers, DOSE.uid, STRUCTURES.uid).link]).cases
    assert lacks(case) == ["plan"]
    with pytest.raises(InputError, match="cannot be linked"):
        propose(headers, STRUCTURES.uid, DOSE.uid)
