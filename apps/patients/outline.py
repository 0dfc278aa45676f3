"""What a case holds and lacks, in words, from its files' headers."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from apps.patients.models import Original
from apps.patients.selectors import stored_dose_key
from rtqa.dicom.cases import Case, Proposal
from rtqa.dicom.cases.links import called
from rtqa.dicom.headers import Header
from rtqa.dicom.kinds import Kind


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(sorted(map(str, parts))).encode()).hexdigest()


def outline_of(case: Case, files: Mapping[str, Original]) -> dict[str, Any]:
    """`files` are by UID."""
    course = [term.dose for term in case.basis.terms]
    frames = (header.frame_of_reference_uid for header in (*course, *case.headers))
    is_whole = [term.times for term in case.basis.terms] == [1]
    others = [d for d in case.doses if not d.not_gy and not (is_whole and d in course)]
    return {
        "parts": {
            "ct": case.ct and _slices(case.ct),
            "structures": case.structure_set and (case.structure_set.label or "Unlabelled"),
            "plan": case.plan and (case.plan.label or "Unlabelled"),
            "dose": case.doses and f"{len(case.doses)} file{'s' * (len(case.doses) > 1)}",
        },
        "lacking": [asdict(lack) for lack in case.lacking],
        "links": list(case.notes),
        "suggestions": [_suggestion(each) for each in case.suggestions],
        "basis": case.basis.sentence,
        "course_uids": [dose.uid for dose in course],
        "other_doses": [_dose_choice(dose) for dose in sorted(others, key=_dose_order)],
        "structure_set_uid": case.structure_set and case.structure_set.uid,
        "ct_key": digest(files[each.uid].checksum for each in case.ct) if case.ct else "",
        "frame_uid": next(filter(None, frames), ""),
        "pseudonymised": any(files[header.uid].pseudonymised for header in case.headers),
    }


def _slices(ct: Iterable[Header]) -> str:
    count = sum(len(header.slices_z_mm) for header in ct)
    return f"{count} slice{'s' * (count > 1)}"


def _suggestion(proposal: Proposal) -> dict[str, Any]:
    return {
        **asdict(proposal.link),
        "question": f"Link {called(proposal.source)} to {called(proposal.target)}?",
        "cautions": list(proposal.cautions),
        "objects": [_about(proposal.source), _about(proposal.target)],
    }


def _about(header: Header) -> dict[str, str]:
    date = header.date
    return {
        "kind": header.kind.noun,
        "label": _dose_label(header) if header.kind == Kind.DOSE else header.label,
        "date": f"{date[:4]}-{date[4:6]}-{date[6:]}" if len(date) == 8 else date,
        "file": header.name,
        "patient_name": header.patient.name.replace("^", " "),
        "patient_id": header.patient.id,
    }


def _dose_order(dose: Header) -> tuple[object, ...]:
    return not dose.beam_numbers, dose.beam_numbers, dose.uid


def _dose_label(dose: Header) -> str:
    beams = ", ".join(map(str, dose.beam_numbers))
    what = f"Beam{'s' * (len(dose.beam_numbers) > 1)} {beams}" if beams else dose.label or "Dose"
    kinds = [dose.summation_type or "unlabelled", *["effective"] * (dose.dose_type == "EFFECTIVE")]
    return f"{what} ({', '.join(kinds)})"


def _dose_choice(dose: Header) -> dict[str, str]:
    label = _dose_label(dose)
    return {
        "key": stored_dose_key(dose.fingerprint),
        "label": label,
        "basis": f"The dose is one file as stored, and may not be the whole course: {label}.",
    }
