"""Zips, folders, limits, and files that are not scans."""

import subprocess
import sys

import pytest

from rtqa.errors import InputError
from rtqa.scans.formats import MAX_ZIP_NESTING, curve, grid, limits, mcc, read_files, read_paths
from tests.scans.formats import samples
from tests.scans.formats.samples import read, refusal, zipped

SCAN = samples.mcc().encode()


def test_a_zip_gives_a_file_per_member_and_skips_litter():
    members = {
        "qa/": b"",
        "qa/a.mcc": SCAN,
        "qa/broken.asc": b"$STOM\n",
        "qa/more.zip": zipped({"b.mcc": SCAN}),
        "qa/.DS_Store": b"x",
        "qa/~$book.xlsx": b"x",
        "__MACOSX/qa/._a.mcc": b"x",
    }
    files = read_files([("up.zip", zipped(members))])
    assert [(file.name, len(file.scans)) for file in files] == [
        ("up.zip/qa/a.mcc", 1),
        ("up.zip/qa/broken.asc", 0),
        ("up.zip/qa/more.zip/b.mcc", 1),
    ]
    assert files[0].content == SCAN


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b"%PDF-1.7\n", "a PDF"),
        (bytes(128) + b"DICM", "a DICOM file"),
        (bytes(range(256)) * 4, "not a text file"),
        (b'x.wda\n"23-JAN-2012"\n"U04"\n"16:32:00"\nYXZ\n1 -1 1\n', "WDA layout"),
        (zipped({"a.mcc": SCAN})[:-40], "damaged or cut short"),
        (zipped({}), "holds no files"),
        (zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": ""}), "not a workbook"),
    ],
)
def test_other_files_are_declined_by_name(content, cause):
    assert cause in refusal(content)


def test_a_damaged_member_does_not_lose_the_others():
    content = bytearray(zipped({"a.mcc": SCAN, "b.mcc": SCAN}))
    content[100:110] = bytes(10)
    damaged, whole = read_files([("up.zip", bytes(content))])
    assert "damaged" in damaged.problems[0]
    assert len(whole.scans) == 1


def test_a_readers_own_failure_is_logged_and_loses_only_that_curve(monkeypatch, caplog):
    monkeypatch.setattr(mcc, "_setup", lambda header: 1 / 0)
    failed, whole = read_files([("a.mcc", SCAN), ("b.asc", samples.w2cad().encode())])
    assert "not understood" in failed.problems[0]
    assert "ZeroDivisionError" in caplog.text
    assert len(whole.scans) == 1


def test_zips_open_only_so_deep():
    content = SCAN
    for _ in range(MAX_ZIP_NESTING):
        content = zipped({"inner": content})
    assert len(read(content).scans) == 1
    assert "too many other zips" in refusal(zipped({"inner": content}))


def test_an_oversized_file_is_declined_alone(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2 * len(SCAN))
    files = read_files([("a", 3 * SCAN), ("up.zip", zipped({"b": 3 * SCAN, "c": SCAN}))])
    assert ["larger than" in "".join(file.problems) for file in files] == [True, True, False]
    assert len(files[2].scans) == 1


def test_an_oversized_curve_or_table_is_declined(monkeypatch):
    monkeypatch.setattr(curve, "MAX_CURVE_POINTS", 50)
    monkeypatch.setattr(grid, "MAX_TABLE_CELLS", 100)
    assert "more than 50 points" in refusal(SCAN)
    assert "over 100 cells" in refusal(samples.plain())


@pytest.mark.parametrize(
    ("limit", "value"),
    [("MAX_BATCH_FILES", 3), ("MAX_BATCH_BYTES", 3 * len(SCAN)), ("MAX_BATCH_CURVES", 3)],
)
def test_an_oversized_batch_is_refused_whole(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    assert len(read_files([("a", SCAN)] * 3)) == 3
    with pytest.raises(InputError, match="smaller parts"):
        read_files([("up.zip", zipped(dict.fromkeys("abcd", SCAN)))])


def test_paths_may_be_files_folders_and_zips(tmp_path):
    (tmp_path / "qa" / "2024").mkdir(parents=True)
    (tmp_path / "qa" / "2024" / "a.mcc").write_bytes(SCAN)
    (tmp_path / "qa" / "Thumbs.db").write_bytes(b"x")
    (tmp_path / "b.zip").write_bytes(zipped({"b.mcc": SCAN}))
    files = read_paths([tmp_path / "qa", tmp_path / "b.zip"])
    assert [scan.file for file in files for scan in file.scans] == ["qa/2024/a.mcc", "b.zip/b.mcc"]
    assert len(files) == 2
    with pytest.raises(InputError, match="does not exist"):
        read_paths([tmp_path / "absent"])


def test_importing_the_readers_is_light():
    code = "import sys, rtqa.scans.formats; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"django", "scipy", "pandas", "python_calamine"} & set(loaded)
