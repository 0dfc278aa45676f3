from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume
from rtqa.networks.dose import validation
from rtqa.networks.dose.anatomy import Treatment, other_side
from rtqa.networks.dose.case_scores import CaseScores, mean_scores, reviews
from rtqa.networks.dose.fitting import Training
from rtqa.networks.dose.paper import PaperSizes
from rtqa.networks.dose.planned import NotCovered, Swapped, require_sides, with_dose
from rtqa.networks.dose.splits import hold_out, k_fold, size_sweep
from rtqa.networks.dose.stored import on_disk, read_patient, save_patient
from rtqa.networks.training import Schedule

PATIENTS = [*range(20), 3, 3, 7]  # some have several cases


def people(places):
    return {PATIENTS[place] for place in places}


def test_no_patient_is_on_both_sides_of_a_split():
    splits = [hold_out(PATIENTS, test_pct=30), *k_fold(PATIENTS, repeats=3), *size_sweep(PATIENTS)]
    for split in splits:
        assert sorted(split.training + split.test) == list(range(len(PATIENTS)))
        assert people(split.training).isdisjoint(people(split.test))
        assert len(people(split.training)) == 20 * split.training_pct / 100


def test_each_repeat_tests_every_case_once_and_deals_anew():
    splits = k_fold(PATIENTS, folds=4, repeats=2, seed=5)
    for repeat in (splits[:4], splits[4:]):
        assert sorted(place for split in repeat for place in split.test) == list(range(23))
    assert splits[:4] != splits[4:]
    assert splits == k_fold(PATIENTS, folds=4, repeats=2, seed=5) != k_fold(PATIENTS, folds=4)


def test_the_sweep_trains_on_every_patient_equally_often_at_each_ratio():
    splits = size_sweep(PATIENTS)
    assert Counter(each.training_pct for each in splits) == dict.fromkeys(range(10, 100, 10), 10)
    at_80 = Counter(p for each in splits if each.training_pct == 80 for p in people(each.training))
    assert at_80 == dict.fromkeys(range(20), 8)


def test_too_few_patients_are_refused_however_many_their_cases():
    with pytest.raises(InputError, match="at least 10 usable patients, not 2"):
        size_sweep([1, 2] * 10)
    assert len(hold_out([1, 2], test_pct=1).test) == 1
    assert hold_out([1], test_pct=0).test == ()


def test_a_validation_goes_on_after_its_last_finished_fold(ball_patient, tmp_path, monkeypatch):
    monkeypatch.setattr("rtqa.networks.dose.fitting._FALL_OFF", Schedule(steps=2))
    cases = [
        replace(ball_patient(radius_mm, voxel_mm=8), priorities=np.array([[1.0, 1], [1, 3]]))
        for radius_mm in (16, 20, 24)
    ]
    reports = []
    training = Training(
        site="ball",
        trained_on="",
        treatment=Treatment(
            targets=("ptv",), organs=("parotid_l",), priorities=("ptv", "parotid_l")
        ),
        schedule=Schedule(steps=1),
        device=torch.device("cpu"),
        progress=reports.append,
    )

    def folds(folder):
        sizes, splits = PaperSizes(pixels=15, blocks=1, units=2), k_fold("abc", folds=3)
        return validation.validate(cases, splits, training, sizes, folder=tmp_path / folder)

    next(folds("stopped"))
    training = replace(training, schedule=Schedule(steps=1, report_every=7, evaluate_every=3))
    resumed = list(folds("stopped"))
    assert len(reports) == 3
    assert resumed == list(folds("whole"))
    rows = {(row["side"], row["measure"]): row for row in validation.summary(resumed)}
    tested = [each.scores["rmse_pct"] for fold in resumed for each in fold.test.values()]
    assert rows["test", "rmse_pct"]["mean"] == pytest.approx(np.mean(tested))
    assert (rows["training", "rmse_pct"]["count"], rows["test", "pareto_anpd_pct"]["count"]) == (
        6,
        3,
    )
    assert rows["test", "pareto_rmse_pct"]["mean"] >= rows["test", "pareto_apd_pct"]["mean"] > 0


def test_a_patient_comes_back_from_disk_as_it_went(ball_patient, tmp_path):
    patient = ball_patient()
    save_patient(patient, tmp_path / "one.npz")
    (mapped,) = on_disk([read_patient(tmp_path / "one.npz")], tmp_path)
    np.testing.assert_allclose(mapped.doses_gy, patient.doses_gy, atol=1e-3)
    np.testing.assert_array_equal(mapped.anatomy.masks["ptv"], patient.anatomy.masks["ptv"])
    assert mapped.anatomy.prescriptions_gy == {"ptv": 60}
    assert not mapped.doses_gy.flags.owndata
    assert [path.name for path in tmp_path.iterdir()] == ["one.npz"]


def test_a_dose_grid_may_end_inside_the_body_only_where_the_dose_is_low(ball_patient):
    patient = ball_patient(radius_mm=8)
    grid, notes = patient.anatomy.grid, []
    steep_gy = 60 * (patient.doses_gy[1] / 60) ** 4

    def cut(slices):
        shorter = Grid(x_mm=grid.x_mm, y_mm=grid.y_mm, z_mm=grid.z_mm[slices:])
        return with_dose(patient.anatomy, Volume(shorter, steep_gy[slices:].copy()), notes)

    np.testing.assert_allclose(cut(3).doses_gy[0, 3:], steep_gy[3:], atol=1e-4)
    assert not cut(3).doses_gy[0, :2].any()
    assert "taken as 0" in notes[0]
    with pytest.raises(NotCovered, match="ends inside the body"):
        cut(6)


def test_a_pair_of_organs_must_lie_on_their_own_sides(ball_patient):
    anatomy, notes = ball_patient(organs=("parotid_l", "parotid_r")).anatomy, []
    require_sides(anatomy, notes)
    swapped = {other_side(role): mask for role, mask in anatomy.masks.items()}
    with pytest.raises(Swapped, match="each other's sides"):
        require_sides(replace(anatomy, masks=swapped), notes)
    del swapped["parotid_r"]
    require_sides(replace(anatomy, masks=swapped), notes)
    assert notes == ["parotid_l lies on the patient's other side, and is taken as it is named."]


def test_the_dvh_score_pools_the_errors_of_all_structures():
    cases = [
        CaseScores(
            scores={"dvh_score_gy": error_gy, "dose_score_gy": error_gy},
            prescriptions_gy={"ptv": 60},
            planned={role: {} for role in roles},
            predicted={},
        )
        for error_gy, roles in ((1, ["ptv"]), (2, ["ptv", "bladder", "rectum"]))
    ]
    assert mean_scores(cases) == pytest.approx({"dvh_score_gy": 1.7, "dose_score_gy": 1.5})


def test_a_plan_stands_out_when_it_is_worse_than_the_others_errors_explain():
    cases = [
        CaseScores(
            scores={},
            prescriptions_gy={"ptv": 60},
            planned={"rectum": {"mean": planned_gy}},
            predicted={"rectum": {"mean": 30.0}},
        )
        for planned_gy in (29, 30, 31, 30.5, 29.5, 30, 42)
    ]
    assert [each.verdict for each in reviews(cases, "abcdefg")] == ["pass"] * 6 + ["warn"]
    assert {each.verdict for each in reviews(cases, "aaabbcd")} == {"not_checked"}
