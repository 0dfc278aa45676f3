"""The demo: a synthetic phantom's case, with a protocol to judge it by."""

import uuid

from apps.jobs.runner import Run
from apps.patients.importing import files_store, original_of
from apps.patients.models import Case, Upload
from apps.patients.services.protocols import protocol_save
from rtqa.dicom.demo import FRACTIONS, synthetic_case
from rtqa.dicom.uploads import DicomFile, read_uploads
from rtqa.dicom.writing import Patient

GOALS = [
    ("PTV", "D98% >= 95% (93%)"),
    ("PTV", "D2% <= 105% (107%)"),
    ("SpinalCord", "D0.03cc <= 20 Gy (25 Gy)"),
    ("Lung_L", "V20Gy < 20%"),
    ("Lung_L", "Mean < 13 Gy"),
]


def build(run: Run) -> None:
    run.progress(0.1, "Making a synthetic case")
    made = synthetic_case(patient=Patient.synthetic("Demo"), pixels=192)
    files = [file for file in read_uploads(made.files()) if isinstance(file, DicomFile)]
    numbers = {
        each.ROIName: int(each.ROINumber) for each in made.structure_set.StructureSetROISequence
    }
    with run.finishing():
        upload = Upload.objects.create(token=uuid.uuid4().hex, created_by=run.user)
        rows = [original_of(file, upload, demo=True) for file in files]
        [case] = files_store(user=run.user, upload=upload, files=rows)
        protocol = protocol_save(
            user=run.user,
            name="Demo phantom",
            description="For the synthetic case. Its limits are illustrative.",
            fractions=FRACTIONS,
            goals=[{"role": role, "goal": goal} for role, goal in GOALS],
            demo=True,
        )
        roles = {role: numbers[role] for role, _ in GOALS}
        Case.objects.filter(pk=case.pk).update(protocol=protocol, roles=roles)
        run.set_result(url=case.get_absolute_url(), case=case.pk)
