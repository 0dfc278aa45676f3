"""`examples/check_scans.py`, against a running site."""

import os
import subprocess
import sys

import pytest

from tests.beamdata.samples import silent_file
from tests.live_site import ROOT, LiveSite


@pytest.fixture(scope="module")
def run_example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    with LiveSite(folder / "site") as site:
        environment = os.environ | {"RTQA_TOKEN": site.token(), "no_proxy": "127.0.0.1"}
        machine = site.python("print(Machine.objects.create(name='Linac 1').pk)")
        script = [sys.executable, ROOT / "examples" / "check_scans.py", "--url", site.url]
        yield lambda *arguments: subprocess.run(
            [*script, "--machine", machine, *arguments],
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )


def test_the_example_asks_for_what_is_missing_then_saves_the_report(run_example, tmp_path):
    scans, pdf = tmp_path / "scans.asc", tmp_path / "report.pdf"
    scans.write_bytes(silent_file().read())
    refused = run_example(scans)
    assert (refused.returncode, "scans.asc: energy" in refused.stderr) == (2, True)
    done = run_example(scans, "--energy-mv", "6", "--filter", "flattened", "--pdf", pdf)
    assert done.stdout.startswith("Verdict: pass."), done.stderr
    assert pdf.read_bytes().startswith(b"%PDF")


def test_the_example_checks_the_real_synergy_files(run_example, real_scans, tmp_path):
    files, pdf = sorted((real_scans / "synergy").iterdir()), tmp_path / "report.pdf"
    done = run_example(*files, "--beam-from-names", "--filter", "flattened", "--pdf", pdf)
    assert ". 81 scans: " in done.stdout, done.stderr
    assert pdf.read_bytes().startswith(b"%PDF")
