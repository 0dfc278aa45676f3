"""Which stored files could be grouped with some others, so that a change reads only those."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from apps.patients.models import CaseLink, Original

_TRAITS = ("identifier", "study_uid", "frame_uid", "link_uid", "refers_to")


def related_files(files: Iterable[Original]) -> QuerySet[Original]:
    """All that share a patient ID, study, frame, reference or link with these, however remotely."""
    identifiers: set[str] = set()
    uids: set[str] = set()
    found = {tuple(getattr(file, trait) for trait in _TRAITS) for file in files}
    while True:
        known = len(identifiers), len(uids)
        identifiers |= {traits[0] for traits in found} - {""}
        uids |= {uid for traits in found for uid in traits[1:]} - {""}
        links = CaseLink.objects.filter(Q(source_uid__in=uids) | Q(target_uid__in=uids))
        uids |= {uid for ends in links.values_list("source_uid", "target_uid") for uid in ends}
        sharing = Q(identifier__in=identifiers)
        for trait in _TRAITS[1:]:
            sharing |= Q(**{f"{trait}__in": uids})
        related = Original.objects.filter(sharing)
        if known == (len(identifiers), len(uids)):
            return related
        found = set(related.order_by().values_list(*_TRAITS).distinct())
