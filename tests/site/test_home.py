import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from apps.common import extensions
from apps.home import services
from apps.machines.models import Machine
from apps.machines.services import machine_create
from apps.reports.models import Report
from apps.reports.services import report_create
from rtqa.analysis.verdicts import Verdict
from tests.site.samples import sample_document


def check(user, machine, verdict, topic="6 MV"):
    document = sample_document([verdict])
    return report_create(user=user, kind="Check", topic=topic, document=document, machine=machine)


@pytest.fixture
def toy_demo(monkeypatch):
    def build(user):
        machine = machine_create(user=user, name="Demo linac", demo=True)
        return check(user, machine, Verdict.WARN).get_absolute_url()

    monkeypatch.setattr(extensions, "demo_builder", [build])


def test_a_failure_needs_attention_until_the_same_beam_passes(physicist, machine):
    def state():
        urls = [item.url for item in services.needing_attention(physicist) if item.verdict]
        return services.machine_statuses()[0].verdict, urls

    assert state() == (Verdict.NOT_CHECKED, [])
    failed = check(physicist, machine, Verdict.FAIL)
    check(physicist, machine, Verdict.PASS, topic="10 MV")
    assert state() == (Verdict.FAIL, [failed.get_absolute_url()])
    check(physicist, machine, Verdict.PASS)
    assert state() == (Verdict.PASS, [])


def test_a_retired_machine_leaves_the_home_page(physicist, machine, client_as):
    check(physicist, machine, Verdict.FAIL)
    assert "Annual scans" in client_as("viewer").get("/").text
    Machine.objects.update(retired=True)
    assert "Linac 1" not in client_as("viewer").get("/").text
    assert "Annual scans" in client_as("viewer").get(machine.get_absolute_url()).text


def test_an_empty_site_offers_the_demo_once(toy_demo, client_as):
    client = client_as("physicist")
    assert "Load the demo" in client.get("/").text
    assert "describes no real machine" in client.post(reverse("demo:create"), follow=True).text
    assert "already loaded" in client.post(reverse("demo:create"), follow=True).text
    assert Report.objects.get().demo


def test_removing_the_demo_leaves_the_clinics_data(toy_demo, transactional_db, physicist, machine):
    real = check(physicist, machine, Verdict.PASS)
    services.demo_create(user=physicist)
    demo_file = Report.objects.get(demo=True).file
    services.demo_remove(user=physicist)
    assert (Machine.objects.get(), Report.objects.get()) == (machine, real)
    assert (default_storage.exists(real.file), default_storage.exists(demo_file)) == (True, False)
