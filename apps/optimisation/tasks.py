from apps.jobs.kinds import job
from apps.jobs.runner import Run
from apps.patients.warming import warm


@job("optimisation.synthetic_patient")
def make_patient(run: Run, *, seed: int, then: str) -> None:
    run.progress(0, "Drawing the pelvis")
    warm()
    from apps.optimisation.synthesising import make_and_analyse

    make_and_analyse(run, seed, then)


@job("optimisation.optimise", queue="long")
def optimise(run: Run, *, optimisation_id: int) -> None:
    run.progress(0, "Reading the case")
    warm()
    from apps.optimisation.optimising import optimise_and_report

    optimise_and_report(run, optimisation_id)
