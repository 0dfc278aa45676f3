"""With a formula in the network's place, so that the answers are known."""

from dataclasses import asdict, replace

import numpy as np
import pytest

from rtqa.analysis.dvh import compute_dvhs
from rtqa.dicom.doses import read_dose
from rtqa.dicom.writing import Patient
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.structures import cuboid
from rtqa.networks.dose import prediction
from rtqa.networks.dose.anatomy import Treatment
from rtqa.networks.dose.contours import anatomy_of
from rtqa.networks.dose.export import write_predicted_dose
from rtqa.networks.dose.inputs import Choices, PatientParts
from rtqa.networks.dose.model import DoseModel
from rtqa.networks.dose.ranges import measure, range_of
from rtqa.networks.dose.scope import BeyondRange, SyntheticOnly
from rtqa.store.folders import ModelCard

TREATMENT = Treatment(
    targets=("ptv",),
    organs=("rectum", "femur_l"),
    priorities=("ptv", "rectum"),
    voxel_zyx_mm=(3, 3, 3),
)


def box(name, x_mm, y_mm, half_mm=10, kind=""):
    centre_mm = np.array([x_mm, y_mm, 0])
    return replace(cuboid(centre_mm - half_mm, centre_mm + half_mm), name=name, kind=kind)


BODY = box("Body", 0, 0, 50, "EXTERNAL")
ROLES = {"ptv": box("PTV", 0, 0), "rectum": box("Rectum", 0, 25), "femur_l": box("Femur_L", 40, 0)}
PATIENT = PatientParts(structures=[BODY, *ROLES.values()], synthetic=True)


class Ramp:
    """`share` of the prescription at y = 0, falling by 0.5% of that in a mm, times the ratio."""

    share = 1.05

    def __init__(self, network, anatomy):
        self.where, self._gy = anatomy.within_reach, self.share * anatomy.highest_gy
        self._y_mm = anatomy.grid.y_mm[np.nonzero(self.where)[1]]

    def points_gy(self, rows):
        slopes = [0.005 * rectum / ptv for ptv, rectum in rows]
        return np.float32(self._gy * (1 - np.outer(slopes, self._y_mm)))


@pytest.fixture
def predictor(monkeypatch):
    monkeypatch.setattr(prediction, "Predictor", Ramp)
    voxels = {"voxel_zyx_mm": (3, 3, 3), "exact_voxels": True}
    seen = anatomy_of(ROLES, {"ptv": 70}, body=BODY, ct=None, **voxels)
    settings = {
        "treatment": asdict(TREATMENT),
        "synthetic": True,
        "priority_range": {"rectum": [0.25, 4]},
        "planned_with": {"energy": "6 MV", "mlc": "Agility", "fractions": 29},
    }
    rows = range_of([measure(seen)])
    card = ModelCard(
        task="dose-ramp", method="", trained_on="", input_range=rows, settings=settings
    )
    return lambda patient=PATIENT, **choices: prediction.CasePredictor(
        DoseModel(card, None), patient, Choices(**choices)
    )


@pytest.mark.parametrize("gy", [70, 36.25])
def test_a_plan_is_normalised_to_d95_and_has_the_known_objectives(predictor, gy):
    plan = predictor(prescriptions_gy={"ptv": gy}).plan({"ptv": 2, "rectum": 4})
    # The dose is as 1 - y / 100. D95 is at y = 9 mm, and the rectum's D25 at y = 20 mm.
    assert plan.objectives_pct == pytest.approx({"ptv": 19.2 / 0.91, "rectum": 80 / 0.91}, abs=0.02)
    assert plan.dvhs["ptv"].dose_to_pct(95) == pytest.approx(gy)
    assert plan.dose.at((0, 9, 0)) == pytest.approx(gy, rel=2e-4)
    assert plan.normalised_by == pytest.approx(1 / 1.05 / 0.91, rel=2e-4)


def test_an_organ_at_the_skin_is_not_cooled_by_the_air(predictor):
    femur = predictor().plan().dvhs["femur_l"]
    assert femur.min_gy == pytest.approx(70 * 0.95 / 0.955, rel=1e-3)


