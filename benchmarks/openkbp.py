"""Predict OpenKBP's patients with a dose model, and score those whose file holds a dose.

    python -m benchmarks.openkbp FOLDER --save OUT
    python -m benchmarks.openkbp FOLDER --dicom

`--save` writes `<patient>.npy` in Gy, with the axes of the published arrays. `--dicom` also sends
each patient who has a CT through DICOM files and a body contour, as a clinic's case would go.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

sys.path.insert(0, str(Path(__file__).parent))

from openkbp_patients import as_stored, outlined, patient_of
from openkbp_plans import ROLES, OpenKbpFile

from rtqa.dicom.cases import read_case
from rtqa.dicom.doses import read_dose
from rtqa.dicom.writing import Patient, to_bytes, write_ct, write_structure_set
from rtqa.errors import InputError
from rtqa.networks.dose.export import write_predicted_dose
from rtqa.networks.dose.inputs import Choices, PatientParts
from rtqa.networks.dose.model import HEAD_AND_NECK, DoseModel, Predictor
from rtqa.networks.dose.prediction import CasePredictor
from rtqa.networks.dose.scores import Errors, accuracy_row, errors_of, scores
from rtqa.networks.weights import choose_device
from rtqa.store.folders import STARTERS

ARRAYS = "All"
WITH_CT = "With a CT"
DICOM = "With a CT, from DICOM, within the mask of possible dose"
DICOM_UNMASKED = "With a CT, from DICOM, counting dose past the mask as error"


def from_arrays(file: OpenKbpFile, model: DoseModel) -> NDArray[np.float32]:
    dose_gy = np.zeros(file.grid.shape_zyx, np.float32)
    dose_gy[file.box] = Predictor(model.network, file.anatomy()).doses_gy()[0]
    return dose_gy


def write_case(file: OpenKbpFile, folder: Path) -> None:
    """The body contour comes from the CT alone."""
    source, patient = patient_of(file.grid, file.arrays), Patient.synthetic("OpenKBP")
    drawn = [outlined(source.body, file.grid, number=1, name="Body", kind="EXTERNAL")]
    for name in (name for name in ROLES if name in source.masks):
        kind = "PTV" if name.startswith("PTV") else "ORGAN"
        number = len(drawn) + 1
        drawn.append(outlined(source.masks[name], file.grid, number=number, name=name, kind=kind))
    ct = write_ct(patient, source.ct_hu)
    for number, dataset in enumerate([*ct, write_structure_set(patient, drawn, ct=ct)]):
        (folder / f"{number}.dcm").write_bytes(to_bytes(dataset))


def from_dicom(file: OpenKbpFile, model: DoseModel) -> NDArray[np.float32]:
    with TemporaryDirectory() as folder:
        write_case(file, Path(folder))
        case = read_case(folder)
    predictor = CasePredictor(model, PatientParts.of(case), Choices(beyond_range=True))
    dataset = write_predicted_dose(case.patient, predictor.plan().dose, predictor.basis, {})
    written = read_dose(dataset).volume
    return np.nan_to_num(written.resampled(file.grid).values_zyx)


def run(
    paths: list[Path], model: DoseModel, *, save: Path | None = None, dicom: bool = False
) -> list[dict]:
    """Rows of accuracy, as on a model's card."""
    found: dict[str, list[Errors]] = {ARRAYS: [], WITH_CT: [], DICOM: [], DICOM_UNMASKED: []}
    for path in paths:
        file = OpenKbpFile.read(path)
        doses_gy = {ARRAYS: from_arrays(file, model)}
        if save:
            np.save(save / f"{path.stem}.npy", np.ascontiguousarray(as_stored(doses_gy[ARRAYS])))
        told = [f"{path.stem}:"]
        if "dose_cgy" in file.arrays:
            anatomy = replace(file.anatomy(whole=True), ct_hu=None)
            if dicom and "ct" in file.arrays:
                whole_gy = from_dicom(file, model)
                doses_gy |= {WITH_CT: doses_gy[ARRAYS], DICOM_UNMASKED: whole_gy}
                doses_gy[DICOM] = whole_gy * anatomy.body
            for route, dose_gy in doses_gy.items():
                found[route].append(errors_of(anatomy, dose_gy, file.dose_gy))
            told.append(f"mean error {found[ARRAYS][-1].dose_gy:.2f} Gy.")
        else:
            told.append("predicted; it has no dose to score.")
        print(*told, *model.objections(file.anatomy()).refusals, file=sys.stderr)
    return [accuracy_row(route, len(each), scores(each)) for route, each in found.items() if each]


def print_rows(rows: list[dict]) -> None:
    for row in rows:
        print(
            f"{row['Patients']} ({row['Number']} patients): dose score "
            f"{row['Dose score (Gy)']:.3f}, DVH score {row['DVH score (Gy)']:.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="of .npz files")
    parser.add_argument("--save", type=Path, metavar="OUT")
    parser.add_argument("--model", type=Path, help="a model folder; otherwise the starter")
    parser.add_argument("--dicom", action="store_true")
    parser.add_argument("--device", default="auto")
    given = parser.parse_args()
    if not (paths := sorted(given.folder.glob("*.npz"))):
        parser.error(f"{given.folder} holds no .npz file.")
    if given.save:
        given.save.mkdir(parents=True, exist_ok=True)
    try:
        model = DoseModel.load(given.model or STARTERS / HEAD_AND_NECK, choose_device(given.device))
        print_rows(run(paths, model, save=given.save, dicom=given.dicom))
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
