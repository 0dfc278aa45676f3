"""Two doses, and what the core finds of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from apps.patients import selectors, storage
from apps.patients.models import Case
from apps.viewer.maps import peak_xyz_mm
from apps.viewer.targets import targets
from rtqa.analysis import comparison
from rtqa.analysis.dvh import Dvh, compute_dvhs
from rtqa.analysis.gamma import GammaCriteria, GammaResult, gamma
from rtqa.errors import InputError
from rtqa.geometry.grid import Volume
from rtqa.geometry.masks import mask
from rtqa.geometry.structures import Structure

SELF_COMPARISON = (
    "The two doses are the same at every point. This compares a dose with itself, and is not an "
    "independent check."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Side:
    case: Case
    choice: selectors.DoseChoice
    volume: Volume
    label: comparison.DoseLabel

    @property
    def name(self) -> str:
        return f"{self.case.label} (case {self.case.pk})"


@dataclass(frozen=True, kw_only=True, eq=False)
class InStructure:
    structure: Structure
    is_target: bool
    gamma: GammaResult
    dvhs: tuple[Dvh, ...]  # reference, then evaluated; none if a dose is a single plane


@dataclass(frozen=True, kw_only=True, eq=False)
class Findings:
    reference: Side
    evaluated: Side
    within: Structure | None
    gamma: GammaResult
    difference: Volume
    summary: comparison.DifferenceSummary
    structures: list[InStructure]
    doubts: list[str]  # each keeps the verdict from being a pass
    centre: str  # what the profiles pass through
    centre_xyz_mm: list[float]
    profiles: dict[int, comparison.LineProfiles]  # by axis: 0 is x


def side(case_id: int, key: str) -> Side:
    case = Case.objects.filter(pk=case_id).first()
    choice = case and next((each for each in selectors.doses_of(case) if each.key == key), None)
    if not (case and choice):
        raise InputError("One of the doses is no longer there. Start the comparison again.")
    held, is_course = storage.load(case).case, key == selectors.COURSE
    files = [term.dose for term in held.basis.terms]
    if not is_course:
        files = [each for each in held.doses if selectors.stored_dose_key(each.fingerprint) == key]
    label = comparison.DoseLabel(
        uid=files[0].uid if len(files) == 1 else "",
        patient_id=str(case.patient_id),
        frame_of_reference_uid=files[0].frame_of_reference_uid or selectors.frame_of(case),
        summation_type="PLAN" if is_course else files[0].summation_type,
        dose_type=files[0].dose_type,
        beam_numbers=() if is_course else tuple(files[0].beam_numbers),
    )
    with _reading(f"The dose of {case}"):
        return Side(case=case, choice=choice, volume=selectors.dose_of(case, key), label=label)


def find(
    reference: Side,
    evaluated: Side,
    *,
    criteria: GammaCriteria,
    within: int | None,
    progress: Callable[[float, str], None],
) -> Findings:
    doses = {"reference": reference.volume, "evaluated": evaluated.volume}
    grid = reference.volume.grid
    with _reading(f"The structure set of {reference.case}"):
        structures = [each for each in selectors.structures_of(reference.case) if each.planes]
    region = next((each for each in structures if each.number == within), None)
    if within is not None and region is None:
        raise InputError("The structure is no longer there. Start the comparison again.")
    counted = mask(region, grid) if region else None

    progress(0.2, "Computing gamma")
    result = gamma(
        reference=reference.volume, evaluated=evaluated.volume, criteria=criteria, mask=counted
    )
    difference = comparison.difference(**doses)

    progress(0.6, "Comparing DVHs")
    are_solid = all(min(dose.grid.shape_zyx) > 1 for dose in doses.values())
    dvhs = [compute_dvhs(structures, dose) for dose in doses.values() if are_solid]
    aimed_at = targets(structures)
    centre, centre_xyz_mm = _centre(reference)
    return Findings(
        reference=reference,
        evaluated=evaluated,
        within=region,
        gamma=result,
        difference=difference,
        summary=comparison.summarise_difference(
            reference=reference.volume, difference=difference, criteria=criteria, mask=counted
        ),
        structures=[
            InStructure(
                structure=each,
                is_target=each in aimed_at,
                gamma=result.within(mask(each, grid)),
                dvhs=tuple(of_dose[place] for of_dose in dvhs),
            )
            for place, each in enumerate(structures)
        ],
        doubts=_doubts(reference, evaluated),
        centre=centre,
        centre_xyz_mm=centre_xyz_mm,
        profiles={
            axis: comparison.line_profiles(
                **doses,
                start_xyz_mm=np.where(np.arange(3) == axis, positions_mm[0], centre_xyz_mm),
                end_xyz_mm=np.where(np.arange(3) == axis, positions_mm[-1], centre_xyz_mm),
            )
            for axis, positions_mm in enumerate(reversed(grid.axes_zyx_mm))
            if positions_mm.size > 1
        },
    )


@contextmanager
def _reading(what: str) -> Iterator[None]:
    """The core's refusal names a file, which may name the patient, so it stays out of the job."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{what} cannot be read. The case's page says why.") from error


def _doubts(reference: Side, evaluated: Side) -> list[str]:
    a, b = reference.volume, evaluated.volume
    same_grid = all(map(np.array_equal, a.grid.axes_zyx_mm, b.grid.axes_zyx_mm))
    doubts = comparison.doubts(reference.label, evaluated.label)
    if same_grid and np.array_equal(a.values_zyx, b.values_zyx):
        return [SELF_COMPARISON, *(each for each in doubts if "same UID" not in each)]
    return doubts


def _centre(reference: Side) -> tuple[str, list[float]]:
    """The isocentre, unless it lies at a field's edge or between targets."""
    dose, plan = reference.volume, None
    with suppress(InputError):  # the doses can be compared without their plan
        plan = selectors.plan_of(reference.case)
    for beam in plan.treatment_beams if plan else ():
        if beam.isocentre_xyz_mm and dose.at(beam.isocentre_xyz_mm) > 0.7 * dose.values_zyx.max():
            return "the isocentre", list(beam.isocentre_xyz_mm)
    return "the maximum of A", peak_xyz_mm(dose) or []  # gamma has refused a dose of zeros
