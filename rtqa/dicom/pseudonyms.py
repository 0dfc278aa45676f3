"""Replacing what identifies a patient, after the basic profile of DICOM PS3.15 Annex E.

The profile lists what to remove. This lists the text to keep, so that an attribute nobody thought
of is blanked too. Numbers and coded values stay, as geometry and beams need them.
"""

import hmac
import re
from datetime import date, timedelta
from functools import lru_cache
from itertools import product
from typing import Literal

from pydicom import Dataset, FileMetaDataset
from pydicom.datadict import dictionary_has_tag, dictionary_VR, keyword_for_tag
from pydicom.dataelem import RawDataElement
from pydicom.tag import BaseTag
from pydicom.uid import UID

from rtqa.dicom.identity import Identity
from rtqa.dicom.kinds import kind_of
from rtqa.dicom.values import Unusable, items, reading, text
from rtqa.dicom.writing import to_bytes

MIN_KEY_BYTES = 16


def _words(written: str) -> frozenset[str]:
    return frozenset(written.split())


_TEXT = _words("AE AS DA DT LO LT PN SH ST TM UC UR UT")
_OPAQUE = _words("OB OD OF OL OV OW UN")
_EQUIPMENT = _words(
    """Manufacturer ManufacturerModelName SoftwareVersions StationName TreatmentMachineName
    RescaleType ConvolutionKernel FilterType FluenceModeID ApplicatorID WedgeID MaterialID
    BlockTrayID CompensatorID BolusID AccessoryCode RangeShifterID SnoutID SourceIsotopeName
    CodeValue CodingSchemeDesignator CodingSchemeVersion CodeMeaning StackID"""
)
_TYPED_BY_STAFF = _words("ROIName BeamName")
_NAMES = ("PatientName", "OtherPatientNames", "PatientBirthName")
_NUMBERS = ("PatientID", "OtherPatientIDs", "PatientBirthDate")
_LETTERS_OR_DIGITS = re.compile(r"[^\W_]+")
_HUMP = r"(?-i:(?<![A-Z])(?=[A-Z]))"  # words also meet where a capital starts, as in ptvSmith
_PSEUDONYM = re.compile("pseudonym [0-9a-f]{8}")
_HISTORY = re.compile("(Reason|Diagnos|Request|Procedure).*Sequence")
_REMOVED = _words(
    """PatientSize PatientWeight PatientBodyMassIndex PregnancyStatus SmokingStatus
    PatientSexNeutered MeasuredAPDimension MeasuredLateralDimension EthnicGroupCodeSequence
    OtherPatientIDsSequence IssuerOfPatientIDQualifiersSequence IssuerOfAccessionNumberSequence
    PatientInsurancePlanCodeSequence PatientPrimaryLanguageCodeSequence ReferencedPatientSequence
    ReferencedPatientPhotoSequence ReferencedPatientAliasSequence ReferencedStudySequence
    AdmittingDiagnosesCodeSequence InstitutionCodeSequence InstitutionalDepartmentTypeCodeSequence
    PersonIdentificationCodeSequence RequestAttributesSequence ProcedureCodeSequence
    RequestedProcedureCodeSequence ReasonForVisitCodeSequence PerformedProtocolCodeSequence
    ReferencedPerformedProcedureStepSequence OriginalAttributesSequence ModifiedAttributesSequence
    EncryptedAttributesSequence DigitalSignaturesSequence MACParametersSequence IconImageSequence
    ContentSequence GraphicAnnotationSequence ContributingEquipmentSequence
    DeidentificationMethodCodeSequence"""
)
# Test patients are named after what is treated; these words identify nobody.
_ANATOMY = _words(
    """abdomen anal bladder body bone boost bowel brain breast cervix chest cord ctv eye gtv head
    heart imrt kidney larynx left lens liver lung neck pancreas pelvis phantom prostate ptv rectum
    right sbrt skin spine srs thorax vmat water"""
)


