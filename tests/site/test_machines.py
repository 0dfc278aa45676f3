from django.urls import reverse

from apps.audit.models import Event
from apps.machines.models import Beam, Machine
from apps.reports.services import report_create
from rtqa.scans.scan import Energy
from tests.site.samples import MARKUP, sample_document


def test_physicist_adds_a_machine_with_its_beams(client_as):
    form = {"name": MARKUP, "energies": "6, 10 MV; 6FFF, 6"}
    response = client_as("physicist").post(reverse("machines:add"), form, follow=True)
    energies = [beam.energy for beam in Machine.objects.get().beams.all()]
    assert energies == [Energy(6), Energy(10), Energy(6, fff=True)]
    assert "&lt;b&gt;Bold" in response.text
    assert "<b>Bold" not in response.text + client_as("viewer").get("/machines/").text


def test_a_bad_energy_is_named_and_nothing_is_stored(client_as):
    response = client_as("physicist").post(reverse("machines:add"), {"name": "A", "energies": "9e"})
    assert "is not a photon energy" in response.text
    assert not Machine.objects.exists()


def test_an_edit_is_audited_with_old_and_new_values(client_as, machine):
    form = {"name": "Linac 2", "institution": "Clinic A", "linac_model": "Synergy"}
    client_as("physicist").post(reverse("machines:edit", args=[machine.pk]), form)
    assert Event.objects.get(action="machine.changed").details == {"name": "Linac 1 → Linac 2"}


def test_a_machine_with_a_report_cannot_be_deleted(client_as, api_as, machine, physicist):
    report_create(user=physicist, kind="Check", document=sample_document(), machine=machine)
    page = client_as("physicist").post(reverse("machines:delete", args=[machine.pk]), follow=True)
    answer = api_as("physicist").delete(f"/api/v1/machines/{machine.pk}/")
    assert "mark it as retired" in page.text
    assert answer.status_code == 400
    assert "mark it as retired" in answer.json()["detail"]
    assert Machine.objects.get().reports.count() == 1
    assert not Event.objects.filter(action="machine.deleted").exists()


def test_an_unused_machine_is_deleted_with_its_beams(api_as, machine):
    assert api_as("physicist").delete(f"/api/v1/machines/{machine.pk}/").status_code == 204
    assert not Beam.objects.exists()


def test_api_creates_a_machine_and_beam_once(api_as):
    api = api_as("physicist")
    machine = api.post("/api/v1/machines/", {"name": "Linac 1", "demo": True}).json()
    assert machine["demo"] is False
    assert api.post("/api/v1/machines/", {"name": "Linac 1"}).status_code == 400
    beam = {"machine": machine["id"], "energy_mv": 6}
    assert api.post("/api/v1/beams/", beam).json()["energy"] == "6 MV"
    assert api.post("/api/v1/beams/", beam).status_code == 400
    assert api.post("/api/v1/beams/", beam | {"energy_mv": 600}).status_code == 400
    assert api.post("/api/v1/beams/", beam | {"energy_mv": "nan"}).status_code == 400
    assert Beam.objects.count() == 1


def test_a_machine_cannot_match_itself_or_a_demo_machine(api_as, machine):
    demo = Machine.objects.create(name="Demo", demo=True)
    for match in (machine, demo):
        change = {"matched_machine": match.pk}
        answer = api_as("physicist").patch(f"/api/v1/machines/{machine.pk}/", change)
        assert (answer.status_code, list(answer.json())) == (400, ["matched_machine"])


def test_api_lists_are_paged_and_filtered(api_as):
    for number in range(5):
        Machine.objects.create(name=f"Linac {number}", linac_model="TrueBeam" * (number > 1))
    page = api_as("viewer").get("/api/v1/machines/?linac_model=truebeam&page_size=2").json()
    assert (page["count"], [m["name"] for m in page["results"]]) == (3, ["Linac 2", "Linac 3"])
    assert "page=2" in page["next"]
