"""What a DICOM object is, by its content."""

from enum import StrEnum

from pydicom import Dataset, uid

from rtqa.dicom.values import Unusable, text
from rtqa.errors import InputError


class Unwanted(InputError):
    """A sound file of a kind that rtqa has no use for. An import goes on without it."""


class Kind(StrEnum):
    CT = "ct"
    STRUCTURES = "structures"
    PLAN = "plan"
    DOSE = "dose"

    @property
    def noun(self) -> str:
        return {"ct": "CT", "structures": "structure set"}.get(self, self.value)


_BY_CLASS: dict[str, Kind] = {
    uid.CTImageStorage: Kind.CT,
    uid.EnhancedCTImageStorage: Kind.CT,
    uid.LegacyConvertedEnhancedCTImageStorage: Kind.CT,
    uid.RTStructureSetStorage: Kind.STRUCTURES,
    uid.RTPlanStorage: Kind.PLAN,
    uid.RTIonPlanStorage: Kind.PLAN,
    uid.RTDoseStorage: Kind.DOSE,
}
_BY_MODALITY = {
    "CT": Kind.CT,
    "RTSTRUCT": Kind.STRUCTURES,
    "RTPLAN": Kind.PLAN,
    "RTDOSE": Kind.DOSE,
}


def kind_of(dataset: Dataset) -> Kind | None:
    """None for anything rtqa has no use for. Halcyon and Ethos plans have a private class."""
    sop_class = _sop_class(dataset)
    if sop_class and not sop_class.is_private:
        return _BY_CLASS.get(sop_class)
    return _BY_MODALITY.get(text(dataset, "Modality"))


def describe(dataset: Dataset) -> str:
    """The standard's name for the object, such as "MR Image"."""
    sop_class = _sop_class(dataset)
    if sop_class.name != sop_class:
        return sop_class.name.replace(" Storage", "")
    return text(dataset, "Modality")[:16] or "unknown"


def require_kind(dataset: Dataset, kind: Kind) -> None:
    if kind_of(dataset) != kind:
        raise Unusable(
            f"it is not a {kind.noun}: its type is {describe(dataset)}. "
            f"Choose the {kind.noun} file."
        )


def _sop_class(dataset: Dataset) -> uid.UID:
    meta = getattr(dataset, "file_meta", Dataset())
    return uid.UID(text(dataset, "SOPClassUID") or text(meta, "MediaStorageSOPClassUID"))
