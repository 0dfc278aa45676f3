import numpy as np
import pytest

from rtqa.analysis.dvh import compute_dvh, compute_dvhs, warm
from rtqa.analysis.dvh_records import dvh_record
from rtqa.analysis.indices import conformity, homogeneity_index
from rtqa.errors import InputError
from rtqa.geometry.grid import Grid, Volume
from tests.geometry.shapes import (
    P,
    circle,
    cube,
    drawn,
    field,
    prism,
    ramp,
    regular_grid,
    sphere,
    square,
)

KEYHOLE = np.vstack([square(40)[[0, 1, 2, 3, 0]], square(20)[[0, 3, 2, 1, 0]]])
UNEVEN = np.array([-50, -31, -26, -4, 7, 13.3, 29, 33, 50.0])


def uniform(dose_gy=2.0):
    return field(lambda x, y, z: dose_gy)


def peak(grid=None):
    return field(lambda x, y, z: np.maximum(40 - np.sqrt(x**2 + y**2 + z**2), 0), grid)


@pytest.mark.parametrize(
    "outlines",
    [[square(40), square(20)], [square(40), square(20)[::-1]], [KEYHOLE]],
    ids=["nested", "reversed", "keyhole"],
)
def test_square_with_a_hole(outlines):
    dvh = compute_dvh(prism(outlines, range(0, 20, 2)), ramp())
    assert (dvh.volume_cc, dvh.mean_gy) == pytest.approx((24, 10.45))
    assert dvh.notes == ()


@pytest.mark.parametrize("centre", [(50, 0, 0), (0, -50, 0), (0, 0, 50)])
def test_cube_half_outside_the_grid(centre):
    dvh = compute_dvh(cube(40, centre), uniform())
    assert (dvh.volume_cc, dvh.cc_receiving(1), dvh.pct_receiving(1)) == pytest.approx((64, 32, 50))
    assert (dvh.mean_gy, dvh.dose_to_pct(5), dvh.dose_to_pct(95)) == (
        pytest.approx(2),
        pytest.approx(2),
        None,
    )
    assert "50% of Shape (32.00 cm³) is uncovered" in dvh.notes[0]
    assert homogeneity_index(dvh) is None


@pytest.mark.parametrize("grid", [regular_grid(), Grid(x_mm=UNEVEN, y_mm=UNEVEN, z_mm=UNEVEN)])
def test_cube_between_dose_frames_and_slices(grid):
    dvh = compute_dvh(cube(20, P, slices=np.arange(-50, 50, 2.5)), ramp(grid))
    assert (dvh.volume_cc, dvh.mean_gy, dvh.min_gy, dvh.max_gy) == pytest.approx(
        (8, 12.1, 10.4, 13.8)
    )
    assert dvh.dose_to_pct(50) == pytest.approx(12.1, abs=1e-3)


@pytest.mark.parametrize("axis", range(3))
def test_gradient_along_an_axis_is_exact(axis):
    dvh = compute_dvh(cube(20, (1, 1, 1)), field(lambda *xyz: 49 + xyz[axis]))
    assert [dvh.dose_to_pct(pct) for pct in (100, 99, 5, 0)] == pytest.approx([40, 40.2, 59, 60])
    assert (dvh.dose_to_cc(2), dvh.cc_receiving(43.21)) == pytest.approx((55, 6.716))
    assert homogeneity_index(dvh) == pytest.approx(19.2 / 50)


def test_plateaus_count_at_their_own_dose():
    steps = field(lambda x, y, z: np.select([x < -10, x < 10], [0.7, 1.8], 2.1))
    dvh = compute_dvh(cube(40), steps)
    assert [dvh.pct_receiving(gy) for gy in (0.7, 1.8, 2.1, 2.101)] == pytest.approx(
        [100, 75, 25, 0]
    )
    flat = compute_dvh(cube(20), uniform(1.2345))
    assert (flat.pct_receiving(1.2345), flat.dose_to_pct(95)) == pytest.approx((100, 1.2345))
    assert compute_dvh(cube(20), uniform(0)).dose_to_pct(50) == 0


def test_random_dose_agrees_with_dense_point_samples():
    rng = np.random.default_rng(1)
    dose = Volume(regular_grid(5), rng.uniform(-10, 60, (21, 21, 21)).astype(np.float32))
    points = rng.uniform((-20, -20, -7), (20, 20, 11), (400_000, 3))
    radius = np.hypot(points[:, 0], points[:, 1])
    samples = dose.at(points[(radius > 6) & (radius < 20)])
    dvh = compute_dvh(prism([circle(20), circle(6)], np.arange(-5.5, 11, 3)), dose)
    assert dvh.mean_gy == pytest.approx(samples.mean(), abs=0.06)
    for pct in (1, 5, 50, 95, 99):
        assert dvh.dose_to_pct(pct) == pytest.approx(np.percentile(samples, 100 - pct), abs=0.15)
    assert dose.values_zyx.min() <= dvh.min_gy <= samples.min()
    assert dose.values_zyx.max() >= dvh.max_gy >= samples.max()


