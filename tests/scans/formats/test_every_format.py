"""What holds for all the text formats, each carrying the same inline profile."""

from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.scans.formats import samples
from tests.scans.formats.samples import ACROSS_MM, only_scan, profile, read, set_up

FILES = {
    "w2CAD": samples.w2cad(samples.track(y=ACROSS_MM)),
    "RFA300": samples.rfa300(),
    "IBA CSV": samples.iba_csv(),
    "OmniPro 7 text": samples.omnipro7(),
    "OmniPro 6 text": samples.omnipro6(),
    "PTW mcc": samples.mcc(),
    "Sun Nuclear snctxt": samples.snctxt(),
    "Eclipse text": samples.eclipse(),
    "Plain CSV": samples.plain(
        heading="Field size: 10x20 cm\nDate: 2024-03-02\nInline (mm),Dose\n"
    ),
}
SAVED_AS = {
    "Windows line ends": lambda text: text.replace("\n", "\r\n").encode(),
    "old Mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "a byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Latin-1": lambda text: text.encode("latin-1"),
    "empty rows": lambda text: text.replace("\n", "\n\n").encode(),
    "a title": lambda text: f"Annual QA\n\n{text}".encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}
each_format = pytest.mark.parametrize("format_name", FILES)


@each_format
def test_formats_agree_on_direction_sign_and_field(format_name):
    file = read(FILES[format_name], "misleading.xlsx")
    [scan] = file.scans
    assert (file.format, file.problems) == (format_name, ())
    assert (scan.axis, scan.field_mm, scan.file) == ("inline", (100, 200), "misleading.xlsx")
    assert_allclose(scan.position_mm, ACROSS_MM, atol=1e-9)
    assert_allclose(scan.dose, profile())
    assert scan.measured_on == (None if format_name == "OmniPro 7 text" else date(2024, 3, 2))


@each_format
@pytest.mark.parametrize("saved_as", SAVED_AS)
def test_how_a_file_was_saved_does_not_matter(format_name, saved_as):
    clean = only_scan(FILES[format_name])
    scan = only_scan(SAVED_AS[saved_as](FILES[format_name]))
    assert (scan.checksum, set_up(scan)) == (clean.checksum, set_up(clean))


@each_format
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_letter_case_does_not_matter(format_name, case):
    clean, scan = only_scan(FILES[format_name]), only_scan(case(FILES[format_name]))
    names = ("detector", "machine", "notes")
    assert (scan.checksum, set_up(scan, *names)) == (clean.checksum, set_up(clean, *names))


@each_format
def test_a_file_cut_anywhere_gives_no_wrong_point(format_name):
    text = FILES[format_name]
    cuts = np.random.default_rng(0).integers(0, len(text), 60)
    for cut in cuts:
        file = read(text[:cut])
        assert file.scans or file.problems
        assert not any("not understood" in problem for problem in file.problems)
        for scan in file.scans:
            assert_allclose(scan.dose, profile(scan.position_mm))


@pytest.mark.parametrize(
    "format_name",
    ["w2CAD", "RFA300", "OmniPro 6 text", "PTW mcc", "Sun Nuclear snctxt", "Eclipse text"],
)
def test_a_format_that_marks_its_end_is_declined_when_cut_between_rows(format_name):
    rows = FILES[format_name].splitlines(keepends=True)
    assert "ends in the middle" in samples.refusal("".join(rows[:-30]))
