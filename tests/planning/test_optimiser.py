import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from typer.testing import CliRunner

from rtqa.analysis.objectives import pareto_objectives_pct
from rtqa.cli import app
from rtqa.dicom.cases import read_case
from rtqa.dose.calculation import CaseParts, calculate
from rtqa.dose.complexity import plan_complexity
from rtqa.dose.demo import demo_model
from rtqa.errors import InputError
from rtqa.planning import cohort, optimiser
from rtqa.planning.anatomy import Anatomy, _roles
from rtqa.planning.motion import MOST_LEAF_MM_PER_DEG
from rtqa.planning.objective import Objective
from rtqa.planning.optimiser import Optimiser
from rtqa.planning.pelvis import synthetic_pelvis
from rtqa.planning.protocols import PRIORITY_SETS, PROTOCOLS, TRADED, Priorities

ONE_ARC = replace(PROTOCOLS["prostate-60"], control_points=90)


@pytest.fixture(scope="module", autouse=True)
def _stop_early():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(optimiser, "ROUGH_GAIN", 0.2)
        patch.setattr(optimiser, "LEAST_GAIN", 0.05)
        yield


@pytest.fixture(scope="module")
def planner():
    return Optimiser(Anatomy.of_seed(2), demo_model(), ONE_ARC)


@pytest.fixture(scope="module")
def balanced(planner):
    return planner.optimise(Priorities())


@pytest.fixture
def last(planner, balanced):
    return planner._first_plans[Priorities()][0]


def traded_pct(result):
    return pareto_objectives_pct(result.dvhs, {"ptv": 60}, TRADED)


def test_gradient_is_the_objectives_slope(planner, last):
    problem = planner.problem
    objective = Objective(ONE_ARC, Priorities(1, 3, 0.5), problem.samples)

    def evaluate(variables):
        return problem.evaluate(variables, objective, last.correction_gy_per_mu)

    random = np.random.default_rng(0)
    at = last.variables + random.normal(0, 2, last.variables.size)
    gradient = evaluate(at)[1]
    for part in (slice(None, -89), slice(-89, None)):  # leaves, then MU
        step = np.zeros(at.size)
        step[part] = 0.01 * np.sign(gradient[part]) * random.uniform(size=step[part].size)
        slope = (evaluate(at + step)[0] - evaluate(at - step)[0]) / 2
        assert slope == pytest.approx(gradient @ step, rel=0.02)


def test_estimate_alone_is_near_the_engine(planner, last):
    estimate_gy = planner.problem.estimate_gy(last.variables, 0 * last.correction_gy_per_mu)
    assert np.std(estimate_gy - last.at_samples_gy) < 0.02 * 3


def test_balanced_plan_is_clinical_and_deliverable(balanced):
    assert balanced.dvhs["ptv"].dose_to_pct(95) == pytest.approx(60, rel=0.001)
    assert traded_pct(balanced)["ptv"] < 10
    assert max(balanced.dvhs[side].dose_to_cc(0.01) for side in ("femur_l", "femur_r")) < 0.65 * 60
    assert balanced.converged
    assert balanced.objective == balanced.history[-1][1] < balanced.history[0][1] / 3
    assert plan_complexity(balanced.plan).breaches == ()
    points = balanced.plan.beams[0].points
    moves_mm = np.abs(np.diff(points.layers[0].positions_mm, axis=0)).max(axis=(1, 2))
    assert (moves_mm <= MOST_LEAF_MM_PER_DEG * np.abs(np.diff(points.gantry_deg))).all()


def test_priority_on_the_rectum_spares_it_at_the_ptvs_cost(planner, balanced):
    spared = planner.optimise(Priorities(rectum=20))
    before, after = traded_pct(balanced), traded_pct(spared)
    assert after["rectum"] < before["rectum"] - 2
    assert after["ptv"] > before["ptv"]
    assert planner.optimise(Priorities(2, 2, 2)).objective == balanced.objective


