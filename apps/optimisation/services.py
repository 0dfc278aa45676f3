"""Starting the two jobs, and handing out a plan."""

from collections.abc import Mapping
from dataclasses import asdict, replace

from django.db import transaction
from django.http import FileResponse
from django.utils.http import url_has_allowed_host_and_scheme

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.beammodels.models import BeamModelVersion
from apps.common.downloads import download
from apps.jobs.models import Job
from apps.jobs.services import job_start
from apps.optimisation import selectors, tasks
from apps.optimisation.models import Optimisation, Start
from apps.patients.models import Case
from apps.patients.services.locking import lock_cases
from rtqa.errors import InputError
from rtqa.planning.protocols import PROTOCOLS, Priorities

DEFAULT_PROTOCOL = "prostate-70"
LAST_SEED = 2**32 - 1  # as the pelvis's, whose module loads too much for a web process


def synthetic_patient_start(*, user: User, seed: int | None = None, then: str = "") -> Job:
    """The job ends on the analysed case's page, or on the path `then` with `?case=<id>`.

    A seed that is here already gives its case again.
    """
    seed = selectors.offered_seed() if seed is None else seed
    if not 0 <= seed <= LAST_SEED:
        raise InputError(f"The seed must be a whole number from 0 to {LAST_SEED}.")
    if then and not (then.startswith("/") and url_has_allowed_host_and_scheme(then, None)):
        raise InputError("The address to go on to must be a path of this site.")
    title = f"Make synthetic patient {seed}"
    return job_start(kind=tasks.make_patient, user=user, title=title, seed=seed, then=then)


@transaction.atomic
def optimisation_start(
    *,
    user: User,
    case: Case,
    priorities: Mapping[str, float] | None = None,
    structures: Mapping[str, int] | None = None,
    protocol: str = DEFAULT_PROTOCOL,
    prescription_gy: float | None = None,
    fractions: int | None = None,
    beam_model: BeamModelVersion | None = None,
    outer_contour: int | None = None,
    start: str = Start.CONFORMAL,
) -> Optimisation:
    """A synthetic patient needs only `case`. Structures go by number."""
    from apps.optimisation.structures import chosen, name_of

    require_role(user, Role.PLANNER)
    lock_cases()
    case.refresh_from_db()
    require_plannable(case, start)
    if protocol not in PROTOCOLS:
        raise InputError(f"The protocol must be one of: {', '.join(PROTOCOLS)}.")
    if not case.is_synthetic and None in (beam_model, prescription_gy, fractions):
        raise InputError("A real patient needs a beam model, a prescription and its fractions.")
    if beam_model and not selectors.beam_models().filter(pk=beam_model.pk).exists():
        raise InputError(f"{beam_model} is not the approved model of a clinical machine in use.")
    if outer_contour is not None:
        name_of(case, outer_contour)
    if unknown := set(priorities or ()) - set(asdict(Priorities())):
        raise InputError(f"There is no priority {min(unknown)}. Give ptv, bladder and rectum.")
    course = {"prescription_gy": prescription_gy, "fractions": fractions}
    given: dict = {name: value for name, value in course.items() if value is not None}
    planned = replace(PROTOCOLS[protocol], **given)
    optimisation = Optimisation.objects.create(
        case=case,
        case_key=selectors.case_key(case, start),
        protocol=protocol,
        priorities=asdict(Priorities(**priorities or {})),
        structures=chosen(case, structures or {}),
        outer_contour=outer_contour,
        prescription_gy=planned.prescription_gy,
        fractions=planned.fractions,
        beam_model=beam_model,
        start=start,
        created_by=user,
    )
    optimisation.job = job_start(
        kind=tasks.optimise,
        user=user,
        title=f"Optimise a plan for case {case.pk}",
        optimisation_id=optimisation.pk,
    )
    optimisation.save(update_fields=["job"])
    return optimisation


def require_plannable(case: Case, start: str = Start.CONFORMAL) -> None:
    if start not in Start.values:
        raise InputError(f"The start must be one of: {', '.join(Start.values)}.")
    needed = {"ct", "slices", "structures"} | ({"plan"} if start == Start.CASE_PLAN else set())
    summary, causes = case.summary(), selectors.why_unusable(case, needed)
    if "plan" in needed and summary["plan"] and not summary["plan"]["supported"]:
        causes.append(summary["plan"]["reason"])
    if causes:
        raise InputError(" ".join([f"{case} cannot be optimised.", *causes]))


def file_download(*, user: User, optimisation: Optimisation, name: str) -> FileResponse:
    """`name` is `selectors.RT_PLAN` or `RT_DOSE`."""
    require_role(user, Role.PLANNER)
    content = selectors.file_of(optimisation, name)
    record(user=user, action="optimisation.exported", subject=optimisation, file=name)
    filename = f"case-{optimisation.case_id}-optimisation-{optimisation.pk}-{name}"
    return download(content, filename=filename, content_type="application/dicom")
