from apps.accounts.models import Role
from apps.jobs.kinds import job
from apps.jobs.runner import Run
from apps.patients.warming import warm


@job("patients.import", preload=("apps.patients.preload",))
def import_upload(run: Run, *, upload_id: int) -> None:
    run.progress(0, "Starting")
    warm()
    from apps.patients.importing import run_import

    run_import(run, upload_id)


@job("patients.analyse")
def analyse_case(run: Run, *, case_id: int) -> None:
    warm()
    from apps.patients.analysing import run_analysis

    run_analysis(run, case_id)


# On a new site this waits for the compiler, which must not hold up a scan check.
@job("patients.demo", queue="long", role=Role.PHYSICIST)
def build_demo(run: Run) -> None:
    warm()
    from apps.patients.demo import build

    build(run)
