import pytest

from apps.doseprediction import tasks
from apps.doseprediction.models import Prediction
from apps.doseprediction.options import Options
from apps.doseprediction.services.predictions import prediction_start
from apps.registry import services as registry
from tests.doseprediction.samples import prostate_model
from tests.optimisation.cases import quick_optimiser, synthetic_case  # noqa: F401
from tests.patients.cases import case, import_files  # noqa: F401


@pytest.fixture(autouse=True)
def inline_plans(monkeypatch, tmp_path):
    """Exact plans are predicted in the test's process, and no starter is there."""
    monkeypatch.setattr(tasks, "send", tasks.predict_plan)
    monkeypatch.setattr(registry, "STARTERS", tmp_path)


@pytest.fixture
def activate(physicist):
    def activated(folder):
        version = registry.version_register(folder=folder, user=physicist)
        registry.version_activate(user=physicist, version=version)
        return version

    return activated


@pytest.fixture
def predict(planner):
    def predicted(of_case, **options):
        job = prediction_start(user=planner, case=of_case, options=Options(**options))
        job.refresh_from_db()
        assert job.state == "succeeded", job.error
        return Prediction.objects.get(pk=job.result["prediction"])

    return predicted


@pytest.fixture
def prediction(synthetic_case, activate, predict, monkeypatch):  # noqa: F811
    """Of a synthetic pelvis, with five anchor plans in place of 25."""
    from rtqa.networks.dose.scope import Scope

    all_sets = Scope.priority_sets
    monkeypatch.setattr(Scope, "priority_sets", lambda scope: all_sets(scope, 5))
    activate(prostate_model())
    return predict(synthetic_case)
