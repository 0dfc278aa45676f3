import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from rtqa.dicom.files import read_file
from rtqa.dicom.structure_sets import read_structure_set
from tests.dicom.plans.published import DECLINED, SUPPORTED


@pytest.mark.parametrize("name", SUPPORTED)
def test_supported_plan(real_plan, name):
    plan = real_plan(name)
    beams = plan.treatment_beams
    count, mlc, techniques, energies = SUPPORTED[name]
    assert plan.reason is None
    assert (len(beams), {beam.mlc for beam in beams}) == (count, {mlc})
    assert {beam.technique for beam in beams} == techniques
    assert {beam.energy_label for beam in beams} == energies


@pytest.mark.parametrize("name", DECLINED)
def test_declined_by_name(real_plan, name):
    assert all(beam.reason.startswith(DECLINED[name]) for beam in real_plan(name).beams)


def test_tomotherapy_minutes_are_not_shown_as_mu(real_plan):
    assert real_plan("tomotherapy").beams[0].mu is None


def test_three_prescriptions_keep_their_fractions_and_bolus(real_plan):
    plan = real_plan("monaco-3d-three-prescriptions")
    assert [each.dose_gy for each in plan.prescriptions] == [26, 24, 50]
    assert [beam.deliveries[0].group.fractions for beam in plan.beams] == [13, 13, 12, 12, 25, 25]
    assert [bolus.roi_number for bolus in plan.beam(1).boluses] == [41]
    assert plan.frame_of_reference_uid is None


def test_a_machine_named_fff_is_only_a_hint(real_plan):
    beam = real_plan("lung-pinnacle-vmat").beams[0]
    assert beam.fff is None
    assert "suggests FFF, but no tag" in beam.notes[0]
    assert beam.points.gantry_travel_deg == pytest.approx(359.9)


def dumped_beams(path):
    """Each beam's control points as dcmtk reads them, with omitted values carried on."""
    dump = subprocess.run(["dcmdump", "-q", "+L", path], capture_output=True, check=True).stdout
    mu, beams, meterset = {}, {}, None
    pattern = r"\(300[ac],(\w{4})\) (?:DS|IS|CS) \[([^\]]*)\]"
    for element, value in re.findall(pattern, dump.decode("latin-1")):
        if element == "0086":
            meterset = float(value)
        elif element == "0006":
            mu.setdefault(int(value), meterset)
            meterset = None
        elif element == "00c0":
            points = beams[int(value)] = []
        elif element == "0112":
            points.append(dict(points[-1]) if points else {})
        elif element == "00b8":
            device = value.removeprefix("ASYM")
        elif element in ("011c", "011e", "0120", "0122", "012c", "0134"):
            points[-1][device if element == "011c" else element] = np.array(
                value.split("\\"), float
            )
    return mu, beams


@pytest.mark.skipif(not shutil.which("dcmdump"), reason="dcmtk is not installed")
@pytest.mark.parametrize("name", [*SUPPORTED, "eclipse-electron"])
def test_every_control_point_agrees_with_dcmdump(real_plan, plan_path, name):
    mu, dumped = dumped_beams(plan_path(name))
    assert list(dumped) == [beam.number for beam in real_plan(name).beams]
    for beam in real_plan(name).treatment_beams:
        points = beam.points
        theirs = {
            key: np.array([point[key] for point in dumped[beam.number]])
            for key in dumped[beam.number][0]
        }
        assert beam.mu == mu[beam.number]
        assert_allclose(points.weight, theirs["0134"][:, 0] / theirs["0134"][-1], atol=1e-9)
        assert_allclose(beam.isocentre_xyz_mm, theirs["012c"][0])
        angles = {
            "011e": points.gantry_deg,
            "0120": points.collimator_deg,
            "0122": points.couch_deg,
        }
        for key, ours in angles.items():
            assert_allclose((ours - theirs[key][:, 0] + 180) % 360, 180, atol=1e-9)
        assert np.array_equal(points.jaws_x_mm, theirs.get("X"))
        assert np.array_equal(points.jaws_y_mm, theirs.get("Y"))
        leaves = [theirs[key] for key in sorted(theirs) if key.startswith("MLC")]
        for layer, positions in zip(points.layers, leaves, strict=True):
            assert np.array_equal(layer.positions_mm.reshape(len(points), -1), positions)


def share_aimed_at(targets_xyz_mm, plan, mirrored=None):
    """The share of the open area in strips whose centres are within 5 mm of a projected target."""
    near_mm2 = all_mm2 = 0
    for beam in plan.treatment_beams:
        for index in range(0, len(beam.points), 10):
            frame = beam.frame(index)
            if mirrored:
                frame = replace(frame, **{mirrored: -getattr(frame, mirrored)})
            x1, x2, y1, y2 = beam.points.aperture(index).rectangles_mm.T
            centres_mm = np.column_stack([x1 + x2, y1 + y2]) / 2
            distance_mm = KDTree(frame.project(targets_xyz_mm)).query(centres_mm)[0]
            area_mm2 = (x2 - x1) * (y2 - y1)
            near_mm2, all_mm2 = near_mm2 + area_mm2[distance_mm < 5].sum(), all_mm2 + area_mm2.sum()
    return near_mm2 / all_mm2


@pytest.mark.parametrize(
    ("name", "angles"),
    [
        ("brain-raystation-vmat", ("gantry_deg", "collimator_deg")),
        ("eclipse-srs-noncoplanar", ("gantry_deg", "collimator_deg", "couch_deg")),
    ],
)
def test_five_brain_targets_project_into_the_apertures(reference_data, real_plan, name, angles):
    """Both plans treat the same patient. Any angle with the wrong sign misses the targets."""
    path = reference_data / "cases" / "brain-raystation-vmat" / "structures.dcm"
    structures = read_structure_set(read_file(path)).structures
    targets_xyz_mm = np.vstack(
        [
            np.column_stack([outline, np.full(len(outline), plane.z_mm)])
            for each in structures
            if each.name == "PTV_ALL"
            for plane in each.planes
            for outline in plane.outlines_xy_mm
        ]
    )
    share = share_aimed_at(targets_xyz_mm, real_plan(name))
    assert share > 0.7
    for angle in angles:
        assert 1 - share_aimed_at(targets_xyz_mm, real_plan(name), angle) > 2 * (1 - share)
