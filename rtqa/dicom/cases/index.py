"""The distinct objects among some headers, and whose each is."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from rtqa.dicom.headers import Header
from rtqa.dicom.identity import Identity
from rtqa.dicom.kinds import Kind

Person = tuple[Identity, str]  # with the study's UID, where there is no ID to go by


@dataclass(frozen=True)
class Conflict:
    """Files that claim to be one object, and are not."""

    uid: str
    headers: tuple[Header, ...]
    sentence: str


def find_conflicts(headers: Iterable[Header]) -> list[Conflict]:
    """Ask before storing an upload, giving the stored headers too."""
    versions: dict[str, dict[str, Header]] = defaultdict(dict)
    series: dict[str, dict[tuple[Identity, str], Header]] = defaultdict(dict)
    for header in sorted(headers, key=lambda header: header.name):
        versions[header.uid].setdefault(header.fingerprint, header)
        if header.kind == Kind.CT:
            owner = header.patient, header.frame_of_reference_uid
            series[header.series_uid].setdefault(owner, header)
    conflicts = [
        _conflict(uid, found.values(), "have the same UID but different content")
        for uid, found in sorted(versions.items())
        if len(found) > 1
    ]
    for uid, owners in sorted(series.items()):
        (patient, frame), *others = owners
        if any(patient.differences(other) or frame != its for other, its in others):
            cause = "are of one CT series but differ in patient or frame of reference"
            conflicts.append(_conflict(uid, owners.values(), cause))
    return conflicts


def _conflict(uid: str, headers: Iterable[Header], cause: str) -> Conflict:
    found = tuple(headers)
    sentence = f"{found[0].name} and {found[1].name} {cause}. Keep only the right one."
    return Conflict(uid, found, sentence)


class Index:
    """Each object once, by `link_uid`. Those in conflict are left out."""

    def __init__(self, headers: Iterable[Header]) -> None:
        given = sorted(headers, key=lambda header: (header.slices_z_mm, header.uid, header.name))
        self.conflicts = find_conflicts(given)
        disputed = {conflict.uid for conflict in self.conflicts}
        distinct = {h.uid: h for h in given if h.uid not in disputed and h.link_uid not in disputed}
        self.files: dict[str, list[Header]] = {}
        for header in distinct.values():
            self.files.setdefault(header.link_uid, []).append(header)
        self.objects = {uid: files[0] for uid, files in sorted(self.files.items())}
        self.series_of = {h.uid: h.series_uid for h in distinct.values() if h.kind == Kind.CT}
        self.person = _people(self.objects)

    def of_kind(self, kind: Kind) -> list[Header]:
        return [header for header in self.objects.values() if header.kind == kind]

    def referenced(self, source: Header, kind: Kind) -> list[str]:
        """The UIDs of that kind which the object refers to, whether present or not."""
        if kind == Kind.CT:
            by_slice = (self.series_of.get(uid, "") for uid in source.ct_slice_uids)
            return list(filter(None, dict.fromkeys([*source.ct_series_uids, *by_slice])))
        if kind == Kind.PLAN:
            return list(source.plan_uids)
        return [source.structure_set_uid] if source.structure_set_uid else []


def _people(objects: dict[str, Header]) -> dict[str, Person]:
    """A file with a blank name or birth date joins a fuller identity if only one fits."""
    known: dict[tuple[str, str], list[Identity]] = defaultdict(list)
    people = {}
    for uid, header in sorted(objects.items(), key=lambda item: _fullest_first(item[1].patient)):
        patient = header.patient
        study = "" if patient.id else header.study_uid or header.frame_of_reference_uid or uid
        namesakes = known[patient.id, study]
        fitting = [other for other in namesakes if not patient.differences(other)]
        if len(fitting) > 1:
            fitting = [other for other in fitting if _blanks(other) == _blanks(patient)]
        if not fitting:
            namesakes.append(patient)
        people[uid] = (fitting[0] if fitting else patient, study)
    return people


def _blanks(patient: Identity) -> tuple[bool, bool]:
    return not patient.name_words, not patient.birth_date


def _fullest_first(patient: Identity) -> tuple[int, Identity]:
    return sum(_blanks(patient)), patient
