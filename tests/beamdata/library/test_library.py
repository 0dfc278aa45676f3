import zipfile
from dataclasses import replace
from io import BytesIO

import pytest

from apps.audit.models import Event
from apps.beamdata.services.confirmation import setup_confirm
from apps.common.files import read_stored
from apps.machines.models import Machine
from apps.scanlibrary import selectors
from apps.scanlibrary.models import Bundle, LibrarySet
from apps.scanlibrary.services import library
from rtqa.errors import InputError
from rtqa.scans.demo import synthetic_set
from rtqa.scans.library import read_bundle, write_bundle
from rtqa.scans.scan import Energy
from tests.beamdata.library.samples import (
    confirmed,
    imported,
    measured,
    named_file,
    other_set,
    uploaded,
)

API = "/api/v1/library-sets/"


def machine_keys():
    return [member.machine.machine_key for member in selectors.counted_members()]


def test_only_a_real_machines_confirmed_measurements_join(planner, machine):
    confirmed(planner, machine, measured(1), "Measured")
    uploaded(planner, machine, measured(2), "Draft")
    confirmed(planner, machine, measured(3), "Calculated", planning_system=True)
    confirmed(planner, machine, [replace(s, source="predicted") for s in measured(4)], "Predicted")
    confirmed(planner, machine, synthetic_set(Energy(6), seed=5), "Synthetic")
    confirmed(planner, Machine.objects.create(name="Demo", demo=True), measured(6), "Demo")
    assert [row.name for row in selectors.library_sets()] == ["Measured"]


def test_the_library_follows_a_corrected_set_and_a_renamed_machine(planner, machine):
    scan_set = confirmed(planner, machine, measured())
    assert selectors.library_sets().get().scan_count == 6

    first = scan_set.scans.first()
    setup_confirm(user=planner, scan_set=scan_set, scans=[{"id": first.pk, "left_out": True}])
    Machine.objects.update(name="Room 4")

    row = selectors.library_sets().get()
    assert (row.scan_count, row.machine) == (5, "Room 4")


def test_counts_say_how_far_each_energy_is_from_ridge(api_as, client_as, physicist, machine):
    confirmed(physicist, machine, measured(sides_mm=[100]) + measured(9, energy="10"))
    imported(physicist, other_set(1), other_set(2, machine="Linac 1", name="2025"))

    six, ten = api_as("viewer").get(f"{API}coverage/").data
    assert six == {
        "energy": "6 MV",
        "machines": 2,
        "sets": 3,
        "ridge_sets": 2,
        "ridge_sets_lacking": 18,
    }
    assert (ten["energy"], ten["sets"]) == ("10 MV", 1)
    page = client_as("viewer").get("/scanlibrary/library/", {"institution": "Clinic B"}).text
    assert "18 more needed" in page
    assert "Annual QA" not in page
    assert api_as("viewer").get(API, {"linac_model": "Synergy"}).data["count"] == 1


def test_an_import_keeps_its_original_and_is_audited(client_as):
    content = write_bundle([other_set(1, machine="<b>One</b>\0"), other_set(2)])
    page = client_as("physicist").post(
        "/scanlibrary/library/import/", {"bundle": named_file(content, "pool.zip")}, follow=True
    )
    assert "Added 2 sets." in page.text
    assert "&lt;b&gt;One" in page.text
    assert "<b>One" not in page.text
    assert read_stored(Bundle.objects.get().file) == content
    assert Event.objects.get(action="library.imported").details["added"] == 2


def test_a_damaged_bundle_adds_nothing(api_as):
    damaged = BytesIO()
    whole = zipfile.ZipFile(BytesIO(write_bundle([other_set(1), other_set(2)])))
    with zipfile.ZipFile(damaged, "w") as archive:
        for name in whole.namelist():
            archive.writestr(name, b"lost" if name == "set-0002.csv" else whole.read(name))
    response = api_as("physicist").post(
        f"{API}import/", {"bundle": named_file(damaged.getvalue(), "a.zip")}, format="multipart"
    )
    assert response.status_code == 400
    assert "damaged" in response.data["detail"]
    assert not LibrarySet.objects.exists()
    assert not Bundle.objects.exists()


def test_the_sites_own_sets_are_recognised_in_a_pooled_bundle(api_as, physicist, machine):
    confirmed(physicist, machine, measured())
    api = api_as("physicist")
    (ours,) = read_bundle(api.get(f"{API}export/").getvalue())
    pooled = write_bundle([ours, other_set(1), other_set(1, machine="Copy")])

    answer = api.post(f"{API}import/", {"bundle": named_file(pooled, "a.zip")}, format="multipart")

    assert [each["machine_key"] for each in answer.data["added"]] == ["Linac 1 (Clinic B)"]
    assert answer.data["repeated"] == ["Linac 1, Clinic A, Annual QA", "Copy, Clinic B, 2024"]


def test_a_repeat_is_recognised_though_rounding_changed_a_scan(physicist):
    first = other_set(1)
    imported(physicist, first)
    nudged = replace(first.scans[0], position_mm=first.scans[0].position_mm + 0.001)
    assert not imported(physicist, replace(first, scans=[nudged, *first.scans[1:]])).added


