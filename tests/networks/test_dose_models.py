from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy import ndimage

from rtqa.errors import InputError
from rtqa.networks.dose.anatomy import AROUND_DEG
from rtqa.networks.dose.basis import Sizes
from rtqa.networks.dose.fitting import Training, default_schedule, train_default, train_paper
from rtqa.networks.dose.lessons import Lesson
from rtqa.networks.dose.model import DoseModel, Predictor
from rtqa.networks.dose.paper import PaperLesson, PaperNetwork, PaperSizes, diagonal_batch
from rtqa.networks.training import Schedule
from rtqa.networks.weights import to_tensors
from rtqa.store.folders import STARTERS, ModelFolder

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def training(treatment, ball_patient):
    return Training(
        site="balls",
        trained_on="Synthetic balls.",
        treatment=treatment,
        schedule=replace(default_schedule(40), learning_rate=0.04),
        device=CPU,
        held_out=[ball_patient(20, x_mm=4, voxel_mm=5)],
    )


@pytest.fixture(scope="module", params=["beams", "arcs"])
def model(request, training, treatment, ball_patient):
    if request.param == "arcs":
        treatment = replace(treatment, gantry_deg=AROUND_DEG)
    lessons = [Lesson.of(ball_patient(radius_mm), treatment) for radius_mm in (17, 23)]
    sizes = Sizes(unet=(8, 8), view=8, head=16)
    model = train_default(lessons, replace(training, treatment=treatment), sizes)
    assert model.card.method == f"U-Net with learned {request.param}"
    return model


def saved_and_loaded(model):
    return DoseModel.from_folder(ModelFolder.from_files(model.to_folder().to_files()), CPU)


def test_it_learns_priorities_for_a_new_patient_with_other_voxels(model, training):
    (patient,) = training.held_out
    doses_gy, body = patient.doses_gy, patient.anatomy.body
    predictor = Predictor(saved_and_loaded(model).network, patient.anatomy)
    predicted = predictor.doses_gy(patient.priorities)
    assert_allclose(predictor.doses_gy(7 * patient.priorities), predicted, atol=1e-3)
    error_gy = np.abs(predicted - doses_gy)[:, body].mean()
    best_if_blind_gy = np.abs(doses_gy[0] - doses_gy[1])[body].mean() / 2
    assert error_gy < 0.65 * best_if_blind_gy
    assert not predicted[:, ~body].any()
    assert model.card.accuracy[0]["Dose score (Gy)"] == pytest.approx(error_gy, abs=0.001)
    assert_allclose(model.card.settings["priority_range"]["parotid_l"], [1 / 9, 9])


@pytest.mark.parametrize("priorities", [[[]], [1, 1], [[1, 0]], [[1, np.nan]]])
def test_wrong_priorities_are_refused(model, ball_patient, priorities):
    with pytest.raises(InputError, match="priorit"):
        Predictor(model.network, ball_patient().anatomy).doses_gy(priorities)


def test_a_folder_of_another_kind_is_refused(model, tmp_path):
    with pytest.raises(InputError, match="beam-data model, which does not predict"):
        DoseModel.load(STARTERS / "beam-data", CPU)
    with pytest.raises(InputError, match="not a model folder"):
        DoseModel.load(tmp_path, CPU)
    with pytest.raises(InputError, match="do not fit"):
        DoseModel.from_folder(replace(model.to_folder(), weights={}), CPU)


def test_the_papers_initialisation_recovers_its_four_coefficients(training, ball_patient):
    sizes = PaperSizes(pixels=20, blocks=0)
    patient = ball_patient()
    slices = PaperLesson.of(patient, training.treatment, sizes).slices
    slices = slices | {"between_cm": np.linspace(0, 3, len(slices["body"]))[:, None, None, None]}
    dose = 1 / (1 + 0.5 * slices["within_cm"] ** 1.4 + 0.7 * slices["between_cm"] ** 1.6)
    lesson = PaperLesson(slices=slices, doses=dose[None], priorities=np.ones((1, 2)), measures={})
    network = train_paper([lesson], replace(training, held_out=()), sizes).network
    assert_allclose(network.initialisation.logarithms.exp(), [0.5, 1.4, 0.7, 1.6], rtol=0.03)


def test_the_papers_block_equals_dense_layers_on_atrous_patches(treatment, ball_patient):
    torch.manual_seed(0)
    sizes = PaperSizes(pixels=90, blocks=1, units=5)
    lesson = PaperLesson.of(ball_patient(), treatment, sizes)
    batch = {name: each[2:3] for name, each in lesson.slices.items()}
    batch = to_tensors(batch | {"priorities": np.array([[2.0, 3.0]])}, CPU)
    network = PaperNetwork(treatment, sizes).requires_grad_(False)
    start = network.initialisation(batch)[0]
    maps = np.concatenate([batch["masks"][0].numpy() * [[[0.4]], [[0.6]]], start])
    patches = []
    for rate in (1, 3, 10):
        around = slice(45 - 4 * rate, 45 + 4 * rate + 1, rate)
        smooth = ndimage.uniform_filter(maps, (1, rate, rate), mode="constant")
        patches += smooth[:, around, around].ravel().tolist()
    (block,), leaky = network.blocks, torch.nn.LeakyReLU(0.2)
    raw = block.last(leaky(block.second(leaky(block.first(torch.tensor([*patches, 0.4, 0.6]))))))
    wanted = start[0, 45, 45] + 0.3 * raw / (1 + raw.abs())
    assert_allclose(network(batch)[0, :, 45, 45], wanted, atol=1e-5)


def test_the_papers_blocks_improve_on_its_initialisation(training, ball_patient):
    training = replace(
        training, schedule=Schedule(steps=60, learning_rate=0.003, falling_share=0.5)
    )
    errors = []
    for blocks in (0, 1):
        sizes = PaperSizes(pixels=20, blocks=blocks, units=8)
        lessons = [PaperLesson.of(ball_patient(mm), training.treatment, sizes) for mm in (17, 23)]
        model = saved_and_loaded(train_paper(lessons, training, sizes))
        errors.append(model.card.accuracy[0]["RMSE (%)"])
    assert errors[1] < 0.8 * errors[0]


def test_a_diagonal_batch_climbs_through_different_patients():
    lessons = [
        PaperLesson(
            slices={"level": np.arange(4), "patient": np.full(4, number)},
            doses=np.zeros((1, 4)),
            priorities=np.zeros((1, 0)),
            measures={},
        )
        for number in range(5)
    ]
    batch = diagonal_batch(lessons, 4, np.random.default_rng(0))
    assert batch["level"].tolist() == [0, 1, 2, 3]
    assert len(set(batch["patient"])) == 4
