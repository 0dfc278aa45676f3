"""Exact plans: asking for one, pinning it, exporting it, and optimising at its priorities."""

import time
from collections.abc import Mapping
from functools import partial

from django.db import transaction
from django.http import FileResponse
from django.utils import timezone

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.beammodels.models import BeamModelVersion
from apps.common.downloads import download
from apps.common.text import storable
from apps.doseprediction import doses, selectors, tasks
from apps.doseprediction.models import LONGEST_NAME, Plan, Prediction, Trial
from apps.jobs.services import job_start
from apps.optimisation.models import Optimisation
from apps.optimisation.services import optimisation_start
from apps.patients import storage
from apps.patients.services.locking import lock_cases
from rtqa.errors import InputError

MOST_KEPT = 20  # of a prediction's plans that are neither anchors, pinned nor optimised
MOST_PINNED = MOST_OPTIMISED = 20
WAIT_S, _LOOK_EVERY_S = 1.0, 0.015


@transaction.atomic
def plan_ask(*, user: User, prediction: Prediction, priorities: Mapping[str, float]) -> Plan:
    """The plan for these priorities, which a worker predicts unless it is there already."""
    from rtqa.networks.dose.export import priorities_text

    require_role(user, Role.PLANNER)
    selectors.require_plans(prediction)
    scope = selectors.scope_of(prediction.version)
    stated = scope.priorities(priorities)
    first = next(iter(stated.values()), 1)
    ratios = scope.priorities({name: float(f"{each / first:.4g}") for name, each in stated.items()})
    _lock(prediction)
    key = priorities_text(ratios)
    plan, _ = prediction.plans.get_or_create(key=key, defaults={"priorities": ratios})
    if not plan.is_ready:
        selectors.require_current(prediction)
        transaction.on_commit(partial(tasks.send, plan.pk))
    plan.asked_at, plan.error = timezone.now(), ""
    plan.save(update_fields=["asked_at", "error"])
    _forget_oldest(prediction)
    return plan


def plan_awaited(plan: Plan) -> Plan:
    """The plan as it is once ready, or after a second. Call outside any transaction."""
    deadline, rows = time.monotonic() + WAIT_S, Plan.objects.filter(pk=plan.pk)
    while rows.filter(file="", error="").exists() and time.monotonic() < deadline:
        time.sleep(_LOOK_EVERY_S)
    if not (found := rows.select_related("prediction__case", "prediction__version").first()):
        raise InputError("The plan has made way for newer ones. Ask for it again.")
    return found


@transaction.atomic
def plan_pin(
    *, user: User, prediction: Prediction, priorities: Mapping[str, float], name: str = ""
) -> Plan:
    """Keeps the plan under a name, by default its priorities. Pinning again renames it."""
    plan = plan_ask(user=user, prediction=prediction, priorities=priorities)
    ratios = " : ".join(f"{each:.3g}" for each in selectors.priorities_of(plan).values())
    name = storable(name).strip() or ratios[:LONGEST_NAME] or "Predicted"
    if len(name) > LONGEST_NAME:
        raise InputError(f"A name may have {LONGEST_NAME} characters. Shorten it.")
    if prediction.plans.exclude(name="").exclude(pk=plan.pk).count() >= MOST_PINNED:
        raise InputError(f"A prediction may have {MOST_PINNED} pinned plans. Remove one first.")
    if name != plan.name:
        plan.name = name
        plan.save(update_fields=["name"])
        record(user=user, action="predicted_plan.pinned", subject=plan, prediction=prediction.pk)
    return plan


@transaction.atomic
def plan_unpin(*, user: User, plan: Plan) -> None:
    require_role(user, Role.PLANNER)
    _lock(plan.prediction)
    if Plan.objects.filter(pk=plan.pk).exclude(name="").update(name="", asked_at=timezone.now()):
        record(user=user, action="predicted_plan.unpinned", subject=plan)
        _forget_oldest(plan.prediction)


