"""Starting a prediction, and deleting one."""

from dataclasses import asdict

from django.db import transaction

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.beammodels.selectors import beam_model
from apps.doseprediction import selectors, suggesting, tasks
from apps.doseprediction.models import Prediction
from apps.doseprediction.options import Options
from apps.jobs.models import Job
from apps.jobs.services import job_start
from apps.optimisation.selectors import beam_models, why_unusable
from apps.patients.models import Case, Protocol
from apps.patients.services.locking import lock_cases
from apps.registry.models import ModelVersion
from apps.viewer.models import DoseMap
from rtqa.analysis.roles.assignment import assign_roles
from rtqa.errors import InputError


@transaction.atomic
def prediction_start(
    *, user: User, case: Case, options: Options, version: ModelVersion | None = None
) -> Job:
    """Without a version, the active model that fits. What names alone show is refused here."""
    require_role(user, Role.PLANNER)
    lock_cases()
    case.refresh_from_db()
    require_predictable(case)
    version = version or suggesting.fitting_model(case, options.structures)
    if version not in selectors.active_models():
        raise InputError(f"{version} is not an active dose model. Choose one that is.")
    key = selectors.anatomy_key(case)
    selectors.require_usable(case, version, key)
    _require_valid(case, version, options)
    return job_start(
        kind=tasks.predict,
        user=user,
        title=f"Predict the dose of case {case.pk}",
        case_id=case.pk,
        anatomy_key=key,
        version_id=version.pk,
        options=asdict(options),
    )


@transaction.atomic
def prediction_delete(*, user: User, prediction: Prediction) -> None:
    """With its doses and pins. The plans that were optimised from it stay with the case."""
    require_role(user, Role.PLANNER)
    if prediction.report_id:
        raise InputError(f"{prediction} has a report, and is deleted only with its case.")
    if not selectors.may_delete(user, prediction):
        require_role(user, Role.PHYSICIST)
    lock_cases()
    record(user=user, action="prediction.deleted", subject=prediction, case=prediction.case_id)
    Prediction.objects.filter(pk=prediction.pk).purge()
    if prediction.planned_map_id:
        DoseMap.objects.filter(pk=prediction.planned_map_id).purge()


def require_predictable(case: Case) -> None:
    """It needs structures. A CT is used if there is one, and must then be whole."""
    needed = {"structures", "ct", "slices"} if case.has("ct") else {"structures"}
    if causes := why_unusable(case, needed):
        raise InputError(" ".join([f"No dose can be predicted for {case}.", *causes]))


def _require_valid(case: Case, version: ModelVersion, options: Options) -> None:
    scope, drawn = selectors.scope_of(version), suggesting.drawn_in(case)
    treatment, choices = scope.treatment, options.choices(case)
    named = scope.named_for(drawn, choices.structures, synthetic=case.is_synthetic)
    roles = assign_roles(
        drawn, treatment.targets, treatment.organs, named, required=treatment.priorities
    )
    if spare := options.prescriptions_gy.keys() - (roles.keys() & set(treatment.targets)):
        raise InputError(f"A dose is given for {min(spare)}, which is none of the case's targets.")
    if options.protocol is not None:
        usable = Protocol.objects.all() if case.demo else Protocol.objects.filter(demo=False)
        if not usable.filter(pk=options.protocol).exists():
            raise InputError(f"There is no protocol {options.protocol} for this case.")
    if options.beam_model is not None:
        if not (approved := beam_models().filter(pk=options.beam_model).first()):
            raise InputError("The beam model must be the approved one of a clinical machine.")
        scope.require_beam([beam_model(approved)])
