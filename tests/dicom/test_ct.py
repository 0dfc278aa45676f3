import shutil
import subprocess

import numpy as np
import pytest
from pydicom import uid

from rtqa.dicom.ct import count_missing, read_ct
from rtqa.dicom.files import read_file
from rtqa.dicom.writing import item, to_bytes
from rtqa.errors import InputError
from tests.dicom import samples
from tests.dicom.samples import P, ct_slice


def read(*slices):
    return read_ct(samples.reread(image, f"ct{n}") for n, image in enumerate(slices))


@pytest.mark.parametrize("orientation", samples.EIGHT_WAYS)
def test_uneven_slices_in_any_order_and_orientation(orientation):
    slices = [ct_slice(z, orientation, PatientPosition="FFP") for z in (33, 20, 28, 22)]
    ct = read(*slices)
    assert ct.volume.at(P) == pytest.approx(1210)
    assert ct.slice_uids == tuple(slices[n].SOPInstanceUID for n in (1, 3, 2, 0))
    assert (ct.patient_position, ct.missing_slices) == ("FFP", 0)
    assert ct.notes == ("The CT's slices are 2 to 6 mm apart.",)


def test_one_slice_keeps_its_scanner():
    ct = read(ct_slice(30, Manufacturer="Maker", ManufacturerModelName="Wide", KVP=120))
    assert (ct.volume.at(P), ct.scanner, ct.kvp) == (1210, "Maker Wide", 120)


def test_each_slice_has_its_own_rescale():
    ct = read(ct_slice(0), ct_slice(30, RescaleSlope=0.5, RescaleIntercept=-1000))
    assert ct.volume.at(P) == (1210 + 1024) / 2 - 1000


@pytest.mark.parametrize(
    ("stored", "padding", "hu"),
    [(-2000, -2000, -1000), (-2000, None, -1024), (32767, 32767, -1000), (1024, 1024, 0)],
)
def test_padding(stored, padding, hu):
    image = ct_slice(30)
    image.PixelData = np.int16(stored).tobytes() + image.PixelData[2:]
    image.add_new("PixelPaddingValue", "SS", padding)
    ct = read(image)
    assert (ct.volume.values_zyx[0, 0, 0], ct.volume.at(P)) == (hu, 1210)


@pytest.mark.parametrize(
    ("z_mm", "numbers", "absent"),
    [
        ([0, 2, 4, 8, 10], [None] * 5, 1),
        ([0, 2, 4, 10, 12], [1, 2, 3, 4, 5], 2),
        ([0, 4, 8, 10], [9, 7, 5, 4], 2),
        ([0, 2, 4, 40], [None] * 4, 17),
        ([0, 5, 10, 12.5, 15, 20, 25], range(7), 0),
        ([0, 2, 4, 8], range(4), 0),
        ([0, 2, 4, 6], [1, 2, 10, 11], 0),
        ([0, 0.6, 1.3, 1.9, 2.5], range(5), 0),
    ],
)
def test_gaps_are_told_from_changes_of_spacing(z_mm, numbers, absent):
    assert count_missing(np.array(z_mm, float), list(numbers)) == absent


def test_gaps_and_repeats_are_noted():
    ct = read(*map(ct_slice, (0, 2, 2, 4, 8, 10)))
    assert ct.volume.grid.z_mm.tolist() == [0, 2, 4, 8, 10]
    assert ct.missing_slices == 1
    assert "Repeated" in ct.notes[0]
    assert "missing (1)" in ct.notes[1]


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (ct_slice(0, RescaleIntercept=-1000), "different images at z = 0"),
        (ct_slice(5, series="1.9"), "same series"),
        (ct_slice(5, FrameOfReferenceUID="1.9"), "same frame of reference"),
        (ct_slice(5, PixelSpacing=[4, 4]), "differ in size, pixel spacing"),
        (ct_slice(5, shift=(0, 5, 0)), "tilted or oblique, by 45.00°"),
        (ct_slice(5, (1, 0, 0, 0, np.cos(0.2), np.sin(0.2))), "differ in size.* or orientation"),
        (ct_slice(5, RescaleIntercept=None), "Rescale Intercept"),
        (ct_slice(5, RescaleType="Z_EFF"), "not HU"),
        (ct_slice(5, Rows=22), "does not hold"),
    ],
)
def test_a_series_that_is_not_one_straight_stack_is_refused(other, cause):
    with pytest.raises(InputError, match=rf"^ct\d.*{cause}"):
        read(ct_slice(0), other)


@pytest.mark.parametrize("syntax", [uid.RLELossless, uid.JPEG2000Lossless])
def test_compressed_slices(syntax):
    image = samples.with_image(
        ct_slice(0),
        np.arange(-99, 3997, dtype="<i2").reshape(64, 64),
        (0, 0, 0),
        samples.AXIAL,
        (1, 1),
    )
    image.RescaleIntercept = 0
    image.compress(syntax)
    assert read(image).volume.values_zyx.ravel().tolist() == list(range(-99, 3997))


@pytest.mark.parametrize("command", [["dcmcjpeg", "+e1"], ["dcmcjpls"], ["dcmconv", "+tb"]])
def test_jpeg_and_big_endian_slices(command, tmp_path):
    if not shutil.which(command[0]):
        pytest.skip("dcmtk is not installed")
    (tmp_path / "in").write_bytes(to_bytes(ct_slice(30)))
    subprocess.run([*command, tmp_path / "in", tmp_path / "out"], check=True)
    assert read_ct([read_file(tmp_path / "out")]).volume.at(P) == 1210


def test_enhanced_multi_frame():
    slices = [ct_slice(z) for z in (35, 25, 30)]
    dataset = ct_slice(0, SOPClassUID=uid.EnhancedCTImageStorage, NumberOfFrames=3)
    dataset.PixelData = b"".join(image.PixelData for image in slices)
    with pytest.raises(InputError, match="does not place each of its frames"):
        read(dataset)
    del dataset.ImagePositionPatient, dataset.PixelSpacing, dataset.RescaleIntercept
    dataset.SharedFunctionalGroupsSequence = [
        item(
            PixelMeasuresSequence=[item(PixelSpacing=[5, 5])],
            PixelValueTransformationSequence=[item(RescaleSlope=1, RescaleIntercept=-1024)],
        )
    ]
    dataset.PerFrameFunctionalGroupsSequence = [
        item(PlanePositionSequence=[item(ImagePositionPatient=image.ImagePositionPatient)])
        for image in slices
    ]
    assert read(dataset).volume.at([P, (10, -20, 34)]) == pytest.approx([1210, 1230])
