"""What a case can be planned with, and what other apps read of a result."""

import hashlib
from itertools import count
from typing import TYPE_CHECKING

from django.db.models import Q, QuerySet

from apps.beammodels.models import BeamModelVersion, Status
from apps.beammodels.selectors import listed_versions
from apps.optimisation.models import Optimisation, Result, Start
from apps.patients import curves
from apps.patients.models import PELVIS_ID, Case, Patient
from apps.patients.outline import digest
from apps.viewer import folders
from apps.viewer.models import DoseMap
from rtqa.errors import InputError

if TYPE_CHECKING:
    from rtqa.analysis.dvh import Dvh
    from rtqa.geometry.grid import Volume

RT_PLAN, RT_DOSE = "plan.dcm", "dose.dcm"
FIRST_OFFERED_SEED = 10_001  # far from the cohorts, which start at 0, so no model has seen it


def offered_seed() -> int:
    """One that no patient here has."""
    pelvises = Patient.objects.filter(identifier__startswith=PELVIS_ID)
    taken = set(pelvises.values_list("identifier", flat=True))
    return next(seed for seed in count(FIRST_OFFERED_SEED) if f"{PELVIS_ID}{seed}" not in taken)


def case_of_seed(seed: int) -> Case | None:
    cases = Case.objects.filter(patient__identifier=f"{PELVIS_ID}{seed}").order_by("pk")
    return next(filter(can_optimise, cases), None)


def can_optimise(case: Case) -> bool:
    return all(map(case.has, ("ct", "slices", "structures")))


def why_unusable(case: Case, parts: set[str]) -> list[str]:
    """Of these parts, those that are missing or could not be read."""
    causes = [each["sentence"] for each in case.lacking if each["part"] in parts]
    return causes + [why for part, why in case.summary()["problems"].items() if part in parts]


def case_key(case: Case, start: str) -> str:
    """Changes with what is planned on, and not with the case's other files."""
    plan = [case.key] * (start == Start.CASE_PLAN)
    return digest([case.outline["structure_set_uid"], case.outline["ct_key"], *plan])


def beam_models() -> QuerySet[BeamModelVersion]:
    """Those to choose from. The demo beam model needs no choosing."""
    in_use = {"beam__machine__demo": False, "beam__machine__retired": False}
    return listed_versions().filter(Q(status=Status.APPROVED), **in_use)


def changes_since(optimisation: Optimisation) -> list[str]:
    """Why it no longer holds."""
    changes, model_id = [], optimisation.beam_model_id
    if optimisation.case_key != case_key(optimisation.case, optimisation.start):
        changes.append("The case's files have changed since it was asked for.")
    if model_id and not beam_models().filter(pk=model_id).exists():
        changes.append("Its beam model is no longer the approved one of a machine in use.")
    return changes


def listed() -> QuerySet[Optimisation]:
    rows = Optimisation.objects.select_related("case", "job", "created_by", "result__report")
    return rows.defer("result__curves")


def result_of(optimisation: Optimisation) -> Result:
    if not optimisation.is_finished:
        raise InputError(f"{optimisation} has no plan. Wait for its job, or retry it.")
    return optimisation.result


def objectives_pct_of(optimisation: Optimisation) -> dict[str, float]:
    """The PTV's D2 - D98 and each organ's D25, in percent of the prescription."""
    return result_of(optimisation).objectives_pct


def dvhs_of(optimisation: Optimisation) -> dict[str, "Dvh"]:
    """By role."""
    by_number = curves.unpack(result_of(optimisation).curves)
    return {role: by_number[number] for role, number in optimisation.structures.items()}


def dose_of(optimisation: Optimisation) -> "Volume":
    """In Gy for the whole course, as the RT Dose holds it."""
    from rtqa.dicom.doses import read_dose
    from rtqa.dicom.files import read_dataset

    return read_dose(read_dataset(RT_DOSE, file_of(optimisation, RT_DOSE))).volume


def dose_map_of(optimisation: Optimisation) -> DoseMap:
    """The same dose, for the viewer."""
    return result_of(optimisation).report.maps.get()


def file_of(optimisation: Optimisation, name: str) -> bytes:
    """`name` is RT_PLAN or RT_DOSE."""
    result = result_of(optimisation)
    path = folders.path(result.folder, name)
    content = path.read_bytes() if path.exists() else b""
    if hashlib.sha256(content).hexdigest() != result.checksums[name]:
        raise InputError(f"The file {name} is missing or altered. Restore it from a backup.")
    return content
