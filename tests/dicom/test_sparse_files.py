"""Files as scripts and old systems write them, and what travels with them in an export."""

import pytest
from pydicom import uid

from rtqa.dicom.ct import read_ct
from rtqa.dicom.doses import read_dose
from rtqa.dicom.plans import read_plan
from rtqa.dicom.uploads import DicomFile, read_uploads
from rtqa.dicom.writing import item, to_bytes
from rtqa.errors import InputError
from tests.dicom import samples
from tests.dicom.samples import P, ct_slice, reread

IMPLIED = ["SamplesPerPixel", "PhotometricInterpretation", "BitsStored", "PixelRepresentation"]


def without(dataset, *keywords):
    for keyword in keywords:
        delattr(dataset, keyword)
    return dataset


@pytest.mark.parametrize("keyword", [*IMPLIED, "NumberOfFrames"])
def test_a_dose_may_leave_out_what_can_have_only_one_value(keyword):
    dose = read_dose(reread(without(samples.dose(), keyword)))
    assert dose.volume.at(P) == pytest.approx(12.1)


def test_so_may_a_ct():
    ct = read_ct([reread(without(ct_slice(30), *IMPLIED))])
    assert ct.volume.at(P) == pytest.approx(1210)


def test_the_sign_of_values_is_not_guessed_where_it_matters():
    dataset = without(samples.dose(gy=30_000), "PixelRepresentation")
    with pytest.raises(InputError, match="no valid Pixel Representation"):
        read_dose(reread(dataset))


def test_fraction_groups_and_prescriptions_need_no_numbers():
    target = item(DoseReferenceType="TARGET", TargetPrescriptionDose=60)
    dataset = samples.plan(DoseReferenceSequence=[target])
    del dataset.FractionGroupSequence[0].FractionGroupNumber
    plan = read_plan(reread(dataset))
    assert (plan.fraction_groups[0].number, plan.prescriptions[0].dose_gy) == (1, 60)


def test_an_imaging_beam_needs_no_dose_file():
    dataset = samples.plan(setup_beams=[9])
    dataset.BeamSequence[0].TreatmentDeliveryType = "IMAGE_BEAM"
    assert samples.header(dataset).fraction_groups[0].beam_numbers == (1, 2)


def test_useless_files_do_not_refuse_an_upload():
    report = ct_slice(0, ImageType=["DERIVED", "SECONDARY", "SCREEN SAVE"])
    empty = samples.structure_set()
    empty.StructureSetROISequence, empty.ROIContourSequence = [], []
    files = {
        "dose": to_bytes(samples.dose()),
        "screen capture": to_bytes(without(report, "ImagePositionPatient")),
        "no structures": to_bytes(empty),
        "MR Image": to_bytes(ct_slice(0, SOPClassUID=uid.MRImageStorage))[:-50],
        "oblique view": to_bytes(ct_slice(0, (1, 0, 0, 0, 0.8, 0.6))),
    }
    dose, *skipped = read_uploads((f"{n}.dcm", each) for n, each in enumerate(files.values()))
    assert isinstance(dose, DicomFile)
    for cause, file in zip(list(files)[1:], skipped, strict=True):
        assert cause in file.sentence