class Pseudonyms:
    """The same key gives the same pseudonyms and UIDs, in every file and upload."""

    def __init__(self, key: bytes) -> None:
        if len(key) < MIN_KEY_BYTES:
            raise ValueError(f"A pseudonymisation key needs at least {MIN_KEY_BYTES} bytes.")
        self._key = key

    def uid(self, original: str) -> str:
        """One that this key made stays as it is, so that an export comes back to its case."""
        digits = original.removeprefix("2.25.")
        if digits.isdecimal() and int(digits) < 2**128 and self._is_ours(int(digits).to_bytes(16)):
            return original
        return f"2.25.{int.from_bytes(self._signed('uid', original, 12))}"

    def identity(self, patient: Identity) -> Identity:
        """Each detail is replaced apart, so people who differ in any one still differ."""
        if re.fullmatch("P-[0-9A-F]{20}", patient.id) and self._is_ours(
            bytes.fromhex(patient.id[2:])
        ):
            # Another system may have given the real name back.
            return Identity(
                patient.id,
                patient.name if _PSEUDONYM.fullmatch(" ".join(patient.name_words)) else "",
                patient.birth_date if patient.birth_date.startswith("18") else "",
            )
        name = self._digest("name", "\\".join([patient.id, *patient.name_words]))[:4].hex().upper()
        day = int.from_bytes(self._digest("birth", f"{patient.id}\\{patient.birth_date}")[:4])
        return Identity(
            patient.id and f"P-{self._signed('id', patient.id, 6).hex().upper()}",
            f"Pseudonym^{name}" if patient.name_words else "",
            patient.birth_date and f"{date(1800, 1, 1) + timedelta(day % 36_500):%Y%m%d}",
        )

    def apply(self, dataset: Dataset) -> tuple[str, bytes]:
        """A new file name and the new file. The dataset is changed in place."""
        with reading(dataset):
            if text(dataset, "BurnedInAnnotation") == "YES":
                raise Unusable(
                    "it has text burned into its pixels, which cannot be pseudonymised. "
                    "Export it without annotation."
                )
            patient = Identity.of(dataset)
            meta = FileMetaDataset()
            meta.TransferSyntaxUID = dataset.file_meta.TransferSyntaxUID
            meta.MediaStorageSOPClassUID = UID(
                text(dataset, "SOPClassUID") or text(dataset.file_meta, "MediaStorageSOPClassUID")
            )
            dataset.file_meta, dataset.preamble = meta, None
            self._clean(dataset, _details_of(dataset))
            new = self.identity(patient)
            dataset.PatientID, dataset.PatientName = new.id, new.name
            dataset.PatientBirthDate, dataset.PatientSex = new.birth_date, ""
            token = self._digest("label", text(dataset, "SOPInstanceUID"))[:5].hex()
            for keyword, noun in (("RTPlanLabel", "Plan"), ("StructureSetLabel", "Structures")):
                if keyword in dataset:
                    setattr(dataset, keyword, f"{noun} {token[:5]}")
            dataset.PatientIdentityRemoved = "YES"
            dataset.DeidentificationMethod = "rtqa: keyed pseudonyms; ROI, beam, machine names kept"
            dataset.LongitudinalTemporalInformationModified = "REMOVED"
            return f"{kind_of(dataset) or 'object'}-{token}.dcm", to_bytes(dataset)

    def _clean(self, dataset: Dataset, details: re.Pattern[str]) -> None:
        for tag in list(dataset.keys()):
            match _treatment(int(tag)):
                case "remove":
                    del dataset[tag]
                case "enter":
                    for item in dataset[tag].value or ():
                        self._clean(item, details)
                case "remap":
                    uids = text(dataset, keyword_for_tag(tag)).split("\\")
                    _overwrite(dataset, tag, "\\".join(map(self._remapped, uids)))
                case "clean":
                    dataset[tag].value = details.sub("X", text(dataset, keyword_for_tag(tag)))
                case "blank":
                    _overwrite(dataset, tag, "")

    def _remapped(self, uid: str) -> str:
        return uid if not uid or uid.startswith("1.2.840.10008.") else self.uid(uid)

    def _digest(self, purpose: str, value: str) -> bytes:
        return hmac.digest(self._key, f"{purpose}:{value}".encode(), "sha256")

    def _signed(self, purpose: str, value: str, size: int) -> bytes:
        token = self._digest(purpose, value)[:size]
        return token + self._digest("check", token.hex())[:4]

    def _is_ours(self, signed: bytes) -> bool:
        return signed[-4:] == self._digest("check", signed[:-4].hex())[:4]


@lru_cache(maxsize=4096)
def _treatment(tag: int) -> Literal["remove", "enter", "remap", "clean", "blank", "keep"]:
    group, keyword = tag >> 16, keyword_for_tag(tag)
    # Overlays and curves, like private elements, are not in the main dictionary.
    if group % 2 or group < 8 or not dictionary_has_tag(tag) or keyword in _REMOVED:
        return "remove"
    vr = dictionary_VR(tag)
    lists_people = keyword.endswith("IdentificationSequence") and "RTROI" not in keyword
    if lists_people or _HISTORY.search(keyword) or (group != 0x7FE0 and vr[:2] in _OPAQUE):
        return "remove"
    if vr == "SQ":
        return "enter"
    if vr == "UI" and not keyword.endswith(("ClassUID", "SyntaxUID")):
        return "remap"
    if keyword in _TYPED_BY_STAFF:
        return "clean"
    return "blank" if vr in _TEXT and keyword not in _EQUIPMENT else "keep"


def _overwrite(dataset: Dataset, tag: BaseTag, value: str) -> None:
    """As raw bytes, which pydicom writes without converting them."""
    written = value.encode() + b"\0" * (len(value) % 2)
    dataset[tag] = RawDataElement(tag, dictionary_VR(tag), len(written), written, 0, True, True)


def _details_of(dataset: Dataset) -> re.Pattern[str]:
    """Finds the patient's names, IDs and birth date in a structure's or beam's name."""
    holders = [dataset, *items(dataset, "OtherPatientIDsSequence")]
    names = " ".join(text(dataset, keyword) for keyword in _NAMES)
    # Folding case spells ß as ss, and staff may type either.
    words = set(_LETTERS_OR_DIGITS.findall(f"{names.lower()} {names.casefold()}"))
    for holder, keyword in product(holders, _NUMBERS):
        words.update(text(holder, keyword).lower().split("\\"))
    patterns = []
    for word in sorted(words - _ANATOMY, key=lambda word: (-len(word), word)):
        parts = _LETTERS_OR_DIGITS.findall(word)
        joined = "".join(parts)
        if len(joined) >= (5 if joined.isdecimal() else 3):
            start = r"(?<!\d)" if joined[0].isdecimal() else rf"(?:(?<![^\W\d_])|{_HUMP})"
            end = r"(?!\d)" if joined[-1].isdecimal() else rf"(?:(?![^\W\d_])|{_HUMP})"
            patterns.append(start + r"[\W_]?".join(parts) + end)
    return re.compile("|".join(patterns) or "(?!)", re.IGNORECASE)
