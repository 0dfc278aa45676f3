"""Who counts as one patient, and whom a model has learnt from."""

from collections.abc import Callable

from apps.dosetraining.models import Participant
from apps.patients.models import Case
from apps.patients.services.locking import site_key
from apps.registry.models import ModelVersion

Person = str | int


def people() -> Callable[[int, str], Person]:
    """From a patient's row and ID: the same for all records of one ID, or of its pseudonym."""
    from rtqa.dicom.identity import Identity
    from rtqa.dicom.pseudonyms import Pseudonyms

    pseudonyms = Pseudonyms(bytes.fromhex(site_key().secret))
    return lambda pk, identifier: pseudonyms.identity(Identity(identifier, "", "")).id or pk


def trained_people(version: ModelVersion) -> set[Person]:
    person, learnt = people(), Participant.objects.filter(version=version, held_out=False)
    return {person(*each) for each in learnt.values_list("patient", "patient__identifier")}


def was_trained_on(version: ModelVersion, case: Case) -> bool:
    """Whether the version learnt from any plan of this case's patient, at this site."""
    return people()(case.patient_id, case.patient.identifier) in trained_people(version)
