"""The dose of a course, from its parts. Unless stated, a plan is 30 fractions of beams 1 and 2."""

import pytest

from rtqa.dicom.course import choose_basis, course_dose
from rtqa.dicom.doses import read_dose
from rtqa.dicom.writing import item, reference_to
from rtqa.errors import InputError
from tests.dicom import samples
from tests.dicom.samples import P

TWO_GROUPS = samples.plan(groups=[(25, (1, 2)), (5, (3,))])


def part(kind, gy, *beams, **options):
    return samples.dose(kind=kind, gy=gy, beams=beams, offsets=[0, 100], **options)


def course(*doses, plan=None, chosen=(), **options):
    by_uid = {dose.SOPInstanceUID: samples.reread(dose) for dose in doses}
    plan = samples.header(plan or samples.plan(setup_beams=[9]))
    basis = choose_basis(plan, map(samples.header, doses), chosen)
    return course_dose(basis, lambda header: read_dose(by_uid[header.uid]), **options)


@pytest.mark.parametrize(
    ("parts", "gy", "basis"),
    [
        ([("BEAM", 1.2, 1), ("BEAM", 0.8, 2), ("PLAN", 2)], 2, "PLAN dose as stored. Other"),
        ([("BEAM", 1.2, 1), ("BEAM", 0.8, 2)], 2, "sum of the doses of beams 1, 2"),
        ([("BEAM", 1.2, 1), ("BEAM", 0.8, 2), ("BEAM", 2, 1, 2)], 2, "beams 1, 2"),
        ([("BEAM", 1.2, 1), ("BEAM", 0.8, 2), ("BEAM", 5, 9)], 2, "beams 1, 2"),
        ([("PLAN", 1.2, 1), ("PLAN", 0.8, 2)], 2, "beams 1, 2"),
        ([("FRACTION", 60), ("BEAM", 36, 1)], 60, "holds all its fractions"),
        ([("FRACTION_SESSION", 2)], 60, "one fraction, times 30"),
        ([("BEAM_SESSION", 1.2, 1), ("BEAM_SESSION", 0.8, 2)], 60, "times 30"),
        ([("BEAM", 36, 1), ("BEAM_SESSION", 1.2, 1), ("BEAM_SESSION", 0.8, 2)], 60, "times 30"),
        ([("MULTI_PLAN", 70), ("PLAN", 60)], 60, "PLAN dose"),
    ],
)
def test_each_beam_and_fraction_counts_once(parts, gy, basis):
    found = course(*(part(*each) for each in parts))
    assert found.volume.at(P) == pytest.approx(gy)
    assert basis in found.basis
    assert found.fractions == 30


def test_fraction_groups_are_added_each_on_its_own_basis():
    found = course(part("FRACTION_SESSION", 2, group=1), part("BEAM", 15, 3), plan=TWO_GROUPS)
    assert found.volume.at(P) == pytest.approx(65)
    assert "of fraction group 1, times 25; plus" in found.basis
    assert found.fractions is None


@pytest.mark.parametrize(
    ("doses", "plan", "reason"),
    [
        ([part("BEAM", 1.2, 1)], None, "no separate dose for beam 2"),
        ([part("BEAM", 1.2), part("BEAM", 0.8)], None, "beams 1, 2"),
        ([part("CONTROL_POINT", 1, 1), part("BEAM", 1, 2)], None, "beam 1"),
        ([part("BEAM", 1, 1), part("BEAM", 1, 1), part("BEAM", 1, 2)], None, "2 dose files each"),
        ([part("PLAN", 60), part("PLAN", 61)], None, "Choose one"),
        ([part("FRACTION", 50, group=1)], TWO_GROUPS, "beam 3 of fraction group 2"),
        ([part("FRACTION", 50)], TWO_GROUPS, "fraction group 1"),
        ([part("MULTI_PLAN", 70)], None, "several plans"),
        ([part("PLAN", 1, DoseUnits="RELATIVE")], None, "not Gy"),
        ([part("FRACTION_SESSION", 2)], samples.plan(groups=[(None, (1,))]), "how many"),
    ],
)
def test_a_part_never_passes_for_the_whole(doses, plan, reason):
    with pytest.raises(InputError, match=reason):
        course(*doses, plan=plan)


def test_without_a_plan_only_a_whole_dose_is_used():
    assert choose_basis(None, [samples.header(part("PLAN", 2))]).terms
    assert "only one" in choose_basis(None, [samples.header(part("FRACTION", 2))]).sentence
    assert not choose_basis(None, [samples.header(part("BEAM", 2, 1))]).terms


def test_a_dose_of_two_plans_is_neither_one_whatever_its_label():
    dose = part("PLAN", 70)
    dose.ReferencedRTPlanSequence.append(reference_to("1.2", "1.9"))
    with pytest.raises(InputError, match="several plans"):
        course(dose)


def test_rivals_are_settled_by_choice_or_by_being_physical():
    one, other = part("PLAN", 60), part("PLAN", 61)
    assert course(one, other, chosen=[other.SOPInstanceUID]).volume.at(P) == pytest.approx(61)
    assert course(part("PLAN", 72, DoseType="EFFECTIVE"), one).volume.at(P) == pytest.approx(60)


def test_beams_on_different_grids_are_added_where_both_are_known():
    moved = part("BEAM", samples.ramp, 2, corner=(-28, -50, -50))
    found = course(part("BEAM", samples.ramp, 1), moved)
    assert found.volume.at(P) == pytest.approx(24.2)
    assert found.volume.values_zyx.min() > 0
    assert "different grids" in found.notes[0]


def test_a_label_that_does_not_fit_the_prescription_is_doubted_but_not_overruled():
    plan = samples.plan(DoseReferenceSequence=[item(TargetPrescriptionDose=60)])
    low = course(part("FRACTION", 2), plan=plan)
    assert (low.doubtful, low.volume.at(P)) == (True, pytest.approx(2))
    assert "far above" in course(part("FRACTION_SESSION", 60), plan=plan).notes[0]
    told = course(part("FRACTION", 2), plan=plan, holds_one_fraction=True)
    assert (told.doubtful, told.volume.at(P)) == (False, pytest.approx(60))
    assert "the user says" in told.basis
