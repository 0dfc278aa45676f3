import numpy as np
import pytest
from numpy.testing import assert_allclose

from rtqa.errors import InputError
from rtqa.geometry.machine import PATIENT_POSITIONS, BeamFrame

ISOCENTRE = np.array([10.0, -20.0, 30.0])
LEFT, POSTERIOR, SUPERIOR = np.eye(3)


def frame(position="HFS", **angles):
    return BeamFrame(
        isocentre_xyz_mm=tuple(ISOCENTRE), patient_position=position, sad_mm=1000, **angles
    )


def towards_source(position="HFS", **angles):
    return (frame(position, **angles).source_xyz_mm - ISOCENTRE) / 1000


@pytest.mark.parametrize(
    ("position", "at_gantry_0", "at_gantry_90"),
    [
        ("HFS", -POSTERIOR, LEFT),
        ("HFP", POSTERIOR, -LEFT),
        ("FFS", -POSTERIOR, -LEFT),
        ("FFP", POSTERIOR, LEFT),
        ("HFDL", -LEFT, -POSTERIOR),
        ("HFDR", LEFT, POSTERIOR),
        ("FFDL", -LEFT, POSTERIOR),
        ("FFDR", LEFT, -POSTERIOR),
    ],
)
def test_side_of_the_patient_that_faces_the_source(position, at_gantry_0, at_gantry_90):
    assert_allclose(towards_source(position), at_gantry_0, atol=1e-12)
    assert_allclose(towards_source(position, gantry_deg=90), at_gantry_90, atol=1e-12)
    assert_allclose(towards_source(position, gantry_deg=180), -at_gantry_0, atol=1e-12)
    head = frame(position).from_patient(ISOCENTRE + SUPERIOR, "fixed")
    assert_allclose(head, [0, 1 if position.startswith("HF") else -1, 0], atol=1e-12)


@pytest.mark.parametrize("turned", ["couch_deg", "eccentric_deg"])
def test_vertex_field_is_couch_270_with_gantry_90(turned):
    assert_allclose(towards_source(gantry_deg=90, **{turned: 270}), SUPERIOR, atol=1e-12)
    assert_allclose(towards_source(gantry_deg=270, **{turned: 90}), SUPERIOR, atol=1e-12)


def test_collimator_turns_anticlockwise_seen_from_the_source():
    turned = frame(collimator_deg=90)
    assert_allclose(turned.project(ISOCENTRE + 10 * SUPERIOR), [10, 0], atol=1e-9)
    assert_allclose(turned.project(ISOCENTRE + 10 * LEFT), [0, -10], atol=1e-9)
    assert_allclose(turned.project(ISOCENTRE + 10 * LEFT, "gantry"), [10, 0], atol=1e-9)


def test_couch_and_collimator_turned_alike_cancel_at_gantry_zero():
    assert_allclose(
        frame(couch_deg=37, collimator_deg=37).rotation(), frame().rotation(), atol=1e-12
    )


def test_pitch_raises_the_gantry_end_and_roll_lowers_the_right_of_the_room():
    sin, cos = np.sin(np.radians(3)), np.cos(np.radians(3))
    assert_allclose(frame(pitch_deg=3).from_patient(ISOCENTRE + SUPERIOR, "fixed"), [0, cos, sin])
    assert_allclose(frame(roll_deg=3).from_patient(ISOCENTRE + LEFT, "fixed"), [cos, 0, -sin])


def test_pitch_is_about_the_turned_couch_and_roll_about_the_pitched_one():
    head = frame(couch_deg=90, pitch_deg=30, roll_deg=20).from_patient(
        ISOCENTRE + SUPERIOR, "fixed"
    )
    assert_allclose(head, [-np.sqrt(0.75), 0, 0.5], atol=1e-12)


def test_projection_magnifies_what_is_nearer_the_source():
    points = ISOCENTRE + np.array([[10, -500, 20], [10, 1000, 20], [10, -1000, 20]])
    assert_allclose(frame().project(points), [[20, 40], [5, 10], [np.nan, np.nan]])


@pytest.mark.parametrize("position", PATIENT_POSITIONS)
def test_transforms_are_rotations_that_undo_each_other(position):
    random = np.random.default_rng(1)
    names = ("gantry", "collimator", "couch", "eccentric", "pitch", "roll")
    any_frame = frame(position, **{f"{name}_deg": random.uniform(0, 360) for name in names})
    points = random.normal(0, 100, (4, 5, 3))
    for system in ("fixed", "gantry", "collimator"):
        assert np.linalg.det(any_frame.rotation(system)) == pytest.approx(1)
        assert_allclose(
            any_frame.to_patient(any_frame.from_patient(points, system), system), points
        )
    halfway = (points + any_frame.source_xyz_mm) / 2
    assert_allclose(any_frame.project(halfway), any_frame.project(points))


def test_seated_patient_is_refused():
    with pytest.raises(InputError, match="SITTING"):
        frame("SITTING")
