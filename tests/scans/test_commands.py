import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from rtqa.scans.demo import demo_files
from rtqa.scans.formats import read_paths, write_csv


def rtqa_scans(*arguments):
    command = [sys.executable, "-c", "from rtqa.cli import main; main()", "scans", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr
    return done


def result_of(*arguments, status=0):
    done = rtqa_scans(*arguments, "--json")
    assert done.returncode == status, done.stderr
    result = json.loads(done.stdout)
    assert result["seconds"] > 0
    return result


@pytest.fixture
def years(tmp_path):
    for name, content in demo_files(2030):
        (tmp_path / name).write_bytes(content)
    return sorted(tmp_path.iterdir())


@pytest.fixture
def silent(tmp_path, healthy):
    """A depth dose whose file gives neither energy nor SSD."""
    scan = replace(healthy["Depth dose 10×10 cm"], energy_mv=None, fff=None, ssd_mm=None)
    (tmp_path / "scan.csv").write_bytes(write_csv([scan]))
    return tmp_path / "scan.csv"


def test_show_gives_null_where_the_file_is_silent(silent):
    (scan,) = result_of("show", silent)["scans"]
    assert (scan["kind"], scan["field_mm"], scan["points"]) == ("pdd", [100, 100], 301)
    assert (scan["energy_mv"], scan["ssd_mm"], scan["depth_mm"]) == (None, None, None)
    assert "PDD10 (%) 6" in rtqa_scans("show", silent).stdout


def test_check_asks_for_what_is_missing(silent):
    refused = rtqa_scans("check", silent)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "Add --energy and --ssd-mm" in refused.stderr
    assert result_of("check", silent, "--energy", "6", "--ssd-mm", "1000")["verdict"] == "pass"


def test_check_exits_with_one_on_a_failure_and_names_the_cause(years):
    result = result_of("check", years[-1], "--baseline", years[0], status=1)
    assert result["verdict"] == "fail"
    assert result["scans"][3]["likely_cause"].startswith("Depth offset")
    assert "Depth offset" in rtqa_scans("check", years[-1]).stdout


def test_an_unread_file_keeps_the_others_but_stops_a_pass(years, tmp_path):
    (tmp_path / "notes.txt").write_text("Tank levelled.")
    result = result_of("check", years[0], tmp_path / "notes.txt")
    assert (result["verdict"], len(result["scans"]), len(result["problems"])) == ("warn", 12, 1)


def test_a_baseline_that_compared_nothing_stops_a_pass(years):
    result = result_of("check", years[0], "--baseline", years[0])
    assert result["verdict"] == "warn"
    assert "0 of 12 scans could be compared with the baseline." in result["notes"]


def test_an_energy_that_contradicts_the_file_is_refused(years):
    refused = rtqa_scans("check", years[0], "--energy", "10")
    assert refused.returncode == 2
    assert "says 6 MV, not 10 MV" in refused.stderr


def test_predict_writes_a_new_file_and_never_over_an_old_one(years, tmp_path):
    arguments = ("predict", years[0], "--field-mm", "150x250", "--out", tmp_path / "new.asc")
    assert len(result_of(*arguments)["curves"]) == 3
    scans = read_paths([tmp_path / "new.asc"])[0].scans
    assert {(scan.source, scan.field_mm) for scan in scans} == {("predicted", (150, 250))}
    assert rtqa_scans(*arguments).returncode == 2


def test_a_linac_that_was_never_fitted_passes_and_is_predicted(real_scans):
    small, reference = (real_scans / f"ptw/ssd90-06MV_{size}.mcc" for size in ("05x05", "10x10"))
    assert result_of("check", small, reference, "--energy", "6")["verdict"] == "pass"
    (curve, *_) = result_of("predict", reference, "--energy", "6", "--field-mm", "50")["curves"]
    (measured,) = (scan for scan in read_paths([small])[0].scans if scan.kind == "pdd")
    depth_mm = np.arange(20, 301)
    ratio = np.interp(depth_mm, curve["position_mm"], curve["dose_pct"]) / np.interp(
        depth_mm, measured.position_mm, measured.dose
    )
    assert curve["ssd_mm"] == 900
    assert np.abs(ratio / ratio[80] - 1).mean() < 0.004


def test_real_15_mv_scans_called_6_mv_fail(real_scans):
    result = result_of("check", real_scans / "synergy/15mv-pdd-2023.asc", "--energy", "6", status=1)
    assert all("looks like 15 MV" in scan["likely_cause"] for scan in result["scans"])
