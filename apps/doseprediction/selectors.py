"""What is read of models, predictions and their plans, without PyTorch."""

from typing import TYPE_CHECKING

from django.db.models import QuerySet

from apps.accounts.models import Role, User
from apps.doseprediction.models import Plan, Prediction
from apps.optimisation import selectors as optimiser
from apps.optimisation.models import Start
from apps.optimisation.structures import LABELS
from apps.patients.models import Case
from apps.registry.models import ModelVersion
from apps.registry.selectors import require_serves_real_patients, serves_real_patients
from apps.registry.services import (
    active_ids,
    active_version_or_none,
    model_folder,
    starters_register,
)
from rtqa import __version__
from rtqa.errors import InputError

if TYPE_CHECKING:
    from rtqa.analysis.pareto import ParetoSurface
    from rtqa.networks.dose.goals import PlanningGoals
    from rtqa.networks.dose.scope import Scope

CASE_CHANGED = "The case's files, links, dose or prescription have changed since."
ANATOMY_CHANGED = "The case's CT or structure set has changed since. Predict again."


def active_models() -> list[ModelVersion]:
    """The active version of each body site's dose model."""
    from rtqa.networks.dose.scope import TASK_PREFIX

    starters_register()
    return list(ModelVersion.objects.filter(pk__in=active_ids(), task__startswith=TASK_PREFIX))


def scope_of(version: ModelVersion) -> "Scope":
    from rtqa.networks.dose.scope import Scope

    return Scope.of(model_folder(version).card)


def listed() -> QuerySet[Prediction]:
    rows = Prediction.objects.select_related("case__patient", "version", "report", "created_by")
    return rows.defer("planned", "axes_mm")


def anatomy_key(case: Case) -> str:
    """Changes with the case's CT and structure set, and not with its plan or dose."""
    return optimiser.case_key(case, Start.CONFORMAL)


def changes_since(prediction: Prediction) -> list[str]:
    """Why a prediction may no longer hold."""
    case, version, changes = prediction.case, prediction.version, []
    if prediction.anatomy_key != anatomy_key(case):
        changes.append(ANATOMY_CHANGED)
    elif prediction.case_version != case.version:
        changes.append(CASE_CHANGED)
    if (active := active_version_or_none(version.task)) != version:
        changes.append(f"It was made with {version}, and the active model is now {active}.")
    if not (case.is_synthetic or serves_real_patients(version)):
        changes.append(f"{version} is no longer enabled for real patients.")
    return changes


def require_usable(case: Case, version: ModelVersion, key: str) -> None:
    """`key` is the `anatomy_key` that the structures were chosen for."""
    if key != anatomy_key(case):
        raise InputError(ANATOMY_CHANGED)
    if not case.is_synthetic:
        require_serves_real_patients(version)


def require_current(prediction: Prediction) -> None:
    """A further plan must be made as the prediction's others were."""
    require_usable(prediction.case, prediction.version, prediction.anatomy_key)
    if prediction.software_version != __version__:
        raise InputError(
            f"{prediction} was made with rtqa {prediction.software_version}, and this is "
            f"{__version__}. Predict again."
        )


def may_delete(user: User, prediction: Prediction) -> bool:
    """One with a report on the case's plan is a record, and stays."""
    is_own = prediction.created_by_id == user.pk
    return not prediction.report_id and user.has_role(Role.PLANNER if is_own else Role.PHYSICIST)


def require_plans(prediction: Prediction) -> None:
    if prediction.refusal:
        raise InputError(f"{prediction} has no plans. {prediction.refusal}")


def require_ready(plan: Plan) -> None:
    if not plan.is_ready:
        raise InputError(plan.problem or "The plan is still being predicted. Ask again.")


def why_no_optimiser(prediction: Prediction) -> str:
    if not scope_of(prediction.version).planned_with:
        return "The model did not learn from the plans of rtqa's optimiser, so cannot predict one."
    if not optimiser.can_optimise(prediction.case):
        return "The optimiser needs the case's whole CT. Add it, and predict again."
    if lacking := [
        label for role, label in LABELS.items() if role not in prediction.basis.structures
    ]:
        return f"The optimiser needs these structures too: {', '.join(lacking)}."
    if not prediction.case.is_synthetic and not (
        prediction.options["beam_model"] and prediction.basis.fractions
    ):
        return (
            "For a real patient the optimiser needs an approved beam model and the number of "
            "fractions. Predict again, and give both."
        )
    return ""


def anchors_of(prediction: Prediction) -> list[Plan]:
    """The balanced one first."""
    require_plans(prediction)
    return list(prediction.plans.filter(is_anchor=True))


def surface_of(anchors: list[Plan]) -> "ParetoSurface":
    from rtqa.analysis.pareto import ParetoSurface

    scope_of(anchors[0].prediction.version).require_trade_offs()
    return ParetoSurface(
        priorities=[priorities_of(plan) for plan in anchors],
        objectives_pct=[plan.figures["objectives"] for plan in anchors],
    )


def priorities_of(plan: Plan) -> dict[str, float]:
    """In the model's order, which PostgreSQL does not keep."""
    names = scope_of(plan.prediction.version).treatment.priorities
    return {name: plan.priorities[name] for name in names}


def planning_goals_of(plan: Plan) -> "PlanningGoals":
    from apps.doseprediction.figures import points_of
    from rtqa.networks.dose.goals import planning_goals

    require_ready(plan)
    prediction = plan.prediction
    errors = scope_of(prediction.version).dvh_errors
    return planning_goals(points_of(plan.figures), prediction.basis, errors, priorities_of(plan))
