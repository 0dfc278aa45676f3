import subprocess
import sys
from dataclasses import asdict, astuple, replace
from types import SimpleNamespace

import numpy as np
import pytest

from rtqa.dose.demo import demo_model
from rtqa.errors import InputError
from rtqa.networks.dose.anatomy import Treatment
from rtqa.networks.dose.scope import Scope, fitting_task
from rtqa.planning.protocols import PRIORITY_SETS
from rtqa.scans.scan import Energy
from rtqa.store.folders import ModelCard


def scope_of(treatment, **settings):
    settings["treatment"] = asdict(treatment)
    return Scope.of(ModelCard(task="dose-any", method="", trained_on="", settings=settings))


PELVIS = scope_of(
    Treatment(
        targets=("ptv",),
        organs=("bladder", "rectum", "femur_l", "femur_r"),
        priorities=("ptv", "bladder", "rectum"),
    ),
    priority_range={"bladder": [1 / 9, 9], "rectum": [1 / 9, 9]},
    planned_with={"energy": "6 MV", "mlc": demo_model().head.mlc.name},
)
NECK = scope_of(
    Treatment(targets=("ptv70",), organs=("brainstem", "spinalcord", "larynx", "esophagus", "lips"))
)


def test_the_usual_sets_are_the_cohorts():
    found = [list(each.values()) for each in PELVIS.priority_sets()]
    assert found[0] == [1, 1, 1]
    assert np.array(sorted(found)) == pytest.approx(
        np.array(sorted(map(astuple, PRIORITY_SETS))), 1e-5
    )
    assert NECK.priority_sets() == [{}]


@pytest.mark.parametrize("count", [5, 40, 500])
def test_any_number_of_sets_spans_the_range(count):
    found = [tuple(PELVIS.priorities(each).values()) for each in PELVIS.priority_sets(count)]
    assert len(set(found)) == count
    assert {(1, 9, 9), (1, 0.111111, 9)} <= set(found)


def test_only_ratios_count_and_a_rounded_end_is_allowed():
    assert PELVIS.priorities({"rectum": 0.111}) == {"ptv": 1, "bladder": 1, "rectum": 0.111}
    assert PELVIS.priorities({"ptv": 50, "bladder": 20, "rectum": 30})["rectum"] == 30


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rectum": 10}, "rectum is 10 times that of ptv.*0.111 to 9"),
        ({"ptv": 10}, "bladder is 0.1 times"),
        ({"rectum": 0}, "above zero"),
        ({"rectum": float("nan")}, "above zero"),
        ({"liver": 1}, "takes these priorities"),
    ],
)
def test_priorities_that_the_model_has_not_seen_are_refused(given, message):
    with pytest.raises(InputError, match=message):
        PELVIS.priorities(given)


def test_another_energy_fluence_mode_or_mlc_is_refused():
    own = demo_model()
    others = [replace(own, energy=Energy(10)), replace(own, energy=Energy(6, fff=True))]
    PELVIS.require_beam([*others, own])
    with pytest.raises(InputError, match=r"plans of 6 MV.*given: 10 MV.*6 FFF"):
        PELVIS.require_beam(others)
    with pytest.raises(InputError, match="with the HD120 MLC"):
        replace(PELVIS, planned_with={"energy": "6 MV", "mlc": "HD120"}).require_beam([own])


@pytest.mark.parametrize(
    ("names", "named", "task"),
    [
        ("PTV_7000 Rectum Bladder", {}, "pelvis"),
        ("PTV_High Cord BrainStem Larynx", {}, "neck"),
        ("PTV70", {}, "neck"),
        ("Ziel Blase", {"ptv": "Ziel"}, "pelvis"),
        ("PTV_7000 Cord Esophagus Heart", {}, None),
        ("PTV_7000 Rectum", {}, None),
        ("Rectum Bladder Cord BrainStem Larynx", {}, None),
    ],
)
def test_a_model_is_chosen_by_the_structures_or_asked_for(names, named, task):
    structures = [SimpleNamespace(name=name, kind="") for name in names.split()]
    scopes = {"pelvis": PELVIS, "neck": NECK}
    if task:
        assert fitting_task(scopes, structures, named) == task
    else:
        with pytest.raises(InputError, match=r"not clear.*pelvis takes ptv, bladder"):
            fitting_task(scopes, structures, named)


def test_pages_can_read_predictions_without_torch_or_numba():
    code = (
        "import sys; from rtqa.networks.dose import export, goals, inputs, review, scope; "
        "print({'torch', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
