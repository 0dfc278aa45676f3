from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter

from rtqa.dicom.files import read_dataset
from rtqa.dicom.plans import ControlPoints, LeafLayer, read_plan, write_plan
from rtqa.dicom.plans.demo import arc_plan
from rtqa.dicom.plans.mlc import BOUNDARIES_MM
from rtqa.dicom.writing import Patient
from rtqa.dose.deliverability import deliverability
from rtqa.dose.demo import demo_model
from rtqa.dose.mlcs import LIMITS
from rtqa.errors import InputError
from rtqa.geometry.structures import cuboid
from rtqa.networks.apertures.arcs import Arc, leaf_frame, resampled
from rtqa.networks.apertures.delivery import deliverable_arc
from rtqa.networks.apertures.images import decode, encode
from rtqa.networks.apertures.layout import BAR_ROWS, LAYOUTS, Layout
from rtqa.planning.arcs import conformal_arcs
from rtqa.planning.protocols import PROTOCOLS

PAPER, COMPACT = LAYOUTS["paper"], LAYOUTS["compact"]
FEW = Layout(angles=8)
(AGILITY_MM,) = BOUNDARIES_MM["agility"]


def demo_arc(number=1, **settings):
    return arc_plan(**settings).beam(number)


def changed(beam, **points):
    return replace(beam, points=replace(beam.points, **points))


def random_arc(random):
    """Any start, length, direction and spacing, with slits, shut pairs and moving jaws."""
    count, (boundaries_mm,) = (
        random.integers(2, 200),
        BOUNDARIES_MM[random.choice(["millennium", "hd120", "agility", "m3"])],
    )
    turned, weight = np.pad(random.random((2, count - 1)) ** 3, ((0, 0), (1, 0))).cumsum(axis=1)
    span_deg = random.choice([-1, 1]) * random.choice([360, random.uniform(5, 360)])
    shape, reach_mm = (count, boundaries_mm.size - 1), random.uniform(20, 110)
    low_mm = random.uniform(-reach_mm, reach_mm, shape[1]) + random.normal(0, 3, shape)
    gap_mm = random.choice([0, 3, 80], shape[1]) * random.random(shape)
    layer = LeafLayer(
        travel=random.choice(["x", "y"]),
        boundaries_mm=boundaries_mm,
        positions_mm=np.stack([low_mm, low_mm + gap_mm], axis=1),
    )
    jaws_mm = random.uniform(0.8, 1, (2, count, 2)) * (-reach_mm, reach_mm)
    points = ControlPoints(
        weight=weight / weight[-1],
        gantry_deg=random.uniform(0, 360) + span_deg * turned / turned[-1],
        collimator_deg=np.full(count, random.uniform(0, 360)),
        couch_deg=np.zeros(count),
        jaws_x_mm=jaws_mm[0],
        jaws_y_mm=jaws_mm[1],
        layers=(layer,),
    )
    return replace(demo_arc(control_points=2), points=points)


def assert_round_trip(beam, layout):
    arc = resampled(beam, layout)
    layout = layout.holding(arc.box_mm)
    back = decode(np.round(255 * encode(arc, layout)) / 255, layout, arc.boundaries_mm)
    assert_allclose(back.leaves_mm, arc.leaves_mm, atol=layout.pixel_mm / 2, rtol=0)
    assert_allclose(back.shares, arc.shares, atol=0.01 * arc.shares.mean(), rtol=0)
    return back


@pytest.mark.parametrize("seed", range(24))
def test_any_arc_comes_back_from_its_images(seed):
    beam, layout = random_arc(np.random.default_rng(seed)), COMPACT if seed % 3 else PAPER
    back, points = assert_round_trip(beam, layout), beam.points

    # The MU in each sector, from many small steps of the beam itself.
    steps = np.linspace(0, len(points) - 1, 100_001)
    angles_deg, weight = (
        np.interp(steps, range(len(points)), each) for each in (points.gantry_deg, points.weight)
    )
    sectors_deg = [180, *layout.gantry_deg[1:-1], 540]
    shares = np.histogram((angles_deg[1:] - 180) % 360 + 180, sectors_deg, weights=np.diff(weight))
    assert_allclose(back.shares, shares[0], atol=0.02 * back.shares.mean())

    # The beam's own opening, at the angle nearest to the middle of its arc.
    apart_deg = (layout.gantry_deg - points.gantry_deg[[0, -1]].mean() + 180) % 360 - 180
    view = np.abs(apart_deg).argmin()
    at_deg = points.gantry_deg[[0, -1]].mean() + apart_deg[view]
    order = points.gantry_deg.argsort()
    now = points.at([np.interp(at_deg, points.gantry_deg[order], order)])
    along_x = now.layers[0].travel == "x"
    ends_mm = now.layers[0].positions_mm[0].clip(*(now.jaws_x_mm if along_x else now.jaws_y_mm)[0])
    is_open = back.is_open[view]
    assert is_open.any()
    assert_allclose(
        back.leaves_mm[view][:, is_open],
        ends_mm[:, :: 1 if along_x else -1][:, is_open],
        atol=layout.pixel_mm / 2,
    )