def test_the_rt_dose_has_the_same_dvhs_and_states_its_priorities(predictor):
    case = predictor()
    plan = case.plan({"rectum": 3})
    dataset = write_predicted_dose(Patient.synthetic(), plan.dose, case.basis, plan.priorities)
    again = compute_dvhs(ROLES.values(), read_dose(dataset).volume)
    for ours, theirs in zip(plan.dvhs.values(), again, strict=True):
        for pct in (2, 25, 98):
            assert ours.dose_to_pct(pct) == pytest.approx(theirs.dose_to_pct(pct), abs=0.01)
    assert dataset.SeriesDescription == "PREDICTED ptv=1,rectum=3"
    assert "PTV 70 Gy in 29 fractions" in dataset.ImageComments


def test_a_surface_of_many_plans_agrees_with_each_alone(predictor):
    case = predictor()
    surface = case.surface(case.scope.priority_sets(30))
    assert (len(surface.priorities), len(surface.facets), surface.notes) == (30, 29, [])
    alone = case.plan(surface.priorities[-1]).objectives_pct
    assert surface.objectives_pct[-1] == pytest.approx(alone, abs=0.02)


def test_a_network_that_misses_the_prescription_is_doubted(predictor, monkeypatch):
    assert predictor().basis.warnings == []
    monkeypatch.setattr(Ramp, "share", 0.9)
    basis = predictor().basis
    assert "misses the prescription by -14%" in basis.errors_doubt
    assert basis.errors_doubt in basis.provenance()


def test_a_priority_just_past_the_range_is_flagged_and_one_further_is_refused(predictor):
    case = predictor()
    assert "extrapolated" in case.basis.provenance(case.plan({"rectum": 4.5}).priorities)[-1]
    assert case.basis.stretched(case.plan({"rectum": 4}).priorities) == []
    with pytest.raises(InputError, match="has seen only"):
        case.plan({"rectum": 6})


def test_an_implant_is_outside_a_synthetic_models_range(predictor):
    axis_mm = np.arange(-60.0, 61, 2)
    hu = np.zeros((61, 61, 61), np.float32)
    hu[25:36, 25:36, 42:53] = 3071
    ct = Volume(Grid(x_mm=axis_mm, y_mm=axis_mm, z_mm=axis_mm), hu)
    with pytest.raises(BeyondRange, match=r"\d cc of metal"):
        predictor(replace(PATIENT, ct=ct))


def test_a_target_that_is_left_out_is_warned_of_unless_it_lies_within(predictor):
    others = [box("PTV_Nodes", -25, 0), box("PTV_Boost", 0, 0, 5)]
    patient = replace(PATIENT, structures=[*PATIENT.structures, *others])
    basis = predictor(patient, structures={"ptv": "PTV"}).basis
    [warning] = basis.warnings
    assert warning.startswith("PTV_Nodes is not taken")
    assert "goals are too low" in warning
    assert any("PTV_Boost" in note for note in basis.notes)


def test_a_real_patient_needs_leave_and_a_prescription(predictor):
    real = replace(PATIENT, synthetic=False, planned_gy=(78.0,))
    with pytest.raises(SyntheticOnly):
        predictor(real, prescriptions_gy={"ptv": 60})
    with pytest.raises(InputError, match="Give the prescription of ptv"):
        predictor(real, real_patients=True)
    basis = predictor(real, real_patients=True, prescriptions_gy={"ptv": 60}).basis
    assert "only synthetic patients" in basis.errors_doubt
    assert "The case's plan prescribes 78 Gy, but the prediction is for 60." in basis.warnings
    assert basis.fractions is None


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"structures": {"rectum": "none"}, "beyond_range": True}, "rectum has no contour"),
        ({"structures": {"femur_l": "none"}}, "had femur_l, and this one has not"),
        ({"structures": {"rectum": "Body"}}, "Body is the outer contour"),
        ({"structures": {"ptv": "Proud"}}, "% of Proud lies outside Body"),
        ({"prescriptions_gy": {"ptv": 2}, "fractions": 30}, "Give the whole course"),
    ],
)
def test_what_cannot_be_predicted_is_refused(predictor, choices, message):
    patient = replace(PATIENT, structures=[*PATIENT.structures, box("Proud", 0, -45)])
    with pytest.raises(InputError, match=message):
        predictor(patient, **choices)
