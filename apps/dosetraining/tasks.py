from apps.accounts.models import Role
from apps.jobs.kinds import job
from apps.jobs.runner import Run


@job("dosetraining.study", queue="gpu", role=Role.PHYSICIST)
def study(run: Run, *, study_id: int) -> None:
    from apps.dosetraining.running.studies import run_study

    run_study(run, study_id)


@job("dosetraining.generate", queue="long", role=Role.PHYSICIST)
def generate(run: Run, *, cohort_id: int) -> None:
    from apps.dosetraining.running.generating import plan_cohort

    plan_cohort(run, cohort_id)