def test_a_set_uploaded_after_its_import_counts_once(physicist, machine):
    theirs = other_set(1)
    imported(physicist, theirs, other_set(2, machine="Linac 1"))
    confirmed(physicist, machine, theirs.scans)
    assert [member.row.name for member in selectors.counted_members()] == ["Annual QA", "2024"]
    assert machine_keys() == ["Linac 1 (Clinic A)"] * 2


def test_a_scan_in_two_sets_is_trained_on_once(physicist, machine):
    confirmed(physicist, machine, measured(1))
    confirmed(physicist, machine, measured(1) + measured(1, sides_mm=[300]), "With more fields")
    sets = selectors.with_scans(selectors.counted_members())
    assert [len(scan_set.scans) for _, scan_set in sets] == [6, 3]


def test_a_renamed_machine_is_known_by_its_earlier_scans(physicist):
    imported(physicist, other_set(1))
    imported(physicist, other_set(1, machine="Room 4"), other_set(2, machine="Room 4"))
    assert machine_keys() == ["Linac 1 (Clinic B)"] * 2


def test_a_machines_name_may_differ_in_case_and_spaces(physicist):
    imported(physicist, other_set(1), other_set(2, machine="LINAC  1", institution="clinic b"))
    assert machine_keys() == ["Linac 1 (Clinic B)"] * 2


def test_different_machines_never_share_a_key(physicist, machine):
    confirmed(physicist, machine, measured())
    Machine.objects.create(name="Linac 1 (Clinic B)")
    confirmed(physicist, Machine.objects.get(institution=""), measured(7))
    imported(
        physicist,
        other_set(1),
        other_set(2, machine="Linac 1", institution="Clinic A", linac_model="Edge"),
    )
    assert len(set(machine_keys())) == 4


def test_a_bundle_without_an_institution_is_asked_for_one(physicist):
    with pytest.raises(InputError, match="which institution has Linac 1"):
        imported(physicist, other_set(1, institution=""))
    imported(physicist, other_set(1, institution=""), institution="Clinic C")
    assert machine_keys() == ["Linac 1 (Clinic C)"]


def test_an_export_follows_the_filter_and_omits_excluded_sets(client_as, physicist, machine):
    confirmed(physicist, machine, measured())
    excluded, _ = imported(physicist, other_set(1), other_set(2)).added
    client = client_as("physicist")
    client.post(f"/scanlibrary/library/{excluded.pk}/exclude/")

    response = client.get("/scanlibrary/library/export/?institution=Clinic+B&linac_model=")

    assert [(s.machine, len(s.scans)) for s in read_bundle(response.getvalue())] == [("Linac 2", 6)]
    assert Event.objects.get(action="library.exported").details["sets"] == 1


def test_an_export_needs_each_machines_institution(physicist):
    confirmed(physicist, Machine.objects.create(name="Linac 1"), measured())
    with pytest.raises(InputError, match="institution of Linac 1"):
        library.bundle_export(user=physicist)


def test_an_export_too_large_to_import_is_refused(physicist, monkeypatch):
    imported(physicist, other_set(1))
    monkeypatch.setattr(library, "MAX_BATCH_CURVES", 5)
    with pytest.raises(InputError, match="in parts"):
        library.bundle_export(user=physicist)


def test_an_excluded_set_does_not_come_back_in_a_bundle(api_as, physicist, machine):
    confirmed(physicist, machine, measured(1))
    address = f"{API}{selectors.library_sets().get().pk}/"
    assert api_as("physicist").post(f"{address}exclude/").data["excluded"]

    imported(physicist, other_set(1, scans=measured(1)))
    assert machine_keys() == []

    api_as("physicist").post(f"{address}include/")
    assert machine_keys() == ["Linac 1 (Clinic A)"]


def test_only_imported_sets_are_removed_and_they_can_come_again(api_as, physicist, machine):
    confirmed(physicist, machine, measured())
    content = write_bundle([other_set(1)])
    library.bundle_import(user=physicist, name="a.zip", content=content)
    rows = selectors.library_sets()
    assert [api_as("physicist").delete(f"{API}{r.pk}/").status_code for r in rows] == [400, 204]
    assert library.bundle_import(user=physicist, name="a.zip", content=content).added
    assert Bundle.objects.count() == 1


def test_a_planner_reads_the_library_but_cannot_change_or_export_it(api_as, client_as, physicist):
    (row,) = imported(physicist, other_set(1)).added
    api, client = api_as("planner"), client_as("planner")
    assert "Exclude" not in client.get("/scanlibrary/library/").text
    refused = [
        api.get(f"{API}export/"),
        api.post(f"{API}import/"),
        api.post(f"{API}{row.pk}/exclude/"),
        api.delete(f"{API}{row.pk}/"),
        client.get("/scanlibrary/library/export/"),
        client.post(f"/scanlibrary/library/{row.pk}/remove/"),
    ]
    assert {response.status_code for response in refused} == {403}
    assert api.get(API).data["count"] == 1
