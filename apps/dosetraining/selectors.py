"""What other apps ask about a model's training."""

from django.db.models import Q

from apps.dosetraining.models import Participant
from apps.patients.models import Case
from apps.registry.models import ModelVersion


def was_trained_on(version: ModelVersion, case: Case) -> bool:
    """Whether the version learnt from any plan of this case's patient, at this site."""
    same = Q(patient=case.patient_id)
    if identifier := case.patient.identifier:
        same |= Q(patient__identifier=identifier)
    return Participant.objects.filter(same, version=version, held_out=False).exists()