def test_one_hot_voxel_in_a_large_structure_is_its_maximum():
    dose = uniform()
    dose.values_zyx[17, 23, 11] = 9
    assert compute_dvh(cube(90), dose).max_gy == 9


def test_coarse_sphere_is_interpolated_between_planes():
    rings = {z: [circle(max(np.sqrt(144 - z**2), 0.05))] for z in range(-12, 13, 3)}
    dvh = compute_dvh(drawn(rings), field(lambda x, y, z: 50 + z))
    assert dvh.dose_to_pct(1) == pytest.approx(60.587, abs=0.2)  # slabs would give 60.14


def test_islands_and_holes_end_half_a_spacing_past_their_last_plane():
    long, short, hole = circle(8, -10), circle(5, 10), circle(3, -10)
    shape = drawn({0: [long, short, hole], 3: [long, short, hole], 6: [long], 9: [long]})
    dvh = compute_dvh(shape, field(lambda x, y, z: np.maximum(z, 0) * (x > 0), regular_grid(1)))
    assert dvh.max_gy == pytest.approx(4.5)
    dvh = compute_dvh(shape, field(lambda x, y, z: 50 + z))
    assert dvh.cc_receiving(54.5) == pytest.approx(np.pi * 64 * 6 / 1000, rel=1e-3)


def test_gap_between_islands_takes_no_dose():
    dvh = compute_dvh(prism([square(10)], [0, 2, 30, 32]), field(lambda x, y, z: 50 + z))
    assert (dvh.volume_cc, dvh.cc_receiving(54), dvh.cc_receiving(78)) == pytest.approx(
        (0.8, 0.4, 0.4)
    )


def test_single_plane_needs_a_slice_spacing():
    known, unknown = compute_dvhs([prism([square(10)], [30], s) for s in ([27, 30], [30])], ramp())
    assert (known.volume_cc, known.mean_gy) == pytest.approx((0.3, 11.5))
    assert unknown.mean_gy is None
    assert "thickness" in unknown.notes[0]


def test_contour_on_the_last_frame_keeps_its_slab():
    dvh = compute_dvh(prism([square(10)], [46, 48, 50.001]), uniform())
    assert (dvh.uncovered_cc, dvh.min_gy) == (0, 2)
    assert "1 mm" in dvh.notes[0]


def test_no_figures_without_volume_or_dose():
    for dvh in compute_dvhs([drawn({}), cube(10, (90, 0, 0)), cube(10, (0, 0, 90))], uniform()):
        record = dvh_record(dvh, curve_points=10)
        assert {record[name] for name in record if name.endswith("_gy")} == {None}
        assert dvh.pct_receiving(1) is None
        assert record["notes"]


def test_voxels_without_a_value_are_uncovered():
    dvh = compute_dvh(cube(40, (50, 0, 0)), uniform().resampled(regular_grid(5, 100)))
    assert (dvh.uncovered_cc, dvh.mean_gy, dvh.max_gy) == pytest.approx((32, 2, 2))


def test_dose_plane_is_refused():
    warm()
    with pytest.raises(InputError, match="single plane"):
        compute_dvh(cube(10), ramp(Grid(x_mm=UNEVEN, y_mm=UNEVEN, z_mm=np.zeros(1))))


def test_plotted_curve_follows_the_dvh():
    dvh = compute_dvh(sphere(15, 2), peak())
    curve = dvh_record(dvh, curve_points=100)["curve"]
    assert len(curve["dose_gy"]) <= 104
    assert (curve["dose_gy"][0], curve["volume_pct"][0], curve["volume_pct"][-1]) == (0, 100, 0)
    assert np.interp(30, *curve.values()) == pytest.approx(dvh.pct_receiving(30), abs=0.05)


def test_indices_of_concentric_spheres():
    dose = peak(regular_grid(1))
    found = conformity(compute_dvh(sphere(16, 1), dose), dose, 20)
    assert (found.coverage_pct, found.notes) == (100, ())
    assert (found.rtog_index, found.paddick_index, found.gradient_index) == pytest.approx(
        (1.25**3, 0.8**3, 1.5**3), rel=0.005
    )


def test_indices_are_withheld_where_the_isodose_is_unknown():
    dose = peak(regular_grid(2.5, 25))
    target = compute_dvh(sphere(16, 1), dose)
    assert conformity(target, dose, 20).gradient_index is None
    assert conformity(target, dose, 10).rtog_index is None
    assert "Nothing receives" in conformity(target, dose, 50).notes[0]
    assert conformity(compute_dvh(sphere(30, 2), dose), dose, 20).coverage_pct is None
