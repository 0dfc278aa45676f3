from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from rtqa.errors import InputError
from rtqa.geometry.machine import PATIENT_POSITIONS, BeamFrame
from rtqa.geometry.structures import cuboid
from rtqa.networks.apertures.layout import Layout
from rtqa.networks.apertures.views import UNIT_LEVEL_MM, Weighting, project, target_box_mm

LAYOUT = Layout(angles=9, pixels=64, pixel_mm=2)  # the middle view is from 0°
FRAME = BeamFrame(isocentre_xyz_mm=(100, -50, 30), patient_position="HFS", sad_mm=1000)
TARGET = Weighting(targets={"ptv": 100}, organs={})


def box(low_mm, high_mm):
    return cuboid(np.add(FRAME.isocentre_xyz_mm, low_mm), np.add(FRAME.isocentre_xyz_mm, high_mm))


@pytest.mark.parametrize(
    "setup",
    [
        *(
            {"patient_position": position, "collimator_deg": 5 + 42.5 * n}
            for n, position in enumerate(PATIENT_POSITIONS)
        ),
        {"couch_deg": 90},
        {"patient_position": "FFP", "couch_deg": 330, "pitch_deg": 3, "collimator_deg": 60},
    ],
)
def test_a_target_is_seen_where_the_beam_sees_it(setup):
    frame = replace(FRAME, **setup)
    views = project({"ptv": box((20, -24, 6), (32, -12, 18))}, TARGET, frame, LAYOUT)
    middle_mm = np.add(FRAME.isocentre_xyz_mm, (26, -18, 12))
    for view, gantry_deg in zip(views, LAYOUT.gantry_deg, strict=True):
        seen = replace(frame, gantry_deg=gantry_deg)
        found_mm = np.array([view.sum(axis=0), view.sum(axis=1)]) @ LAYOUT.centres_mm / view.sum()
        assert_allclose(found_mm, seen.project(middle_mm), atol=0.9)
        magnified = 1000 / (1000 - seen.from_patient(middle_mm)[2])
        assert view.sum() * 2**2 * UNIT_LEVEL_MM == pytest.approx(100 * 12**3 * magnified**2, 0.1)


def test_levels_add_along_a_ray_and_organs_may_run_off_the_edge():
    structures = {"ptv": box((-10, -20, -10), (10, 20, 10)), "organ": box((0, 10, -8), (90, 30, 8))}
    weighting = Weighting(targets={"ptv": 100}, organs={"organ": 30})
    row = project(structures, weighting, FRAME, LAYOUT)[4, 32] * UNIT_LEVEL_MM
    assert_allclose(row[[0, 30, 34, 63]], [0, 4000, 4600, 600], rtol=0.005)


def test_a_large_target_is_never_cropped():
    structures = {"ptv": box((-10, -10, -10), (10, 10, 70))}
    with pytest.raises(InputError, match="The target needs images of 80 pixels"):
        project(structures, TARGET, FRAME, LAYOUT)
    larger = LAYOUT.holding(target_box_mm(structures, TARGET, FRAME, LAYOUT))
    rows = project(structures, TARGET, FRAME, larger).any(axis=(0, 2))
    assert larger.centres_mm[rows].max() == pytest.approx(70, abs=2)


def test_unusable_anatomy_is_refused():
    target, both = box((0, 0, 0), (9, 9, 9)), replace(TARGET, organs={"rectum": 9})
    for structures, reason in (
        ({"ptv": target}, "a volume for rectum"),
        ({"ptv": target, "rectum": replace(target, planes=())}, "a volume for rectum"),
        ({"ptv": target, "rectum": box((900, 900, 900), (909, 909, 909))}, "stray contours"),
        ({"ptv": box((0, 990, 0), (9, 1010, 9))}, "far from the isocentre"),
    ):
        with pytest.raises(InputError, match=reason):
            project(structures, both, FRAME, LAYOUT)
    with pytest.raises(InputError, match="at most 255"):
        replace(TARGET, organs={"rectum": 200})
