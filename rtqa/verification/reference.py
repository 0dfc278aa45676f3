"""The dose that is being checked, and who made it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Literal, Self

from pydicom import Dataset

from rtqa.dicom.course import CourseDose
from rtqa.dicom.doses import is_predicted, read_dose
from rtqa.dicom.headers import Header
from rtqa.dicom.values import text
from rtqa.dose.calculation import NotCalculable
from rtqa.geometry.grid import Volume

if TYPE_CHECKING:
    from rtqa.dicom.cases import LoadedCase

Origin = Literal["planning system", "rtqa", "prediction"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Reference:
    dose: CourseDose
    origin: Origin = "planning system"
    # By beam number, over the whole course. Each is read when needed, and then let go.
    beam_doses: Mapping[int, Callable[[], Volume]] = field(default_factory=dict)

    @classmethod
    def of(cls, case: "LoadedCase") -> Self:
        if lack := next((each for each in case.case.lacking if each.part == "dose"), None):
            raise NotCalculable(lack.sentence)
        origins = {origin_of(case.dataset_of(term.dose)) for term in case.case.basis.terms}
        worst_first: tuple[Origin, ...] = ("prediction", "rtqa", "planning system")
        return cls(
            dose=case.dose,
            origin=next(each for each in worst_first if each in origins),
            beam_doses=_beam_doses(case),
        )


def origin_of(dose: Dataset) -> Origin:
    if is_predicted(dose):
        return "prediction"
    return "rtqa" if text(dose, "Manufacturer") == "rtqa" else "planning system"


def _beam_doses(case: "LoadedCase") -> dict[int, Callable[[], Volume]]:
    """Only where one file holds one beam, so that there is no doubt about which to take."""
    fractions = case.dose.fractions
    files: dict[int, list[Header]] = {}
    for each in case.case.doses:
        is_beam = each.summation_type in ("BEAM", "BEAM_SESSION") and len(each.beam_numbers) == 1
        if fractions and is_beam and not each.not_gy and each.dose_type != "EFFECTIVE":
            files.setdefault(each.beam_numbers[0], []).append(each)

    def read(header: Header) -> Volume:
        volume = read_dose(case.dataset_of(header)).volume
        once = case.holds_one_fraction or header.summation_type == "BEAM_SESSION"
        return Volume(volume.grid, volume.values_zyx * fractions) if once and fractions else volume

    return {number: partial(read, found[0]) for number, found in files.items() if len(found) == 1}
