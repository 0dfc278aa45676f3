"""A folder or zip as one case, from Python and from the command."""

import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from rtqa.cli import app
from rtqa.dicom.cases import group, read_case
from rtqa.dicom.uploads import read_uploads
from rtqa.errors import InputError
from tests.dicom import samples
from tests.dicom.samples import PATIENT, P, folder_of


def run(*arguments):
    return CliRunner().invoke(app, ["case", *map(str, arguments)], catch_exceptions=False)


@pytest.mark.parametrize("name", ["phantom", "phantom.zip"])
def test_the_demo_case_is_whole(tmp_path, name):
    run("demo", "--out", tmp_path / name, "--position", "FFP")
    shown = json.loads(run("show", tmp_path / name, "--json").stdout)
    assert (shown["lacking"], shown["notes"]) == ([], [])
    assert shown["ct"]["patient_position"] == "FFP"
    assert shown["dose"]["max_gy"] == pytest.approx(61.2, abs=0.01)
    assert "PTV" in run("show", tmp_path / name).stdout
    case = read_case(tmp_path / name)
    assert case.ct.volume.at([(0, 0, 0), (85, -10, 0), (-85, -10, 0)]) == pytest.approx(
        [40, -740, 0]
    )
    assert case.patient.frame_of_reference_uid == case.ct.frame_of_reference_uid


def test_what_is_lacking_is_refused_when_asked_for(tmp_path):
    (folder_of(tmp_path, samples.dose()) / "notes.txt").write_text("Exported today")
    case = read_case(tmp_path)
    assert case.dose.volume.at(P) == pytest.approx(12.1)
    assert "notes.txt" in case.case.notes[0]
    with pytest.raises(InputError, match="There is no CT"):
        case.ct.volume.at(P)


def test_an_empty_or_damaged_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no CT"):
        read_case(tmp_path)
    cut = folder_of(tmp_path, samples.dose(), samples.ct_slice(0)) / "1"
    cut.write_bytes(cut.read_bytes()[:-10])
    with pytest.raises(InputError, match="/1: it is cut short"):
        read_case(tmp_path)


def test_one_of_several_plans_must_be_named(tmp_path):
    folder_of(tmp_path, samples.plan(RTPlanLabel="A"), samples.plan(RTPlanLabel="B"))
    with pytest.raises(InputError, match="--plan"):
        read_case(tmp_path)
    assert read_case(tmp_path, plan="B").case.label == "B"


def test_objects_that_name_nothing_take_the_only_candidate_and_say_so(tmp_path):
    folder_of(tmp_path, samples.dose(), samples.structure_set(), *map(samples.ct_slice, (0, 2)))
    case = read_case(tmp_path).case
    assert [lack.part for lack in case.lacking] == ["plan"]
    assert case.notes[0].startswith("The dose refers to no structure set, so the only one")


def test_linking_asks_for_more_to_cross_frames(tmp_path):
    elsewhere = replace(PATIENT, frame_of_reference_uid="1.9")
    folder_of(tmp_path, samples.plan(), samples.structure_set(patient=elsewhere))
    with pytest.raises(InputError, match="--link-frames would use"):
        read_case(tmp_path, link=True).require("structures")
    assert "no registration" in read_case(tmp_path, link_frames=True).case.notes[0]


def test_linking_takes_all_the_beam_doses_of_one_plan_and_no_choice_of_two(tmp_path):
    beams = [samples.dose(kind="BEAM", beams=[n], gy=n) for n in (1, 2)]
    folder_of(tmp_path, samples.plan(), *beams, samples.structure_set(), samples.structure_set())
    assert not read_case(tmp_path).has("dose")
    linked = read_case(tmp_path, link=True)
    assert linked.dose.volume.at(P) == pytest.approx(3)
    assert not linked.has("structures")


def test_linking_does_not_pick_between_two_whole_doses(tmp_path):
    folder_of(tmp_path, samples.plan(), samples.dose(gy=1), samples.dose(gy=2))
    with pytest.raises(InputError, match="Several others"):
        read_case(tmp_path, link=True).require("dose")


@pytest.mark.parametrize(
    ("name", "needs_link", "structures", "max_gy"),
    [
        ("brain-raystation-vmat", False, 28, 52.495),
        ("breast-eclipse-imrt", False, 10, 14.681),
        ("lung-monaco-vmat", True, 15, 10.264),
        ("lung-pinnacle-vmat", True, 15, 59.381),
    ],
)
def test_real_cases(reference_data, name, needs_link, structures, max_gy):
    folder = reference_data / "cases" / name
    assert read_case(folder).has("structures") != needs_link
    case = read_case(folder, link=True)
    assert len(case.structure_set.structures) == structures
    assert case.dose.volume.values_zyx.max() == pytest.approx(max_gy, abs=1e-3)
    assert any("differ in patient ID" in note for note in case.case.notes) == needs_link


def test_every_real_plan_is_accepted_as_a_case(reference_data):
    files = sorted((reference_data / "plans").iterdir())
    read = read_uploads((path.name, path.read_bytes()) for path in files)
    assert len(group(file.header for file in read).cases) == len(files) == 14


@pytest.mark.parametrize("top", [samples.plan, samples.dose])
def test_a_case_without_structures_still_finds_its_ct(tmp_path, top):
    folder_of(tmp_path, top(), *map(samples.ct_slice, (25, 30)))
    case = read_case(tmp_path)
    assert case.ct.volume.at(P) == pytest.approx(1210)
    assert "refers to no CT, so the only one" in case.case.notes[0]


def test_but_not_one_of_two_nor_one_in_another_frame(tmp_path):
    two = [samples.ct_slice(0), samples.ct_slice(0, series="1.9")]
    assert not read_case(folder_of(tmp_path / "two", samples.plan(), *two)).has("ct")
    other = samples.ct_slice(0, FrameOfReferenceUID="1.9")
    assert not read_case(folder_of(tmp_path / "other", samples.plan(), other)).has("ct")


def test_a_dose_that_names_no_plan_takes_the_only_one(tmp_path):
    dose, plan = samples.dose(ReferencedRTPlanSequence=[]), samples.plan()
    case = read_case(folder_of(tmp_path, dose, plan))
    assert case.dose.fractions == 30
    assert case.case.notes[0].startswith("The dose refers to no plan, so the only one")
    folder_of(tmp_path, dose, plan, samples.plan(RTPlanLabel="B"))
    assert not read_case(tmp_path, plan="B").has("dose")


def test_an_unlabelled_dose_is_declined_as_that(tmp_path):
    plan = samples.plan()
    with pytest.raises(InputError, match="no Dose Summation Type"):
        read_case(folder_of(tmp_path, plan, samples.dose(plan=plan, kind=""))).require("dose")
