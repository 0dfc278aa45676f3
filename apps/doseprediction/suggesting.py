"""Which model, structures and prescription a case suggests. No DICOM file is read."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from apps.doseprediction.selectors import active_models, scope_of
from apps.patients.models import Case, StructureAlias
from apps.registry.models import ModelVersion
from rtqa.analysis.roles import alias_key
from rtqa.analysis.roles.assignment import Proposal, dose_in_name_gy, propose_roles
from rtqa.errors import InputError
from rtqa.networks.dose.scope import Scope, fitting_task


@dataclass(frozen=True)
class Drawn:
    name: str
    kind: str = ""
    number: int = 0


def drawn_in(case: Case) -> list[Drawn]:
    return [Drawn(s["name"], s["kind"], s["number"]) for s in case.summary()["structures"]]


def fitting_model(case: Case, roles: Iterable[str] = ()) -> ModelVersion:
    """The one active model that has these roles, or else that the case's structures belong to."""
    versions = {version.task: version for version in active_models()}
    if not versions:
        raise InputError("No dose model is active. A physicist can activate one under Models.")
    scopes = {task: scope_of(version) for task, version in versions.items()}
    return versions[fitting_task(scopes, _as_confirmed(case), dict.fromkeys(roles))]


def proposals(case: Case, scope: Scope) -> dict[str, Proposal[Drawn]]:
    """For a form, on which the user confirms them. Only their numbers are the structures' own."""
    drawn, treatment = _as_confirmed(case), scope.treatment
    with suppress(InputError):
        named = scope.named_for(drawn, {}, synthetic=case.is_synthetic)
        return propose_roles(drawn, treatment.targets, treatment.organs, named)
    return propose_roles(drawn, treatment.targets, treatment.organs)


def prescription_gy(case: Case, scope: Scope, target: str, name: str) -> float | None:
    """A real patient is never offered the dose of a model that scales to any."""
    own_gy = case.summary()["prescription_gy"] if len(scope.treatment.targets) == 1 else None
    takes_usual = case.is_synthetic or not scope.planned_with
    return (
        own_gy
        or dose_in_name_gy(name)
        or (takes_usual and scope.usual_doses_gy.get(target))
        or None
    )


def fractions(case: Case, scope: Scope) -> int | None:
    planned = (case.summary()["dose"] or {}).get("fractions")
    return planned or ((scope.planned_with or {}).get("fractions") if case.is_synthetic else None)


def _as_confirmed(case: Case) -> list[Drawn]:
    """A structure whose role someone has confirmed goes by that role's name."""
    aliases = dict(StructureAlias.objects.exclude(role="").values_list("key", "role"))
    chosen = {number: role for role, number in case.roles.items()}
    if case.is_synthetic:  # its names are known
        return drawn_in(case)
    return [
        replace(each, name=chosen.get(each.number) or aliases.get(alias_key(each.name), each.name))
        for each in drawn_in(case)
    ]
