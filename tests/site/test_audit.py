import pytest

from apps.audit.models import Event
from apps.audit.services import record
from apps.common.immutable import ImmutableError


def test_events_cannot_be_changed_or_removed(physicist):
    event = record(user=physicist, action="thing.done")
    everything = Event.objects.all()
    for attempt in (event.save, event.delete, everything.delete, everything.update):
        with pytest.raises(ImmutableError):
            attempt()
    assert Event.objects.get().action == "thing.done"


def test_physicist_filters_the_trail_and_planner_cannot_read_it(client_as, api_as, machine):
    record(user=None, action="machine.tuned", subject=machine, by_mm=2)
    record(user=None, action="other.thing")
    page = client_as("physicist").get("/audit/?action=tuned").text
    assert "by mm: 2" in page
    assert "other.thing" not in page
    found = api_as("physicist").get("/api/v1/audit-events/?subject=linac").json()["results"]
    assert [event["subject_type"] for event in found] == ["machines.machine"]
    assert client_as("planner").get("/audit/").status_code == 403
    assert api_as("planner").get("/api/v1/audit-events/").status_code == 403