def test_weights_come_back_when_one_angle_has_most_of_the_mu():
    beam = demo_arc(control_points=3)
    assert_round_trip(
        changed(beam, weight=np.array([0, 0.9, 1]), gantry_deg=np.r_[181, 182, 539]), COMPACT
    )


def test_public_arcs_come_back_from_their_images(reference_data):
    """One of each planning system; benchmarks/aperture_encoding.py does every arc."""
    for name in (
        "cases/brain-raystation-vmat/plan.dcm",
        "cases/lung-monaco-vmat/plan.dcm",
        "plans/eclipse-with-setup-fields.dcm",
        "plans/iplan-mlcy-conformal-arcs.dcm",
        "plans/pinnacle-edge-vmat.dcm",
    ):
        plan = read_plan(read_dataset(name, (reference_data / name).read_bytes()))
        assert_round_trip(plan.treatment_beams[-1], PAPER)


def test_leaves_that_travel_along_y_open_on_the_same_anatomy():
    beam = demo_arc(mlc="m3", control_points=2)
    positions_mm = np.zeros((2, 2, 26))
    positions_mm[:, :, 16] = (10, 20)  # from x = 9 to 12
    layer = replace(beam.points.layers[0], travel="y", positions_mm=positions_mm)
    beam = changed(beam, layers=(layer,))
    point_mm = beam.frame(0).to_patient((10.5, 15, 0))
    middle_mm = resampled(beam, FEW).box_mm.mean(axis=0)
    assert_allclose(leaf_frame(beam).project(point_mm), middle_mm)


def test_an_arc_is_shut_where_it_does_not_pass():
    arc = resampled(changed(demo_arc(), gantry_deg=np.linspace(20, -20, 90)), PAPER)
    assert_array_equal(arc.is_open.any(axis=1), np.abs(PAPER.gantry_deg - 360) < 22.25)


@pytest.mark.parametrize(
    ("points", "reason"),
    [
        ({"gantry_deg": np.zeros(90)}, "gantry does not turn"),
        ({"gantry_deg": np.abs(np.linspace(-90, 90, 90))}, "gantry turns back"),
        ({"gantry_deg": np.linspace(0, 370, 90)}, "more than 360°"),
        ({"collimator_deg": np.linspace(0, 30, 90)}, "collimator turns"),
        ({"couch_deg": np.linspace(0, 30, 90)}, "couch turns"),
        ({"layers": ()}, "no MLC"),
        ({"layers": demo_arc(mlc="halcyon").points.layers}, "has 2 layers"),
        ({"weight": np.zeros(90)}, "no MU"),
    ],
)
def test_other_beams_are_refused_with_the_reason(points, reason):
    with pytest.raises(InputError, match=reason):
        resampled(changed(demo_arc(), **points), PAPER)


def test_a_large_field_is_never_cropped():
    arc = resampled(demo_arc(radius_mm=92), FEW)  # it would fit, but for the bar
    with pytest.raises(InputError, match="needs images of 144 pixels"):
        encode(arc, FEW)
    with pytest.raises(InputError, match="the most is 480 mm"):
        FEW.holding(3 * arc.box_mm)


def test_leaves_narrower_than_a_pixel_are_refused():
    with pytest.raises(InputError, match=r"2\.5 mm wide fall between pixels"):
        encode(resampled(demo_arc(mlc="hd120"), FEW), replace(FEW, pixel_mm=3))


def test_blurred_and_noisy_images_are_decoded():
    arc = resampled(demo_arc(), COMPACT)
    images = gaussian_filter(encode(arc, COMPACT), (0, 0.6, 1))
    images = 0.05 + 0.9 * images + np.random.default_rng(0).normal(0, 0.08, images.shape)
    back = decode(images, COMPACT, AGILITY_MM)
    assert_array_equal(back.is_open, arc.is_open)
    assert np.nanmean(np.abs(back.leaves_mm - arc.leaves_mm)) < 0.5
    assert np.abs(back.shares - arc.shares).mean() < 0.02 * arc.shares.mean()


