import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from apps.common.immutable import ImmutableError
from apps.registry import selectors, services
from apps.registry.models import ModelVersion
from rtqa.errors import InputError
from rtqa.store.folders import ModelCard, ModelFolder

pytestmark = pytest.mark.django_db


def model(weight, *, starter=False, **settings):
    card = ModelCard(
        task="toy",
        method="A constant",
        trained_on="Three synthetic beams.",
        starter=starter,
        settings=settings,
        accuracy=[{"Curve": "Depth dose", "Error (%)": 0.1875}],
        input_range=[{"Input": "Field (mm)", "From": 30, "To": 400}],
    )
    return ModelFolder(card, {"weight": np.array([weight])})


def active_weight():
    return services.model_folder(services.active_version("toy")).weights["weight"][0]


@pytest.fixture(autouse=True)
def starters(tmp_path, monkeypatch):
    model(1.0).save(tmp_path / "toy")
    monkeypatch.setattr(services, "STARTERS", tmp_path)
    return tmp_path


def test_the_starter_is_active_until_a_physicist_activates_another(physicist, client_as, api_as):
    starter = services.active_version("toy")
    trained = services.version_register(folder=model(2.0, starter=True), user=physicist)
    assert (starter.number, trained.number, active_weight()) == (1, 2, 1.0)

    assert api_as("planner").post(f"/api/v1/models/{trained.pk}/activate/").status_code == 403
    assert api_as("physicist").post(f"/api/v1/models/{trained.pk}/activate/").json()["active"]
    assert active_weight() == 2.0

    client = client_as("physicist")
    assert "Go back to this version" in client.get(starter.get_absolute_url()).text
    client.post(reverse("registry:activate", args=[starter.pk]))
    assert active_weight() == 1.0


def test_a_new_release_replaces_the_starter_but_not_a_physicists_choice(starters, physicist):
    first = services.active_version("toy")
    model(3.0, starter=True).save(starters / "toy")
    assert active_weight() == 3.0
    services.version_activate(user=physicist, version=first)
    model(4.0, starter=True).save(starters / "toy")
    assert active_weight() == 1.0


def test_the_same_model_is_stored_once_and_never_changes(physicist):
    version = services.version_register(folder=model(2.0), user=physicist)
    assert services.version_register(folder=model(2.0), user=physicist) == version
    with pytest.raises(ImmutableError):
        ModelVersion.objects.update(method="Another")


def test_altered_weights_are_refused(physicist):
    version = services.version_register(folder=model(5.0), user=physicist)
    with default_storage.open(f"models/{version.checksum}/weights.safetensors", "ab") as file:
        file.write(b"\0")
    with pytest.raises(InputError, match="checksum"):
        services.model_folder(version)


def test_a_task_without_a_model_says_so():
    with pytest.raises(InputError, match="No other model is active"):
        services.active_version("other")


def test_the_card_is_on_its_page_and_in_the_api(client_as, api_as):
    assert "toy v1 (starter)" in client_as("viewer").get(reverse("registry:list")).text
    version = services.active_version("toy")
    page = client_as("viewer").get(version.get_absolute_url()).text
    assert all(text in page for text in ("Three synthetic beams.", "0.1875", "Field (mm)"))
    card = api_as("viewer").get(f"/api/v1/models/{version.pk}/").json()["card"]
    assert card["input_range"][0]["To"] == 400


def test_a_synthetic_model_serves_real_patients_only_while_enabled(physicist, client_as, api_as):
    version = services.version_register(folder=model(2.0, synthetic=True), user=physicist)
    address = f"/api/v1/models/{version.pk}/real-patients/"
    assert api_as("planner").post(address, {"enabled": True}).status_code == 403
    with pytest.raises(InputError, match="trained on synthetic patients"):
        selectors.require_serves_real_patients(version)

    assert api_as("physicist").post(address, {"enabled": True}).json()["serves_real_patients"]
    newer = services.version_register(folder=model(3.0, synthetic=True), user=physicist)
    assert not selectors.serves_real_patients(newer)

    client = client_as("physicist")
    assert "Disable for real patients" in client.get(version.get_absolute_url()).text
    client.post(reverse("registry:disable", args=[version.pk]))
    assert not selectors.serves_real_patients(version)


def test_a_model_of_real_patients_needs_no_enabling(physicist):
    version = services.active_version("toy")
    assert selectors.serves_real_patients(version)
    with pytest.raises(InputError, match="needs no enabling"):
        services.version_enable(user=physicist, version=version, enabled=False)
