"""A cohort of synthetic patients, planned one by one with the optimiser."""

from apps.dosetraining import storage
from apps.dosetraining.beams import FULL_ARCS
from apps.dosetraining.models import Cohort
from apps.dosetraining.running.reading import Material, Sample
from apps.jobs.runner import Run
from rtqa.dose.demo import demo_model
from rtqa.errors import InputError
from rtqa.networks.dose.stored import save_patient
from rtqa.networks.dose.synthetic import PROSTATE, PROTOCOL, planned_from, planned_with
from rtqa.planning.cohort import plan_patient, sets_of


def plan_cohort(run: Run, cohort_id: int) -> None:
    """Each finished patient is kept, so a job that runs again goes on from there."""
    if not (cohort := Cohort.objects.filter(pk=cohort_id).first()):
        raise InputError("The cohort has been deleted.")
    folder = storage.cohort_folder(cohort)
    folder.mkdir(parents=True, exist_ok=True)
    for done, seed in enumerate(cohort.seeds):
        if (path := storage.seed_file(cohort, seed)).exists():
            continue
        run.progress(done / cohort.patients, f"Planning patient {done + 1} of {cohort.patients}")
        arrays = plan_patient(seed, sets_of(seed, cohort.plans), PROTOCOL, demo_model())
        patient = planned_from(arrays)
        if not folder.exists():
            raise InputError("The cohort has been deleted.")
        save_patient(patient, path)
    run.set_result(url=cohort.get_absolute_url(), cohort=cohort.pk)


def planned_so_far(cohort: Cohort) -> Material:
    return Material(
        treatment=PROSTATE,
        beams=FULL_ARCS,
        samples=[
            Sample(
                label=f"Seed {seed}",
                patient=seed,
                path=storage.seed_file(cohort, seed),
                highest_gy=PROTOCOL.prescription_gy,
            )
            for seed in storage.planned_seeds(cohort)
        ],
        planned_with=planned_with(PROTOCOL, demo_model()),
    )
