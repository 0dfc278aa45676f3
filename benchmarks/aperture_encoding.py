"""What aperture images lose of each public arc, and how long each step takes.

Run `python benchmarks/aperture_encoding.py`. Images are rounded to eight bits. Leaves and weights
are compared with the arc at the model's angles. "Output" is the sum of MU times open area, against
the plan's own: it shows what resampling and partly hidden leaves cost. Times are for a synthetic
pelvis.
"""

import sys
from collections.abc import Callable
from time import process_time
from typing import TypeVar

import numpy as np
from reference_data import reference_data

from rtqa.dicom.files import read_dataset
from rtqa.dicom.plans import Beam, read_plan
from rtqa.dose.apertures import Apertures
from rtqa.dose.demo import demo_model
from rtqa.errors import InputError
from rtqa.networks.apertures.arcs import leaf_frame, resampled
from rtqa.networks.apertures.delivery import deliverable_arc
from rtqa.networks.apertures.images import decode, encode
from rtqa.networks.apertures.layout import LAYOUTS, Layout
from rtqa.networks.apertures.views import PROSTATE, project
from rtqa.planning.anatomy import Anatomy
from rtqa.planning.arcs import conformal_arcs
from rtqa.planning.protocols import PROTOCOLS

Result = TypeVar("Result")
MOST_LEAF_PIXELS, MOST_WEIGHT_PCT = 0.5, 1.0


def losses(beam: Beam, layout: Layout) -> tuple[int, float, float, float]:
    """The images' pixels, and the errors of leaves (pixels), weights (%) and output (%)."""
    arc = resampled(beam, layout)
    layout = layout.holding(arc.box_mm)
    back = decode(np.round(255 * encode(arc, layout)) / 255, layout, arc.boundaries_mm)
    errors_mm = np.abs(back.leaves_mm - arc.leaves_mm)
    leaf_mm = np.nanmax(errors_mm) if (back.is_open == arc.is_open).all() else np.inf
    weight = np.abs(back.shares - arc.shares).max() / arc.shares.mean()

    assert beam.points
    middles = beam.points.at(np.arange(len(beam.points) - 1) + 0.5)
    planned = Apertures.of(middles).area_mm2.sum(axis=1) @ np.diff(beam.points.weight)
    areas_mm2 = np.nan_to_num(np.diff(back.leaves_mm, axis=1)[:, 0]) @ np.diff(back.boundaries_mm)
    output = (areas_mm2[1:] + areas_mm2[:-1]) / 2 @ back.shares / planned - 1
    return layout.pixels, leaf_mm / layout.pixel_mm, 100 * weight, 100 * output


def public_arcs() -> bool:
    data, met = reference_data(), True
    print(f"{'':44}" + "".join(f"{name:>36}" for name in LAYOUTS))
    print(f"{'':44}" + "  pixels  leaf px  weight %  output %" * len(LAYOUTS))
    for path in sorted([*data.glob("cases/*/plan.dcm"), *data.glob("plans/*.dcm")]):
        for beam in read_plan(read_dataset(path.name, path.read_bytes())).treatment_beams:
            if not (beam.points and beam.points.gantry_travel_deg > 0):
                continue
            name = f"{path.relative_to(data).with_suffix('')} {beam.number}"
            try:
                rows = [losses(beam, layout) for layout in LAYOUTS.values()]
            except InputError as error:
                print(f"{name:44}{error}")
                continue
            print(f"{name:44}" + "".join("{:8}{:9.2f}{:10.3f}{:+10.1f}".format(*r) for r in rows))
            met &= all(row[1] <= MOST_LEAF_PIXELS and row[2] <= MOST_WEIGHT_PCT for row in rows)
    return met


def timed(name: str, step: Callable[..., Result], *arguments: object) -> Result:
    step(*arguments)  # loads the kernels
    started = process_time()
    result = step(*arguments)
    print(f"  {name:16}{1000 * (process_time() - started):6.0f} ms of CPU")
    return result


def speed() -> None:
    anatomy, protocol = Anatomy.of_seed(0), PROTOCOLS["prostate-60"]
    inner = next(each for each in anatomy.structures if each.name == "PTV1")
    structures = {**anatomy.roles, "inner_ptv": inner}
    (like,) = timed(
        "conformal arc", conformal_arcs, structures["ptv"], protocol, demo_model(), "HFS"
    )
    for name, layout in LAYOUTS.items():
        print(name)
        timed("views", project, structures, PROSTATE, leaf_frame(like), layout)
        arc = resampled(like, layout)
        images = timed("encoding", encode, arc, layout)
        arc = timed("decoding", decode, images, layout, arc.boundaries_mm)
        timed("beam", deliverable_arc, arc, like, protocol.prescription_gy / protocol.fractions)


if __name__ == "__main__":
    targets_met = public_arcs()
    speed()
    sys.exit(not targets_met)