@transaction.atomic
def trial_start(*, user: User, prediction: Prediction, priorities: Mapping[str, float]) -> Trial:
    """Optimises a plan with the prediction's inputs, unless that is done or under way."""
    lock_cases()  # before the prediction, as deleting a case does
    plan = plan_ask(user=user, prediction=prediction, priorities=priorities)
    if earlier := Trial.objects.filter(plan=plan).first():
        if earlier.figures or (earlier.job and earlier.job.is_active):
            return earlier
        earlier.delete()
    selectors.require_current(prediction)
    if why_not := selectors.why_no_optimiser(prediction):
        raise InputError(why_not)
    if Trial.objects.filter(plan__prediction=prediction).count() >= MOST_OPTIMISED:
        raise InputError(f"A prediction may have {MOST_OPTIMISED} optimised plans. Predict again.")
    basis, options = prediction.basis, prediction.options
    optimisation = optimisation_start(
        user=user,
        case=prediction.case,
        priorities=plan.priorities,
        structures={each["role"]: each["number"] for each in prediction.structures if each["role"]},
        protocol=(selectors.scope_of(prediction.version).planned_with or {})["protocol"],
        prescription_gy=basis.highest_gy,
        fractions=basis.fractions,
        beam_model=BeamModelVersion.objects.filter(pk=options["beam_model"]).first(),
        outer_contour=options["outer_contour"],
    )
    return Trial.objects.create(plan=plan, optimisation=optimisation)


def trial_compare(user: User, optimisation: Optimisation) -> None:
    """In the transaction that stores the optimiser's result."""
    if trial := Trial.objects.filter(optimisation=optimisation).first():
        title = f"Compare {optimisation} with its prediction".capitalize()
        trial.comparing = job_start(kind=tasks.compare, user=user, title=title, trial_id=trial.pk)
        trial.save(update_fields=["comparing"])


def dose_download(*, user: User, plan: Plan) -> FileResponse:
    """An RT Dose that is marked as predicted."""
    from rtqa.dicom.writing import to_bytes
    from rtqa.networks.dose.export import write_predicted_dose

    require_role(user, Role.PLANNER)
    prediction = plan.prediction
    selectors.require_ready(plan)
    selectors.require_usable(prediction.case, prediction.version, prediction.anatomy_key)
    patient, priorities = storage.load(prediction.case).patient, selectors.priorities_of(plan)
    dataset = write_predicted_dose(patient, doses.read(plan), prediction.basis, priorities)
    return _export(user, plan, to_bytes(dataset), "dose.dcm", "application/dicom")


def goals_download(*, user: User, plan: Plan) -> FileResponse:
    """Dose-volume goals to type into a planning system."""
    selectors.require_ready(plan)
    prediction = plan.prediction
    selectors.require_usable(prediction.case, prediction.version, prediction.anatomy_key)
    return _export(user, plan, selectors.planning_goals_of(plan).to_csv(), "goals.csv", "text/csv")


def _export(user: User, plan: Plan, content: bytes, name: str, content_type: str) -> FileResponse:
    prediction = plan.prediction
    about = {"prediction": prediction.pk, "priorities": plan.key, "file": name}
    record(user=user, action="predicted_plan.exported", subject=plan, **about)
    filename = f"case-{prediction.case_id}-plan-{plan.pk}-predicted-{name}"
    return download(content, filename=filename, content_type=content_type)


def _lock(prediction: Prediction) -> None:
    list(Prediction.objects.select_for_update().filter(pk=prediction.pk).values_list("pk"))


def _forget_oldest(prediction: Prediction) -> None:
    passing = prediction.plans.filter(is_anchor=False, name="", trial=None).order_by("-asked_at")
    Plan.objects.filter(pk__in=list(passing.values_list("pk", flat=True)[MOST_KEPT:])).delete()
