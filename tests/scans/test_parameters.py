from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import erf

from rtqa.errors import InputError
from rtqa.scans.curves import process
from rtqa.scans.metadata import Given, parse_field_mm, shifted_to_effective_point
from rtqa.scans.parameters import parameters
from rtqa.scans.scan import Energy, Scan


def profile(x_mm, *, half_mm=50.0, sigma_mm=3.0, centre_mm=0.0, fall_per_mm=0.0, **setup):
    r = np.abs(x_mm - centre_mm)
    dose = (1 - fall_per_mm * r) * (1 - erf((r - half_mm) / sigma_mm / np.sqrt(2))) / 2
    return Scan(position_mm=x_mm, dose=dose, axis="crossline", **setup)


def depth_dose():
    z = np.arange(0.0, 301.0)
    return Scan(position_mm=z, dose=np.exp(-0.005 * z) - 0.6 * np.exp(-0.25 * z), axis="depth")


def figures(scan):
    return parameters(process(scan))


@pytest.mark.parametrize("fff", [True, None])
def test_an_fff_width_is_taken_at_the_inflection_points(fff):
    scan = profile(np.arange(-250.0, 251), half_mm=200, fall_per_mm=0.003, fff=fff)
    assert figures(scan)["width_mm"] == pytest.approx(400, abs=0.5)


def test_a_symmetric_profile_over_a_lopsided_range_has_no_asymmetry():
    assert figures(profile(np.arange(-70.0, 91)))["symmetry_pct"] == pytest.approx(0, abs=0.01)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.floats(20, 190), st.floats(2, 5), st.floats(-8, 8), st.sampled_from([0.2, 1.0, 2.0]))
def test_an_error_function_field_gives_its_known_figures(half_mm, sigma_mm, centre_mm, step_mm):
    x_mm = np.arange(-half_mm - 40, half_mm + 40, step_mm)
    found = figures(profile(x_mm, half_mm=half_mm, sigma_mm=sigma_mm, centre_mm=centre_mm))
    assert found["width_mm"] == pytest.approx(2 * half_mm, abs=0.15)
    assert found["centre_mm"] == pytest.approx(centre_mm, abs=0.1)
    assert found["penumbra_mm"] == pytest.approx(1.683 * sigma_mm, abs=0.15 * step_mm + 0.05)


def test_a_sloping_profile_gives_its_flatness_symmetry_and_tilt():
    scan = profile(np.arange(-150.0, 151), half_mm=100)
    found = figures(replace(scan, dose=scan.dose * (1 + scan.position_mm / 8000)))
    assert found["tilt_pct"] == pytest.approx(2.0, abs=0.03)
    assert found["symmetry_pct"] == pytest.approx(2.0, abs=0.05)
    assert found["flatness_pct"] == pytest.approx(1.0, abs=0.03)


def test_a_depth_dose_gives_its_known_figures():
    dmax_mm = np.log(0.6 * 0.25 / 0.005) / 0.245
    top = np.exp(-0.005 * dmax_mm) - 0.6 * np.exp(-0.25 * dmax_mm)
    found = figures(depth_dose())
    assert found["dmax_mm"] == pytest.approx(dmax_mm, abs=0.3)
    assert found["pdd10_pct"] == pytest.approx(100 * np.exp(-0.5) / top, abs=0.05)
    assert found["pdd20_10"] == pytest.approx(np.exp(-0.5), abs=1e-4)


def test_depth_doses_are_normalised_at_10_cm_and_profiles_centred():
    assert np.interp(100, *process(depth_dose()).points) == pytest.approx(100, abs=0.01)
    curve = process(profile(np.arange(-90.0, 91), centre_mm=4))
    assert np.interp([-50, 0, 50], *curve.points) == pytest.approx([50, 100, 50], abs=0.5)


@pytest.mark.parametrize("centre_mm", [0.5, 1.5, 2.5])
def test_coarse_steps_do_not_make_a_small_field_lopsided(centre_mm):
    scan = profile(np.arange(-60.0, 61, 5), half_mm=25, sigma_mm=2, centre_mm=centre_mm)
    assert figures(scan)["symmetry_pct"] < 0.1


def test_one_spike_changes_no_figure():
    for scan, at in ((depth_dose(), 14), (profile(np.arange(-90.0, 91)), 160)):
        spiked = replace(scan, dose=scan.dose + 0.6 * (np.arange(scan.dose.size) == at))
        assert figures(spiked) == pytest.approx(figures(scan), abs=0.05)


def test_a_half_profile_has_no_width():
    assert figures(profile(np.arange(0.0, 91))) == {}


def test_the_cavity_shift_moves_only_depth_doses_and_says_so():
    shifted = shifted_to_effective_point(depth_dose(), 3.0)
    assert figures(shifted)["dmax_mm"] == pytest.approx(
        figures(depth_dose())["dmax_mm"] - 1.8, abs=0.1
    )
    assert "1.80 mm" in shifted.notes[-1]
    across = profile(np.arange(-90.0, 91))
    assert shifted_to_effective_point(across, 3.0) is across


def test_what_the_user_gives_fills_gaps_and_never_overrules_the_file():
    given = Given(energy=Energy(6), ssd_mm=1000, depth_mm=100)
    scan = given.complete(replace(depth_dose(), ssd_mm=900.0))
    assert (scan.energy, scan.ssd_mm, scan.depth_mm) == (Energy(6), 900, None)
    assert given.contradicts(replace(scan, fff=True))
    assert given.complete(replace(depth_dose(), radiation="electron")).energy_mv is None


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: Given(ssd_mm=100),
        lambda: Given(ssd_mm=float("nan")),
        lambda: Energy.parse("6 MeV"),
        lambda: parse_field_mm("10 cm"),
        lambda: shifted_to_effective_point(depth_dose(), 30),
    ],
)
def test_implausible_metadata_is_refused(attempt):
    with pytest.raises(InputError):
        attempt()
