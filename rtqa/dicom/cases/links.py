"""The user's word that two objects belong together, where their references do not say so."""

from collections.abc import Iterable
from dataclasses import dataclass

from rtqa.dicom.cases.index import Index
from rtqa.dicom.headers import Header
from rtqa.dicom.kinds import Kind
from rtqa.errors import InputError

LINKABLE = {
    (Kind.DOSE, Kind.PLAN),
    (Kind.DOSE, Kind.STRUCTURES),  # for a case without a plan
    (Kind.PLAN, Kind.STRUCTURES),
    (Kind.STRUCTURES, Kind.CT),
    (Kind.PLAN, Kind.CT),  # for a case without a structure set
    (Kind.DOSE, Kind.CT),  # for one with neither
}


@dataclass(frozen=True)
class Link:
    source_uid: str  # a dose, plan or structure set
    target_uid: str  # a plan, structure set or CT series
    across_patients: bool = False  # each of these is the user's explicit choice
    across_frames: bool = False


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """What linking two objects would mean."""

    source: Header
    target: Header
    link: Link  # with the choices that it needs already made
    unstated: bool  # the source names no object of this kind, so nothing contradicts the link
    cautions: tuple[str, ...]  # to show before asking

    @property
    def sentence(self) -> str:
        """For reports, once it is linked."""
        linked = f"The user linked {called(self.source)} to {called(self.target)}."
        return " ".join([linked, *self.cautions])

    def allowed_by(self, link: Link) -> bool:
        return (
            link.across_patients >= self.link.across_patients
            and link.across_frames >= self.link.across_frames
        )


def called(header: Header) -> str:
    labelled = header.label and header.kind in (Kind.PLAN, Kind.STRUCTURES)
    return f"the {header.kind.noun}" + (f" “{header.label}”" if labelled else "")


def propose(headers: Iterable[Header], source_uid: str, target_uid: str) -> Proposal:
    """For any pair that the user picks, suggested or not."""
    index = Index(headers)
    source, target = index.objects.get(source_uid), index.objects.get(target_uid)
    if source is None or target is None or (source.kind, target.kind) not in LINKABLE:
        raise InputError(
            "These cannot be linked. Link a dose to a plan, a plan or dose to a structure set, "
            "or any of them to a CT."
        )
    doses = [dose for dose in index.of_kind(Kind.DOSE) if source_uid in dose.plan_uids]
    return proposal(index, source, target, doses)


def check_link(headers: Iterable[Header], link: Link) -> Proposal:
    """Refuses a link across patients or frames of reference that the user has not confirmed."""
    found = propose(headers, link.source_uid, link.target_uid)
    if not found.allowed_by(link):
        raise InputError(" ".join([*found.cautions, "Confirm this to link them."]))
    return found


def proposal(
    index: Index, source: Header, target: Header, doses: Iterable[Header] = ()
) -> Proposal:
    """A plan may state no frame of reference, so its `doses` speak for it."""
    cautions = []
    referenced = index.referenced(source, target.kind)
    if target.link_uid not in referenced:
        which = "another" if referenced else "no"
        cautions.append(f"The {source.kind.noun} refers to {which} {target.kind.noun}.")
    one, other = index.person[source.link_uid], index.person[target.link_uid]
    if details := " and ".join(one[0].differences(other[0])):
        cautions.append(f"They differ in patient {details}.")
    elif one != other:
        cautions.append("Their patient details are too incomplete to show that they are the same.")
    frames = {header.frame_of_reference_uid for header in (source, target)} - {""}
    if not source.frame_of_reference_uid:
        frames |= {dose.frame_of_reference_uid for dose in doses} - {""}
    if len(frames) > 1:
        cautions.append(
            "They are in different frames of reference; their coordinates are taken as the same, "
            "with no registration."
        )
    return Proposal(
        source=source,
        target=target,
        link=Link(source.link_uid, target.link_uid, one != other, len(frames) > 1),
        unstated=not referenced,
        cautions=tuple(cautions),
    )
