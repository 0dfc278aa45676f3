"""Importing, exporting, excluding and removing the library's sets."""

import hashlib
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from django.db import IntegrityError, transaction
from django.http import FileResponse
from django.utils import timezone

from apps.accounts.models import Role, User
from apps.accounts.permissions import require_role
from apps.audit.services import record
from apps.beamdata.wording import counted
from apps.common.downloads import download
from apps.common.files import store_once
from apps.common.text import storable
from apps.scanlibrary import selectors
from apps.scanlibrary.index import indexed
from apps.scanlibrary.members import machine_label, members_of
from apps.scanlibrary.models import Bundle, LibrarySet
from apps.scanlibrary.wording import listed
from rtqa.errors import InputError
from rtqa.scans.formats import MAX_BATCH_CURVES
from rtqa.scans.library import ScanSet, read_bundle, write_bundle

_MARKS_PER_SIBLING = 5


@dataclass(frozen=True, kw_only=True)
class Imported:
    added: list[LibrarySet]
    repeated: list[str]  # the names of sets that the library already had
    unusable: list[str]  # the names of sets without a measured photon scan

    def __str__(self) -> str:
        sentences = [f"Added {counted(len(self.added), 'set')}."]
        if self.repeated:
            sentences.append(f"Skipped {len(self.repeated)} that the library already has.")
        if self.unusable:
            sentences.append(f"Skipped {len(self.unusable)} without a measured photon scan.")
        return " ".join(sentences)


def bundle_import(*, user: User, name: str, content: bytes, institution: str = "") -> Imported:
    """All of a bundle's new sets or none. `institution` is for sets that name none."""
    require_role(user, Role.PHYSICIST)
    rows = [_row(place, each, institution) for place, each in enumerate(read_bundle(content))]
    usable = [row for row in rows if row.scans]
    if not usable:
        raise InputError("The bundle holds no photon scan that was measured in a water tank.")
    members = members_of([*selectors.library_sets().order_by("id"), *usable])
    new = [each for each in members if each.row.pk is None and not each.repeat_of]
    repeats = [each for each in members if each.row.pk is None and each.repeat_of]
    if nameless := listed(each.row.machine for each in new if not each.row.institution):
        raise InputError(
            f"The bundle does not say which institution has {nameless}. Give the institution, so "
            "that another clinic's machine of the same name is not taken for the same one."
        )
    siblings: dict[Hashable, list[str]] = defaultdict(list)
    for member in repeats:
        known = sorted(set(member.row.scans) - member.marks)
        siblings[machine_label(member.row)] += known[:_MARKS_PER_SIBLING]
    for member in new:
        member.row.sibling_marks = siblings[machine_label(member.row)]
    imported = Imported(
        added=[member.row for member in new],
        repeated=[str(member.row) for member in repeats],
        unusable=[str(row) for row in rows if not row.scans],
    )
    if new:
        _store(user, name, content, imported)
    return imported


def _row(place: int, scan_set: ScanSet, institution: str) -> LibrarySet:
    return LibrarySet(
        place=place,
        machine=storable(scan_set.machine),
        institution=storable(scan_set.institution or institution.strip()),
        linac_model=storable(scan_set.linac_model),
        name=storable(scan_set.name),
        **indexed(scan_set.scans),
    )


def _store(user: User, name: str, content: bytes, imported: Imported) -> None:
    checksum = hashlib.sha256(content).hexdigest()
    try:
        with transaction.atomic():
            details = {"name": storable(name), "imported_by": user}
            bundle, _ = Bundle.objects.get_or_create(details, checksum=checksum)
            for row in imported.added:
                row.bundle = bundle
                row.save()
            store_once(bundle.file, content)
            record(
                user=user,
                action="library.imported",
                subject=bundle,
                checksum=checksum,
                added=len(imported.added),
                repeated=len(imported.repeated),
            )
    except IntegrityError as error:
        raise InputError("This bundle has just been imported. Look at the library.") from error


def bundle_export(
    *, user: User, institutions: Sequence[str] = (), linac_models: Sequence[str] = ()
) -> FileResponse:
    require_role(user, Role.PHYSICIST)
    members = selectors.counted_members(institutions=institutions, linac_models=linac_models)
    if not members:
        raise InputError("There is no set to export.")
    if nameless := listed(each.machine.machine for each in members if not each.machine.institution):
        raise InputError(
            f"First give the institution of {nameless}, under Machines. Other clinics need it to "
            "tell machines of the same name apart."
        )
    scans = sum(len(member.marks) for member in members)
    if scans > MAX_BATCH_CURVES:
        raise InputError(
            f"These sets hold {scans:,} scans, and a bundle at most {MAX_BATCH_CURVES:,}. Export "
            "them in parts, by institution or linac model."
        )
    content = write_bundle([scan_set for _, scan_set in selectors.with_scans(members)])
    checksum = hashlib.sha256(content).hexdigest()
    record(user=user, action="library.exported", sets=len(members), scans=scans, checksum=checksum)
    return download(content, filename=f"rtqa-library-{timezone.localdate()}.zip")


@transaction.atomic
def set_exclude(*, user: User, row: LibrarySet, excluded: bool) -> LibrarySet:
    """Keep a set out of training and exports, or take it back in."""
    require_role(user, Role.PHYSICIST)
    if LibrarySet.objects.filter(pk=row.pk, excluded=not excluded).update(excluded=excluded):
        record(user=user, action=f"library_set.{'ex' if excluded else 'in'}cluded", subject=row)
    row.excluded = excluded
    return row


@transaction.atomic
def set_remove(*, user: User, row: LibrarySet) -> None:
    require_role(user, Role.PHYSICIST)
    if not row.imported:
        raise InputError("This set is the site's own, so it cannot be removed here. Exclude it.")
    record(user=user, action="library_set.removed", subject=row)
    row.delete()
