from apps.accounts.models import Role
from apps.jobs.kinds import job
from apps.jobs.runner import Run


@job("beamdata.check", queue="quick", role=Role.PLANNER, preload=("apps.beamdata.checking",))
def check_scans(run: Run, *, scan_set_id: int, revision: int, references: list[str]) -> None:
    from apps.beamdata import checking

    checked = checking.check_set(run, scan_set_id, revision=revision, references=references)
    with run.finishing():
        report = checking.check_store(user=run.user, checked=checked)
        run.set_result(url=report.get_absolute_url(), report=report.pk, scan_set=scan_set_id)


@job("beamdata.demo", queue="quick", role=Role.PHYSICIST)
def build_demo(run: Run, *, machine_id: int) -> None:
    from apps.beamdata import demo

    demo.build(run, machine_id)
