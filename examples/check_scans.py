"""Check tank scans through rtqa's REST API. It needs only Python.

    export RTQA_TOKEN=$(rtqa token USER)
    python examples/check_scans.py --machine 1 --energy-mv 6 --filter flattened scans/*.asc

It uploads the files, confirms their set-up, waits for the check, prints the verdict and saves
the report as PDF. Exit status: 0 checked, 1 a verdict of `fail`, 2 refused.
"""

import argparse
import json
import os
import sys
import time
import uuid
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen


class Site:
    def __init__(self, url: str, token: str) -> None:
        self.url, self.token = f"{url.rstrip('/')}/api/v1/", token

    def send(self, path: str, body: bytes | None = None, kind: str = "application/json") -> bytes:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        with urlopen(Request(self.url + path, body, headers), timeout=600) as response:
            return response.read()

    def get(self, path: str) -> dict:
        return json.loads(self.send(path))

    def post(self, path: str, values: dict) -> dict:
        return json.loads(self.send(path, json.dumps(values).encode()))

    def upload(self, machine: int, files: list[Path]) -> dict:
        boundary = uuid.uuid4().hex
        parts = [('name="machine"', str(machine).encode())]
        for file in files:
            name = file.name.replace('"', "%22")
            parts.append((f'name="files"; filename="{name}"', file.read_bytes()))
        body = b"".join(
            f"--{boundary}\r\nContent-Disposition: form-data; {header}\r\n\r\n".encode()
            + content
            + b"\r\n"
            for header, content in parts
        )
        kind = f"multipart/form-data; boundary={boundary}"
        return json.loads(self.send("scan-sets/", body + f"--{boundary}--\r\n".encode(), kind))


def check(site: Site, machine: int, files: list[Path], setup: dict, *, use_names: bool) -> dict:
    """Upload, confirm and wait. Returns the report."""
    scan_set = site.upload(machine, files)
    for warning in scan_set["warnings"]:
        print(warning, file=sys.stderr)
    address = f"scan-sets/{scan_set['id']}/"
    by_file = list(beams_in_names(site, address)) if use_names else []
    scan_set = site.post(address + "confirm/", setup | {"files": by_file})
    report = scan_set["report"]  # set already if these files were checked before
    if not (report or scan_set["job"]):
        raise ValueError("Kept as planning-system curves. There is nothing to check.")
    while not report:
        job = site.get(f"jobs/{scan_set['job']}/")
        if job["state"] in ("failed", "cancelled"):
            raise ValueError(f"The check ended as {job['state']}. {job['error']}")
        report = job["state"] == "succeeded" and job["result"]["report"]
        time.sleep(0 if report else 0.1)
    return site.get(f"reports/{report}/")


def beams_in_names(site: Site, address: str):
    """Accept the beam that each file's name suggests, as in `15mv-pdd.asc`."""
    number, more = 1, True
    while more:
        page = site.get(f"{address}preview/?page={number}")
        for preview in page["results"]:
            if preview["suggested"]:
                print(f"{preview['file']['name']}: {preview['suggested']}", file=sys.stderr)
                yield {"id": preview["file"]["id"], **preview["suggested"]}
        number, more = number + 1, page["next"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path, help="scan files or zips")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--machine", type=int, required=True, help="its id")
    parser.add_argument("--energy-mv", type=float, help="where a file gives none")
    parser.add_argument("--filter", choices=["flattened", "fff"], help="where a file gives none")
    parser.add_argument("--ssd-mm", type=float, help="where a file gives none")
    parser.add_argument("--beam-from-names", action="store_true", help="as in 15mv-pdd.asc")
    parser.add_argument("--pdf", type=Path, help="by default, report-<number>.pdf")
    given = parser.parse_args()
    if not (token := os.environ.get("RTQA_TOKEN")):
        parser.error("set RTQA_TOKEN to an API token")
    fff = given.filter and given.filter == "fff"
    said = {"energy_mv": given.energy_mv, "fff": fff, "ssd_mm": given.ssd_mm}
    setup = {name: value for name, value in said.items() if value is not None}
    site = Site(given.url, token)
    try:
        report = check(site, given.machine, given.files, setup, use_names=given.beam_from_names)
        print(f"Verdict: {report['verdict']}. {report['summary']}")
        for notice in report["document"]["notices"]:
            print(notice)
        pdf = given.pdf or Path(f"report-{report['id']}.pdf")
        pdf.write_bytes(site.send(f"reports/{report['id']}/pdf/"))
    except (OSError, ValueError) as error:
        print(error.read().decode() if isinstance(error, HTTPError) else error, file=sys.stderr)
        return 2
    print(f"Saved {pdf}")
    return int(report["verdict"] == "fail")


if __name__ == "__main__":
    sys.exit(main())
