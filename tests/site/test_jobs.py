from datetime import timedelta

import pytest
from django.core.exceptions import PermissionDenied
from django.utils import timezone

from apps.jobs import kinds, runner, services
from apps.jobs.models import Job
from apps.machines.models import Machine
from rtqa.errors import InputError

POLL = {"HX-Request": "true"}


@pytest.fixture
def queue(planner, monkeypatch):
    """Queues a function as a planner's job. The test decides when it runs."""

    def queued(function):
        monkeypatch.setitem(kinds.KINDS, "test.job", None)  # so that it is unregistered afterwards
        return services.job_start(kind=kinds.job("test.job")(function), user=planner, title="Test")

    return queued


def run(job):
    runner.execute(job.pk)
    job.refresh_from_db()
    return job


def store_a_machine(run):
    with run.finishing():
        machine = Machine.objects.create(name=f"Attempt {run.job.attempt}")
        run.set_result(url=machine.get_absolute_url(), machine=machine.pk)


def go_silent(job):
    Job.objects.filter(pk=job.pk).update(heartbeat_at=timezone.now() - timedelta(minutes=2))


def test_a_job_delivered_twice_runs_once(queue):
    job = run(run(queue(store_a_machine)))
    assert (job.state, job.progress_pct) == ("succeeded", 100)
    assert job.result == {"machine": Machine.objects.get().pk}


def test_a_job_is_sent_when_its_transaction_commits(inline_jobs, queue):
    assert Job.objects.get(pk=queue(store_a_machine).pk).state == "succeeded"


def test_a_viewer_cannot_start_a_job(queue, viewer):
    queue(store_a_machine)
    with pytest.raises(PermissionDenied):
        services.job_start(kind=kinds.KINDS["test.job"], user=viewer, title="Test")


def test_refused_input_is_shown_to_the_user(queue, client_as):
    def refuse(run):
        raise InputError("<a>.mcc has \0 for a depth.")

    page = client_as("viewer").get(run(queue(refuse)).get_absolute_url()).text
    assert "&lt;a&gt;.mcc has \ufffd for a depth." in page


def test_an_unexpected_error_is_logged_and_undoes_the_results(queue, caplog):
    def break_while_storing(run):
        with run.finishing():
            Machine.objects.create(name="Half done")
            raise KeyError("internal detail")

    job = run(queue(break_while_storing))
    assert (job.state, job.error) == ("failed", runner.UNEXPECTED)
    assert "internal detail" in caplog.text
    assert not Machine.objects.exists()


@pytest.mark.parametrize("next_step", [store_a_machine, lambda run: run.progress(0.5) or 1 / 0])
def test_a_job_cancelled_while_running_stops_and_stores_nothing(queue, next_step, caplog):
    def cancelled_midway(run):
        services.job_cancel(user=run.user, job=run.job)
        next_step(run)

    assert run(queue(cancelled_midway)).state == "cancelled"
    assert not Machine.objects.exists()
    assert "ZeroDivisionError" not in caplog.text


def test_cancel_and_retry_through_the_api(queue, api_as):
    job = queue(store_a_machine)
    url = f"/api/v1/jobs/{job.pk}/"
    assert api_as("viewer").post(url + "cancel/").status_code == 403
    assert api_as("planner").post(url + "retry/").status_code == 400
    assert api_as("planner").post(url + "cancel/").json()["state"] == "cancelled"
    assert run(job).state == "cancelled"
    assert api_as("physicist").post(url + "retry/").json()["state"] == "queued"
    assert run(job).state == "succeeded"
    assert api_as("planner").post(url + "cancel/").status_code == 400
    log = [line["text"] for line in api_as("viewer").get(url).json()["log"]]
    assert log == ["Cancelled by planner.", "Retried by physicist."]


def test_a_worker_given_up_for_lost_cannot_store_a_second_result(queue):
    def stall_the_first_time(run):
        if run.job.attempt == 1:
            go_silent(run.job)
            services.jobs_sweep()
            runner.execute(run.job.pk)
        store_a_machine(run)

    assert run(queue(stall_the_first_time)).state == "succeeded"
    assert Machine.objects.get().name == "Attempt 2"


def test_the_sweep_leaves_a_live_job_alone(queue):
    def sweep_midway(run):
        go_silent(run.job)
        run.beat()
        services.jobs_sweep()

    job = run(queue(sweep_midway))
    assert (job.state, job.interruptions) == ("succeeded", 0)


@pytest.mark.parametrize(("crashed", "last_state"), [(True, "failed"), (False, "queued")])
def test_a_job_that_keeps_killing_its_worker_fails(queue, crashed, last_state):
    job = queue(lambda run: services.jobs_release(worker=run.job.worker, crashed=crashed))
    assert [run(job).state for _ in range(3)] == ["queued", "queued", last_state]


def test_the_sweep_sends_a_lost_message_again_but_only_once(queue, monkeypatch):
    job, sent = queue(store_a_machine), []
    monkeypatch.setattr(services, "send", sent.append)
    go_silent(job)
    services.jobs_sweep()
    services.jobs_sweep()
    assert sent == [job]


def test_a_broker_outage_does_not_lose_the_job(transactional_db, queue, monkeypatch):
    def unreachable(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(services.celery, "send_task", unreachable)
    assert run(queue(store_a_machine)).state == "succeeded"


def test_the_page_polls_and_then_moves_on_to_the_result(queue, client_as):
    job, client = queue(store_a_machine), client_as("viewer")
    assert "every 100ms" in client.get(job.get_absolute_url(), headers=POLL).text
    assert "Job queued" in client.get("/").text
    result = run(job).result_url
    assert client.get(job.get_absolute_url(), headers=POLL)["HX-Redirect"] == result
    assert client.get(job.follow_url).url == result
    assert "Open the result" in client.get(job.get_absolute_url()).text
    assert "Succeeded" in client.get("/jobs/").text
