"""Keeps the rows of patients and cases as the core groups their files."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from apps.accounts.models import User
from apps.audit.services import record
from apps.patients import storage
from apps.patients.models import Case, CaseLink, Original, Patient
from apps.patients.outline import digest, outline_of
from apps.patients.related import related_files
from apps.patients.services.analyses import analysis_start
from rtqa.dicom import cases as core
from rtqa.dicom.headers import Header
from rtqa.errors import InputError


def regroup(*, user: User, around: Iterable[Original]) -> None:
    """Call with the cases locked, once these files or their links have come or gone."""
    related = related_files(around)
    files = {file.uid: file for file in related}
    links = list(CaseLink.objects.filter(source_uid__in=related.values("link_uid")))
    headers = [Header.from_json(file.header) for file in files.values()]
    grouping = core.group(headers, map(storage.as_link, links))
    held: dict[int, set[str]] = defaultdict(set)
    memberships = Case.files.through.objects.filter(original__in=related)
    for case_id, uid in memberships.values_list("case_id", "original__uid"):
        held[case_id].add(uid)
    before = list(Case.objects.filter(pk__in=held).select_related("patient").order_by("pk"))
    ct_keys = [case.outline["ct_key"] for case in before]
    patient_ids = {case.patient_id for case in before}
    rows = _rows_for(grouping.cases, before, held)
    claimed: set[int] = set()
    for person in grouping.patients:
        earlier = [rows[case.key].patient for case in person.cases if rows[case.key].pk]
        patient = _patient(person, [p for p in earlier if p.pk not in claimed], files)
        claimed.add(patient.pk)
        for case in person.cases:
            _save(user, rows[case.key], case, patient, files, links)
    for gone in (case for case in before if case not in rows.values()):
        _absorb(user, gone, files[min(held[gone.pk])].cases.exclude(pk=gone.pk))
    leftovers_delete(patient_ids=patient_ids, ct_keys=ct_keys)


def leftovers_delete(*, patient_ids: Iterable[int], ct_keys: Iterable[str]) -> None:
    """Of these patients and CT arrays, those that no case has any longer."""
    Patient.objects.filter(pk__in=patient_ids, cases=None).delete()
    for key in set(ct_keys) - {""}:
        if not Case.objects.filter(outline__ct_key=key).exists():
            storage.delete_on_commit(storage.ct_names(key))


def _rows_for(
    cases: Sequence[core.Case], before: Sequence[Case], held: Mapping[int, set[str]]
) -> dict[str, Case]:
    """A case that gains its plan changes key, and keeps its row and so its address."""
    keys = {case.key for case in cases}
    rows = {row.key: row for row in before if row.key in keys}
    spare = [row for row in before if row.key not in keys]
    for case in (case for case in cases if case.key not in rows):
        uids = {header.uid for header in case.headers}
        rows[case.key] = next((row for row in spare if held[row.pk] <= uids), Case())
        spare = [row for row in spare if row is not rows[case.key]]
    return rows


def _patient(
    person: core.PatientCases, earlier: Sequence[Patient], files: Mapping[str, Original]
) -> Patient:
    who, top = person.patient, files[person.cases[0].headers[0].uid]
    patient = next((each for each in earlier if each.identifier == who.id), Patient())
    patient.identifier, patient.name, patient.birth_date = who.id, who.name, who.birth_date
    patient.pseudonymised = top.pseudonymised
    patient.demo = any(files[each.uid].demo for case in person.cases for each in case.headers)
    patient.notes = list(person.notes)
    patient.save()
    return patient


def _save(
    user: User,
    row: Case,
    case: core.Case,
    patient: Patient,
    files: Mapping[str, Original],
    links: Sequence[CaseLink],
) -> None:
    own = [files[header.uid] for header in case.headers]
    outline, is_new = storage.storable_json(outline_of(case, files)), row.pk is None
    contents = digest([*((file.file, file.checksum) for file in own), *case.links, *case.notes])
    if (row.patient_id, row.contents, row.outline) == (patient.pk, contents, outline):
        return
    if not is_new:
        _keep_reports_with_their_patient(row, patient)
    # What the user said of one structure set or dose does not hold for another.
    if outline["structure_set_uid"] != row.outline.get("structure_set_uid"):
        row.roles = {}
    if outline["course_uids"] != row.outline.get("course_uids"):
        row.holds_one_fraction = False
    row.patient, row.key, row.label = patient, case.key, case.label
    row.demo = any(file.demo for file in own)  # a plan imported for demo anatomy is demo data too
    row.outline, row.contents = outline, contents
    row.incomplete = not (row.has("structures") and row.has("dose"))
    row.save()
    row.files.set(own)
    row.links.set(link for link in links if storage.as_link(link) in case.links)
    if is_new:
        record(user=user, action="case.created", subject=row)
    if not row.is_analysed:
        analysis_start(user=user, case=row)


def _keep_reports_with_their_patient(case: Case, to: Patient) -> None:
    """They could not be moved back if the link were removed."""
    if len({case.patient.identifier, to.identifier} - {""}) > 1 and case.reports.exists():
        raise InputError(
            f"{case} has reports under its own patient, so it cannot join another's. "
            "Delete it, upload its files again, and then link them."
        )


def _absorb(user: User, gone: Case, heirs: Iterable[Case]) -> None:
    for heir in heirs:
        _keep_reports_with_their_patient(gone, heir.patient)
        heir.protocol = heir.protocol or gone.protocol
        same_dose = heir.outline["course_uids"] == gone.outline["course_uids"]
        if same_dose and gone.given_prescription_gy and not heir.given_prescription_gy:
            heir.given_prescription_gy = gone.given_prescription_gy
            analysis_start(user=user, case=heir)
        heir.save()
        heir.reports.add(*gone.reports.all())
        heir.uploads.add(*gone.uploads.all())
    record(user=user, action="case.absorbed", subject=gone, into=", ".join(map(str, heirs)))
    gone.delete()