def test_a_row_gives_one_opening_or_none_and_a_bar_one_length():
    images = np.zeros(FEW.shape)
    images[:, 64:67, 10:14] = images[:, 64:67, 60:70] = images[:, 64:67, 72:80] = 1
    images[:, 67:71] = 0.3
    for row, length in enumerate((18, 20, 29)):
        images[:, row, :length] = 1
    images[0, :BAR_ROWS, :40] = images[1, :BAR_ROWS, 100:103] = 1
    images[2, :BAR_ROWS, 5:7] = 0
    arc = decode(images, FEW, AGILITY_MM)
    assert_array_equal(arc.is_open, np.tile(np.arange(80) == 40, (8, 1)))
    assert_allclose(arc.leaves_mm[..., 40], [[-6, 24]] * 8, atol=1e-4)
    assert_allclose(8 * arc.shares, [2, 1, 1, 1, 1, 1, 1])


def test_unusable_images_are_refused():
    images = np.zeros(FEW.shape)
    for bad, reason in ((images, "no weight bar"), (images + np.nan, "finite"), (images[1:], "8")):
        with pytest.raises(InputError, match=reason):
            decode(bad, FEW, AGILITY_MM)
    images[:, :BAR_ROWS, :20] = 1
    with pytest.raises(InputError, match="shut at every angle"):
        deliverable_arc(decode(images, FEW, AGILITY_MM), demo_arc(), 3)


@pytest.mark.parametrize("number", [1, 2])
def test_a_deliverable_arc_comes_back_as_it_was_in_either_direction(number):
    beam = demo_arc(number, control_points=160, prescription_gy=120)
    like = demo_arc(number, control_points=160, prescription_gy=120, modulated=False)
    like = replace(like, deliveries=beam.deliveries)
    back = deliverable_arc(assert_round_trip(beam, PAPER), like, 6)
    assert_allclose(back.segment_mu, beam.segment_mu, rtol=0.01)
    given_mm, found_mm = (each.points.layers[0].positions_mm[..., 33:47] for each in (beam, back))
    assert_allclose(found_mm, given_mm, atol=0.1)


@pytest.mark.parametrize("mlc", ["millennium", "hd120", "agility"])
def test_wild_apertures_become_a_plan_within_the_machines_limits(mlc):
    random, model = np.random.default_rng(0), demo_model()
    model = replace(model, head=replace(model.head, mlc=replace(model.head.mlc, name=mlc)))
    target = cuboid((-20, -20, -10), (20, 20, 10))
    (like,) = conformal_arcs(target, PROTOCOLS["prostate-60"], model, "HFS")
    leaves_mm = np.sort(random.uniform(-60, 60, (80, 2, 8)), axis=1)
    leaves_mm[:, :, 3] = leaves_mm[10:30, :, 5] = np.nan
    shares = random.dirichlet(np.full(79, 0.3))
    arc = Arc(
        gantry_deg=COMPACT.gantry_deg,
        boundaries_mm=np.linspace(-40, 40, 9),
        leaves_mm=leaves_mm,
        shares=shares,
    )
    plan = replace(arc_plan(), beams=(deliverable_arc(arc, like, 3),))
    (beam,) = read_plan(write_plan(plan, Patient.synthetic())).beams
    report, (layer,) = deliverability(beam), beam.points.layers
    assert (beam.mlc, beam.supported, report.breaches) == (mlc, True, ())
    assert report.leaf_speed_mm_s <= LIMITS[mlc].leaf_mm_s
    assert_array_equal(beam.points.jaws_y_mm[0], (-40, 40))
    middles_mm = (layer.boundaries_mm[1:] + layer.boundaries_mm[:-1]) / 2
    is_open = np.diff(layer.positions_mm, axis=1).max(axis=(0, 1)) > 1.05
    assert_array_equal(is_open, (np.abs(middles_mm) < 40) & (np.abs(middles_mm + 5) > 5))


def test_apertures_that_the_beam_cannot_give_are_refused():
    arc = resampled(demo_arc(radius_mm=90), FEW)
    with pytest.raises(InputError, match="further than the leaves of the m3"):
        deliverable_arc(arc, demo_arc(mlc="m3"), 3)
    with pytest.raises(InputError, match=r"only \d+% of the MU"):
        deliverable_arc(arc, changed(demo_arc(), gantry_deg=np.linspace(0, 90, 90)), 3)
    leaves_mm = np.full_like(arc.leaves_mm, np.nan)
    leaves_mm[..., 39], leaves_mm[..., 40] = (-90, -80), (80, 90)
    with pytest.raises(InputError, match="more than 150 mm apart"):
        deliverable_arc(replace(arc, leaves_mm=leaves_mm), demo_arc(mlc="millennium"), 3)
