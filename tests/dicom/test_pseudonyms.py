from dataclasses import replace

import numpy as np
import pytest
from pydicom import uid

from rtqa.dicom.cases import LoadedCase, group
from rtqa.dicom.ct import read_ct
from rtqa.dicom.demo import synthetic_case
from rtqa.dicom.plans import plan_record, read_plan
from rtqa.dicom.pseudonyms import Pseudonyms
from rtqa.dicom.uploads import read_uploads
from rtqa.dicom.writing import Patient, item, to_bytes, write_dose
from rtqa.errors import InputError
from tests.dicom import samples

KEY = bytes(range(32))
PATIENT = Patient(
    name="Zzfamily^Zzgiven", id="ZZ4711", birth_date="19570312", study_date="20240229"
)


def upload(*datasets, key=KEY):
    files = (("Zzfamily.dcm", to_bytes(dataset)) for dataset in datasets)
    return list(read_uploads(files, pseudonyms=Pseudonyms(key)))


def loaded(files):
    datasets = {file.header: file.dataset for file in files}
    (case,) = group(datasets).cases
    return LoadedCase(case, datasets.get)


def test_nothing_identifying_is_left_and_the_case_still_holds_across_uploads():
    case = synthetic_case(patient=PATIENT, slices=4, pixels=16, dose_spacing_mm=20)
    datasets = [*case.ct, case.structure_set, case.plan, case.dose]
    for dataset in datasets:
        dataset.update(
            item(
                InstitutionName="Zzclinic",
                OperatorsName="Zzstaff",
                StudyDescription="Zztext",
                PatientWeight="81.257",
                OtherPatientIDsSequence=[item(PatientID="Zzother")],
                EncapsulatedDocument=b"Zzletter",
            )
        )
        dataset.private_block(0x0009, "Zzvendor", create=True).add_new(1, "LO", "Zzprivate")
        dataset.add_new(0x60003000, "OW", b"Zzoverlay!")
        dataset.file_meta.SourceApplicationEntityTitle = "ZZNODE"
        dataset.preamble = b"Zz" * 64
    case.plan.RTPlanLabel = case.plan.BeamSequence[0].BeamDescription = "Zzfamily"
    case.structure_set.StructureSetROISequence[2].ROIName = "Lung_zzFamily_ZZ4711"
    files = [file for dataset in datasets for file in upload(dataset)]
    secrets = [PATIENT.birth_date, PATIENT.study_date, PATIENT.study_uid, "81.257", "ZZ4711"]
    secrets += [PATIENT.frame_of_reference_uid, *(dataset.SOPInstanceUID for dataset in datasets)]
    for file in files:
        before_pixels = file.content.removesuffix(file.dataset.get("PixelData", b""))
        assert b"zz" not in before_pixels.lower() + file.header.name.lower().encode()
        assert not [secret for secret in secrets if secret.encode() in file.content]
        assert file.header.pseudonymised
    after = loaded(files)
    assert not after.case.lacking
    assert [s.name for s in after.structure_set.structures][:3] == ["Body", "PTV", "Lung_X_X"]
    assert np.array_equal(after.ct.volume.values_zyx, read_ct(case.ct).volume.values_zyx)
    export = write_dose(after.patient, after.dose.volume, plan_uid=after.case.key)
    assert len(loaded([*files, *upload(export)]).case.doses) == 2


def test_the_result_depends_on_the_key_and_on_nothing_else():
    dose = samples.dose()
    (one,), (again,), (other,) = upload(dose), upload(dose), upload(dose, key=KEY[::-1])
    assert one.content == again.content
    assert one.header.uid != other.header.uid
    assert one.header.patient.differences(other.header.patient) == ("ID", "name", "birth date")
    assert uid.UID(one.header.uid).is_valid


@pytest.mark.parametrize(
    ("changes", "patients"),
    [
        ({"name": "Other^Zzgiven"}, 2),
        ({"birth_date": "19570313"}, 2),
        ({"name": "ZZFAMILY^ZZGIVEN^^", "birth_date": ""}, 1),
    ],
)
def test_patients_stay_as_distinct_as_they_were(changes, patients):
    files = upload(samples.dose(patient=PATIENT), samples.dose(patient=replace(PATIENT, **changes)))
    assert len(group(file.header for file in files).patients) == patients


def test_burned_in_annotation_is_refused():
    with pytest.raises(InputError, match=r"Zzfamily\.dcm: it has text burned"):
        upload(samples.ct_slice(0, BurnedInAnnotation="YES"))


def test_compressed_pixels_are_kept():
    image = samples.ct_slice(30)
    image.compress(uid.RLELossless)
    assert loaded(upload(image)).ct.volume.at(samples.P) == 1210


def test_real_plans_keep_their_beams_and_structures_their_names(reference_data):
    plans = [path for path in reference_data.glob("plans/*") if path.stat().st_size < 250_000]
    for path in [*plans, reference_data / "cases/breast-eclipse-imrt/structures.dcm"]:
        (before,), (after,) = (
            read_uploads([(path.name, path.read_bytes())], pseudonyms=pseudonyms)
            for pseudonyms in (None, Pseudonyms(KEY))
        )
        assert kept(after.dataset) == kept(before.dataset), path.name
        assert before.header.uid.encode() not in after.content


def kept(dataset):
    if dataset.Modality == "RTSTRUCT":
        return [region.ROIName for region in dataset.StructureSetROISequence]
    return plan_record(read_plan(dataset))["beams"]


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("Weiß PTV", "X PTV"),
        ("WEISS_1", "X_1"),
        ("JürgenPTV", "XPTV"),
        ("ptvJürgen", "ptvX"),
        ("rt0042 boost", "X boost"),
        ("Stern_2", "X_2"),
        ("Sternum", "Sternum"),
        ("STERNUM", "STERNUM"),
        ("CTV 777123", "CTV X"),
    ],
)
def test_names_and_ids_are_found_however_staff_type_them(typed, kept):
    dataset = samples.structure_set(patient=Patient(name="Weiß^Jürgen", id="RT-0042"))
    dataset.PatientBirthName, dataset.OtherPatientIDsSequence = "Stern", [item(PatientID="777123")]
    dataset.StructureSetROISequence[0].ROIName = typed
    assert upload(dataset)[0].dataset.StructureSetROISequence[0].ROIName == kept


def test_coded_reasons_and_diagnoses_go():
    reason = [item(CodeValue="C61", CodeMeaning="Zzdiagnosis")]
    (file,) = upload(samples.dose(ReasonForPerformedProcedureCodeSequence=reason))
    assert b"Zzdiagnosis" not in file.content


def test_a_real_name_beside_a_pseudonymous_id_goes():
    (first,) = upload(samples.dose(patient=PATIENT))
    (again,) = upload(samples.dose(patient=replace(PATIENT, id=first.header.patient.id)))
    assert b"Zzfamily" not in again.content
    assert b"19570312" not in again.content
    assert not again.header.patient.differences(first.header.patient)
