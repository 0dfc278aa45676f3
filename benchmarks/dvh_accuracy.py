"""Score DVHs against the analytical shapes of Nelms et al. (Medical Physics, 2015)."""

import csv
from pathlib import Path

from reference_data import reference_data

from rtqa.analysis.dvh import compute_dvh
from rtqa.dicom.doses import read_dose
from rtqa.dicom.files import read_file
from rtqa.dicom.structure_sets import read_structure_set

SCORED = ("volume_cc", "dmean_cgy", "d99_cgy", "d95_cgy", "d5_cgy", "d1_cgy")


def errors_pct(folder: Path) -> dict[str, float]:
    errors = {}
    for row in csv.DictReader((folder / "expected.csv").read_text().splitlines()):
        drawn = read_structure_set(read_file(folder / "structures" / f"{row['structure']}.dcm"))
        [structure] = [each for each in drawn.structures if each.planes]
        dvh = compute_dvh(structure, read_dose(read_file(folder / "doses" / row["dose"])).volume)
        doses_gy = [dvh.mean_gy, *map(dvh.dose_to_pct, (99, 95, 5, 1))]
        found = [dvh.volume_cc, *(100 * (dose_gy or 0) for dose_gy in doses_gy)]
        for column, value in zip(SCORED, found, strict=True):
            label = f"{row['structure']} {row['dose'].split('_')[1]} {column}"
            errors[label] = 100 * (value / float(row[column]) - 1)
    return errors


if __name__ == "__main__":
    errors = errors_pct(reference_data() / "dvh-benchmark")
    sizes = sorted(map(abs, errors.values()))
    for label, error in errors.items():
        if abs(error) > 2:
            print(f"{label:40} {error:+.2f}%")
    for limit in (3, 2, 1):
        print(f"More than {limit}% off: {sum(size > limit for size in sizes)} of {len(sizes)}")
    print(f"Median error: {sizes[len(sizes) // 2]:.3f}%")
