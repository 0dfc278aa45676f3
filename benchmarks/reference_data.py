"""Where the public scans, cases and plans are. They are not part of the project."""

import os
from pathlib import Path


def reference_data() -> Path:
    default = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("RTQA_REFERENCE_DATA", default))
    if not folder.is_dir():
        raise SystemExit("Set RTQA_REFERENCE_DATA to the folder that holds scans/ and cases/.")
    return folder