def test_command_goes_on_from_a_plan_and_writes_one_that_recalculates(tmp_path, balanced):
    from rtqa.dicom.plans import write_plan
    from rtqa.dicom.writing import to_bytes

    pelvis, case, start = synthetic_pelvis(2), tmp_path / "case", tmp_path / "start.dcm"
    pelvis.write(case)
    start.write_bytes(to_bytes(write_plan(balanced.plan, pelvis.patient())))
    arguments = ["optimise", str(case), "--out", str(tmp_path / "out"), "--start", str(start)]
    done = CliRunner().invoke(app, [*arguments, "--protocol", "prostate-60", "--json"])
    assert json.loads(done.stdout)["objective"] < 1.05 * balanced.objective
    assert "already holds" in str(CliRunner().invoke(app, arguments).exception)

    shutil.copytree(tmp_path / "out", case, dirs_exist_ok=True)
    loaded = read_case(case)
    written = loaded.dose.volume
    again = calculate(CaseParts.of(loaded), [demo_model()], grid=written.grid)
    assert loaded.plan.approval == "UNAPPROVED"
    assert_allclose(again.volume.values_zyx, written.values_zyx, atol=0.01)


def test_start_that_misses_the_ptv_is_refused(planner, balanced):
    (beam,) = balanced.plan.beams
    x, y, z = beam.isocentre_xyz_mm
    start = replace(balanced.plan, beams=(replace(beam, isocentre_xyz_mm=(x, y, z + 45)),))
    with pytest.raises(InputError, match="miss much of the PTV"):
        Optimiser(planner.anatomy, demo_model(), ONE_ARC, start=start).optimise(Priorities())


def test_structures_are_never_guessed(planner):
    structures = planner.anatomy.structures
    with pytest.raises(InputError, match="ptv could be PTV1 or PTV2"):
        _roles(structures, {})
    with pytest.raises(InputError, match="“Anus” must name exactly one"):
        _roles(structures, {"ptv": "ptv1", "rectum": "Anus"})
    with pytest.raises(InputError, match="two roles"):
        _roles(structures, {"ptv": "Bladder", "bladder": "Bladder"})


@pytest.mark.parametrize("text", ["ptv=0", "ptv=nan", "liver=1", "ptv=0,5", "ptv=a", "ptv=1,ptv=2"])
def test_bad_priorities_are_refused(text):
    with pytest.raises(InputError):
        Priorities.parse(text)


def test_only_the_ratios_of_priorities_count():
    assert Priorities.parse(" PTV = 2, rectum=4 ,bladder=2").share("rectum") == 1.5
    assert len(set(PRIORITY_SETS)) == 25
    assert PRIORITY_SETS[0] == Priorities()


def test_patients_with_few_plans_share_out_all_the_priorities():
    assert cohort.sets_of(5, 25) == list(PRIORITY_SETS)
    few = [cohort.sets_of(seed, 4) for seed in range(8)]
    assert {each[0] for each in few} == {Priorities()}
    assert {priorities for each in few for priorities in each} == set(PRIORITY_SETS)


def test_prescription_in_cgy_is_refused():
    with pytest.raises(InputError, match="whole course in Gy"):
        replace(ONE_ARC, prescription_gy=6000)


def test_cohort_is_resumable_and_keeps_to_one_recipe(tmp_path):
    def make(seeds, plans=1):
        return list(cohort.make_cohort(tmp_path, seeds, plans, ONE_ARC, demo_model(), workers=1))

    assert make([]) == []
    cohort.patient_path(tmp_path, 0).write_bytes(b"done before")
    assert make([0, 1]) == [1]
    assert cohort.patient_path(tmp_path, 0).read_bytes() == b"done before"
    with np.load(cohort.patient_path(tmp_path, 1)) as stored:
        assert stored["dose_steps"].shape == (1, *(stored[f"{a}_mm"].size for a in "zyx"))
        assert 100 < stored["dose_steps"].max() * cohort.DOSE_STEP_PCT < 115
        assert stored["objectives_pct"][0, 0] < 10
    with pytest.raises(InputError, match="another protocol"):
        make([0, 1], plans=2)
