from pathlib import Path

import numpy as np
import torch

from rtqa.networks.dose.model import HEAD_AND_NECK, DoseModel
from rtqa.store.folders import STARTERS


def test_the_starter_is_small_and_describes_itself():
    card = DoseModel.load(STARTERS / HEAD_AND_NECK, torch.device("cpu")).card
    assert sum(each.stat().st_size for each in (STARTERS / HEAD_AND_NECK).iterdir()) < 10e6
    assert (card.task, card.starter) == (HEAD_AND_NECK, True)
    assert "OpenKBP" in card.trained_on
    assert card.accuracy
    assert card.input_range


def test_a_held_out_patient_is_predicted_with_no_ct_or_dose(reference_data, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from openkbp import run

    arrays = dict(np.load(reference_data / "openkbp" / "train" / "pt_164.npz"))
    planned_gy, _ = arrays.pop("dose_cgy") / 100, arrays.pop("ct")
    np.savez(tmp_path / "pt.npz", **arrays)
    model = DoseModel.load(STARTERS / HEAD_AND_NECK, torch.device("cpu"))
    assert run([tmp_path / "pt.npz"], model, save=tmp_path) == []
    error_gy = np.abs(np.load(tmp_path / "pt.npy") - planned_gy).sum()
    assert error_gy / arrays["possible_dose_mask"].sum() < 4.5
