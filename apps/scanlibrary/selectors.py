"""Reading the library."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from django.db.models import Q, QuerySet

from apps.beamdata.selectors import confirmed_sets, scans_of
from apps.common.files import read_stored
from apps.registry.models import ModelVersion
from apps.registry.services import active_version_or_none, model_folder
from apps.scanlibrary.index import index_refresh, mark
from apps.scanlibrary.members import Member, members_of
from apps.scanlibrary.models import LibrarySet
from rtqa.errors import InputError
from rtqa.scans.library import ScanSet, read_bundle
from rtqa.scans.prediction import ridge
from rtqa.scans.scan import Energy, Scan


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """How much the library holds at one energy."""

    energy: str
    machines: int
    sets: int
    ridge_machines: int
    ridge_sets: int  # with two or more fields at SSD 100 cm
    ridge_sets_advised: int = ridge.ADVISED_SETS

    @property
    def ridge_sets_lacking(self) -> int:
        return max(self.ridge_sets_advised - self.ridge_sets, 0)


def library_sets() -> QuerySet[LibrarySet]:
    index_refresh()
    stands = Q(scan_set=None) | Q(scan_set__in=confirmed_sets())
    return LibrarySet.objects.filter(stands, scan_count__gt=0).select_related("scan_set", "bundle")


def all_members() -> list[Member]:
    return members_of(library_sets().order_by("id"))


def members_by_id() -> dict[int, Member]:
    return {member.row.pk: member for member in all_members()}


def counted_members(
    *, institutions: Sequence[str] = (), linac_models: Sequence[str] = ()
) -> list[Member]:
    """The sets that are trained on and exported. An empty filter takes all."""
    return [
        member
        for member in all_members()
        if member.counts
        and (not institutions or member.row.institution in institutions)
        and (not linac_models or member.row.linac_model in linac_models)
    ]


def choices_of(field: str) -> list[tuple[str, str]]:
    """The library's institutions or linac models."""
    names = set(library_sets().values_list(field, flat=True)) - {""}
    return [(name, name) for name in sorted(names, key=str.casefold)]


def machine_count(members: Iterable[Member]) -> int:
    return len({member.machine.machine_key for member in members})


def coverage(members: Iterable[Member]) -> list[Coverage]:
    holding, teaching = defaultdict(list), defaultdict(list)
    for member in members:
        fields = defaultdict(set)
        for energy, field in (member.row.scans[each] for each in member.marks):
            fields[energy].add(field)
        for energy, own in fields.items():
            holding[energy].append(member)
            if len(own - {""}) > 1:
                teaching[energy].append(member)
    return [
        Coverage(
            energy=energy,
            machines=machine_count(holding[energy]),
            sets=len(holding[energy]),
            ridge_machines=machine_count(teaching[energy]),
            ridge_sets=len(teaching[energy]),
        )
        for energy in sorted(holding, key=Energy.parse)
    ]


def with_scans(members: Iterable[Member]) -> Iterator[tuple[Member, ScanSet]]:
    """Each set with its points, under its machine's one name and without repeated scans."""
    opened = cache(lambda file: read_bundle(read_stored(file)))
    for member in members:
        row = member.row
        scans: Sequence[Scan] = ()
        if row.bundle:
            scans = opened(row.bundle.file)[row.place].scans
        elif row.scan_set:
            scans = scans_of(row.scan_set)
        kept = {mark(scan): scan for scan in scans if mark(scan) in member.marks}
        yield member, replace(member.machine, name=row.name, scans=list(kept.values()))


def active_ridge() -> tuple[ModelVersion, ridge.RidgeModel]:
    version = active_version_or_none(ridge.TASK)
    if version is None:
        raise InputError("No ridge version is active. A physicist can train and activate one.")
    return version, _ridge(version.checksum)


@lru_cache(maxsize=2)
def _ridge(checksum: str) -> ridge.RidgeModel:
    return ridge.RidgeModel.from_folder(model_folder(ModelVersion.objects.get(checksum=checksum)))


def ridge_fields_mm(model: ridge.RidgeModel, energy: Energy) -> list[tuple[float, float]]:
    return sorted({output for at, _, _, output in model.pairs if at == energy})
