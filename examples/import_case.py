"""Import a case through rtqa's REST API and print its DVH figures. It needs only Python.

    export RTQA_TOKEN=$(rtqa token USER)
    python examples/import_case.py --pseudonymise --pdf report.pdf export/

It sends folders, zips or files, waits for the analysis, and prints each case with its goals if a
protocol is given. Exit status: 0 done, 1 a verdict of `fail`, 2 refused.
"""

import argparse
import json
import os
import sys
import time
import uuid
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen


class Api:
    def __init__(self, url: str, token: str) -> None:
        self.root, self.authorization = f"{url.rstrip('/')}/api/v1/", f"Bearer {token}"

    def fetch(self, path: str, method: str = "GET", body: Any = None, **headers: str) -> bytes:
        headers["Authorization"] = self.authorization
        with urlopen(Request(self.root + path, body, headers, method=method)) as answer:
            return answer.read()

    def call(self, path: str, method: str = "GET", **values: Any) -> dict:
        body = json.dumps(values).encode() if values else None
        return json.loads(self.fetch(path, method, body, **{"Content-Type": "application/json"}))

    def upload(self, files: list[Path], *, pseudonymise: bool) -> dict:
        boundary = uuid.uuid4().hex
        part = f"--{boundary}\r\nContent-Disposition: form-data; name="
        pieces = [f'{part}"pseudonymise"\r\n\r\n{pseudonymise}\r\n'.encode()]
        for file in files:
            start = f'{part}"files"; filename="{file.name.replace(chr(34), "%22")}"\r\n\r\n'
            pieces += [start.encode(), file.read_bytes(), b"\r\n"]
        pieces.append(f"--{boundary}--\r\n".encode())
        headers = {
            "Content-Type": f"multipart/form-data; boundary={boundary}",
            "Content-Length": str(sum(map(len, pieces))),
        }
        return json.loads(self.fetch("case-uploads/", "POST", pieces, **headers))

    def wait(self, job_id: int) -> dict:
        while (job := self.call(f"jobs/{job_id}/"))["state"] in ("queued", "running"):
            time.sleep(0.1)
        return job


def import_cases(api: Api, files: list[Path], *, pseudonymise: bool = False) -> list[dict]:
    """The cases that the files make or join, once they are analysed."""
    upload = api.upload(files, pseudonymise=pseudonymise)
    job = api.wait(upload["job"]["id"])
    upload = api.call(f"case-uploads/{upload['id']}/")
    if job["state"] != "succeeded":
        raise ValueError(upload["refusal"] or job["error"] or "The import was cancelled.")
    for sentence in upload["skipped"]:
        print(sentence, file=sys.stderr)
    for case_id in upload["cases"]:
        api.wait(api.call(f"cases/{case_id}/")["job"])
    return [api.call(f"cases/{case_id}/") for case_id in upload["cases"]]


def show(api: Api, case: dict, protocol: int | None, pdf: Path | None) -> bool:
    """Returns whether a goal failed."""
    address = f"cases/{case['id']}/"
    print(f"Case {case['id']}", *case["problems"], *case["notices"], sep="\n")
    for suggestion in case["suggestions"]:
        print(suggestion["question"], "Confirm it on the case's page.")
    if case["incomplete"]:
        return False
    for dvh in api.call(address + "dvhs/")["structures"]:
        mean = "unknown" if dvh["mean_gy"] is None else f"{dvh['mean_gy']:.2f} Gy"
        print(f"{dvh['name']}: {dvh['volume_cc']:.1f} cc, mean {mean}", *dvh["notes"])
    verdict = None
    if protocol:
        api.call(address, "PATCH", protocol=protocol)
        goals = api.call(address + "goals/")
        verdict = goals["verdict"]
        print(f"Verdict: {verdict}. {goals['summary']}")
    if pdf:
        report = api.call(address + "report/", "POST")
        pdf.write_bytes(api.fetch(f"reports/{report['id']}/pdf/"))
    return verdict == "fail"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", type=Path, nargs="+", help="folders, zips or DICOM files")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--pseudonymise", action="store_true")
    parser.add_argument("--protocol", type=int, help="its id, from /api/v1/protocols/")
    parser.add_argument("--pdf", type=Path, help="where to save the report of a single case")
    given = parser.parse_args()
    if not (token := os.environ.get("RTQA_TOKEN")):
        parser.error("set RTQA_TOKEN to the output of `rtqa token USER`")
    found = (file for path in given.paths for file in (path, *sorted(path.rglob("*"))))
    files, api = [file for file in found if not file.is_dir()], Api(given.url, token)
    try:
        cases = import_cases(api, files, pseudonymise=given.pseudonymise)
        if given.pdf and sum(not case["incomplete"] for case in cases) != 1:
            raise ValueError("--pdf needs exactly one case with structures and a dose.")
        failed = [show(api, case, given.protocol, given.pdf) for case in cases]
    except HTTPError as refusal:
        print(refusal.read().decode(), file=sys.stderr)
    except (OSError, ValueError) as problem:
        print(problem, file=sys.stderr)
    else:
        return int(any(failed))
    return 2


if __name__ == "__main__":
    sys.exit(main())
