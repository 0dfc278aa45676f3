import numpy as np
import pytest

from rtqa.errors import InputError
from rtqa.store.folders import CARD, STARTERS, WEIGHTS, ModelCard, ModelFolder

FOLDER = ModelFolder(ModelCard(task="t", method="m", trained_on="Nothing."), {"w": np.eye(2)})


def test_a_saved_model_loads_unchanged(tmp_path):
    FOLDER.save(tmp_path)
    loaded = ModelFolder.load(tmp_path)
    assert loaded.card == FOLDER.card
    assert np.array_equal(loaded.weights["w"], np.eye(2))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({WEIGHTS: b"other"}, "checksum"),
        ({CARD: b"{"}, "not a model folder"),
        ({CARD: b'{"format_version": 99}'}, "newer rtqa"),
    ],
)
def test_an_altered_model_is_refused(change, words):
    with pytest.raises(InputError, match=words):
        ModelFolder.from_files(FOLDER.to_files() | change)


@pytest.mark.parametrize("folder", sorted(STARTERS.iterdir()), ids=lambda folder: folder.name)
def test_a_starter_is_small_and_states_its_held_out_accuracy(folder):
    card = ModelFolder.load(folder).card
    assert card.starter
    assert card.accuracy
    assert sum(file.stat().st_size for file in folder.iterdir()) < 10e6
