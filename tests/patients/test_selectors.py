import numpy as np
import pytest

from apps.common.extensions import Link
from apps.patients import selectors, storage
from apps.patients.extensions import Actions
from apps.patients.services.analyses import prescription_set
from rtqa.errors import InputError
from tests.patients.cases import only, phantom_files


def test_a_whole_case_gives_each_part(case):
    ct = selectors.ct_of(case)
    assert (ct.values_zyx.shape, ct.values_zyx.dtype) == ((20, 64, 64), np.float32)
    assert ct.at((0, 0, 0)) == pytest.approx(40)
    assert [each.name for each in selectors.structures_of(case)][:2] == ["Body", "PTV"]
    assert selectors.plan_of(case).supported
    [course] = selectors.doses_of(case)
    assert selectors.dose_of(case, course.key).at((0, 0, 0)) == pytest.approx(61.2, abs=0.01)
    assert (selectors.prescription_gy(case), selectors.case_notices(case)) == (60, [])


def test_a_plan_alone_has_no_other_parts(import_files):
    case = import_files(only(phantom_files(), "plan")).cases.get()
    assert selectors.ct_of(case) is None
    assert (selectors.structures_of(case), selectors.doses_of(case)) == ((), [])
    assert len(selectors.case_notices(case)) == 3
    with pytest.raises(InputError, match="Add the RT Dose"):
        selectors.dose_of(case, selectors.COURSE)


def test_a_lost_ct_array_is_made_again(case):
    storage.delete_folder("cases/ct")
    assert selectors.ct_of(case).grid.shape_zyx == (20, 64, 64)
    assert storage.ct_is_saved(case.outline["ct_key"])


def test_the_version_follows_the_prescription(case, planner):
    before = selectors.case_version(case)
    case = prescription_set(user=planner, case=case, prescription_gy=57)
    assert (selectors.prescription_gy(case), selectors.case_version(case) != before) == (57, True)


def test_only_the_same_patients_cases_are_comparable(case, import_files):
    again = import_files(only(phantom_files(variant=1), "plan", "dose")).cases.get()
    import_files(only(phantom_files(id="SYNTHETIC-2"), "plan"))
    assert list(selectors.comparable_cases(case)) == [again]


def test_an_action_is_offered_only_on_cases_that_it_can_use(case, import_files, planner):
    actions, link = Actions(), Link(label="Compare", url_name="patients:list")
    actions.add(link, shown_if=selectors.doses_of)
    bare = import_files(only(phantom_files(id="SYNTHETIC-2"), "plan")).cases.get()
    assert (actions.offered(planner, case), actions.offered(planner, bare)) == ([link], [])
