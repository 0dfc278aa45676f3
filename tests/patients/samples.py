import io
import zipfile

import pydicom
from django.conf import settings

GOALS = [
    {"role": "PTV", "goal": "D98% >= 95%"},
    {"role": "SpinalCord", "goal": "Max < 10 Gy"},
    {"role": "Lung_L", "goal": "V40Gy < 20%"},
]


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def edited(content, change=None, **values):
    dataset, file = pydicom.dcmread(io.BytesIO(content)), io.BytesIO()
    dataset.update(values)
    if change:
        change(dataset)
    dataset.save_as(file)
    return file.getvalue()


def stored_files(folder=""):
    return [path for path in (settings.MEDIA_ROOT / "cases" / folder).rglob("*") if path.is_file()]
