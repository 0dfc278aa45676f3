import json
import subprocess
import sys
from datetime import timedelta

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.utils import timezone
from numpy.testing import assert_allclose

from apps.jobs.models import Job
from apps.patients.services.analyses import prescription_set
from apps.viewer.models import Scene
from rtqa.dicom.files import read_file
from rtqa.dicom.plans import read_plan
from tests.viewer.samples import (
    CT_GRID,
    DOSE_GRID,
    P,
    ramp_files,
    ramp_gy,
    ramp_hu,
    sampled,
    without,
)


@pytest.fixture
def reader(client_as):
    return client_as("viewer")


@pytest.fixture
def scene_of(import_files, reader):
    def prepared(files):
        case = import_files(files).cases.first()
        return reader.get(f"/viewer/cases/{case.pk}/").json()["scene"]

    return prepared


def read_slice(client, scene, view, position_mm):
    axis = scene["axes_mm"][{"axial": 2, "coronal": 1, "sagittal": 0}[view]]
    content = client.get(f"{scene['url']}slices/{view}/{axis.index(position_mm)}/").content
    _, count = np.frombuffer(content, "<i4", 2)
    heads = np.frombuffer(content, "<i4", 2 * count, 8).reshape(-1, 2)
    start = 8 + heads.nbytes
    points = np.frombuffer(content, "<f4", 2 * heads[:, 1].sum(), start).reshape(-1, 2)
    outlines = dict(zip(heads[:, 0], np.split(points, heads[:, 1].cumsum()), strict=False))
    return outlines, np.frombuffer(content[start + points.nbytes :], "<i2")


@pytest.mark.parametrize("position", ["HFS", "FFP"])
def test_each_view_holds_the_ct_and_contours_at_its_position(scene_of, reader, position):
    scene = scene_of(ramp_files(position=position))
    hu = sampled(ramp_hu, CT_GRID).values_zyx
    views = {"axial": (31, [0, -30, 20, -10]), "coronal": (-20, [0, 20, 20, 40])}
    views["sagittal"] = (9, [-30, 20, -10, 40])
    for axis, (view, (position_mm, corners_mm)) in enumerate(views.items()):
        outlines, image = read_slice(reader, scene, view, position_mm)
        index = CT_GRID.axes_zyx_mm[axis].tolist().index(position_mm)
        assert_allclose(image, hu.take(index, axis).ravel(), atol=0.501)
        assert_allclose([*outlines[0].min(axis=0), *outlines[0].max(axis=0)], corners_mm)

    (layer,) = scene["layers"]
    dose_gy = np.frombuffer(b"".join(reader.get(layer["url"])), "<f4")
    assert_allclose(dose_gy, sampled(ramp_gy, DOSE_GRID).values_zyx.ravel(), atol=1e-3)
    assert_allclose(layer["peak_mm"], [51, 48.7, 49])
    assert (scene["prescription_gy"], scene["isocentres_mm"]) == (12, [list(P)])
    assert [each["is_target"] for each in scene["structures"]] == [True, False]


@pytest.mark.parametrize(
    "absent",
    [("ct",), ("dose",), ("ct", "structures"), ("ct", "dose"), ("structures", "plan", "dose")],
)
def test_any_part_may_be_absent(scene_of, reader, absent):
    scene = scene_of(without(ramp_files(), *absent))
    parts = {"ct": "ct", "dose": "layers", "structures": "structures", "plan": "beams"}
    assert {part for part, key in parts.items() if not scene[key]} == set(absent)
    for view, positions_mm in zip(("sagittal", "coronal", "axial"), scene["axes_mm"], strict=True):
        assert len(positions_mm) > 10
        assert (read_slice(reader, scene, view, positions_mm[5])[1].size > 0) == (
            "ct" not in absent
        )


def test_a_plan_alone_has_beams_that_turn_with_the_gantry(scene_of, reader):
    scene = scene_of(without(ramp_files(), "ct", "dose", "structures"))
    assert "axes_mm" not in scene
    beam = json.loads(reader.get(f"{scene['url']}beams/0/").content)
    frames = beam["frames"]
    gantry = np.radians(np.interp(frames["indices"], range(19), beam["motion"]["gantry_deg"]))
    towards_source = np.column_stack([np.sin(gantry), -np.cos(gantry), 0 * gantry])
    assert_allclose(np.array(frames["rotations"])[:, 2], towards_source, atol=1e-3)
    assert np.degrees(np.abs(np.diff(gantry))).max() <= 2.01


def test_data_is_kept_from_caches_and_unknown_data_is_not_found(scene_of, reader):
    scene = scene_of(ramp_files())
    paths = [scene["url"] + end for end in ("slices/axial/0/", "beams/0/", "shapes/0/", "doses/0/")]
    for path in [*paths, f"/viewer/cases/{Scene.objects.get().case_id}/"]:
        with_headers = reader.get(path)
        assert with_headers.status_code == 200
        assert {"no-store", "private"} <= set(with_headers["Cache-Control"].split(", "))
        b"".join(with_headers)
    unknown = [path.replace("/0/", "/999/") for path in paths] + [scene["url"] + "slices/ct/0/"]
    assert {reader.get(path).status_code for path in unknown} == {404}


def test_a_scene_is_made_once_and_again_when_the_case_changes(case, reader, planner):
    path = f"/viewer/cases/{case.pk}/"
    first = reader.get(path).json()["scene"]
    assert reader.get(path).json()["scene"] == first
    assert Job.objects.filter(kind="viewer.prepare").count() == 1
    folder = Scene.objects.get().folder

    prescription_set(user=planner, case=case, prescription_gy=50)
    assert reader.get(path).json()["scene"]["prescription_gy"] == 50
    assert reader.get(first["url"] + "slices/axial/0/").status_code == 404
    assert not default_storage.exists(folder)


def test_a_failure_is_shown_leaves_no_files_and_is_tried_again(case, reader, monkeypatch):
    path = f"/viewer/cases/{case.pk}/"
    with monkeypatch.context() as patch:
        patch.setattr("apps.viewer.preparing.contours.described", lambda _: 1 / 0)
        assert "could not be prepared" in reader.get(path).json()["error"]
    assert default_storage.listdir(f"viewer/{case.pk}") == ([], [])
    Job.objects.update(finished_at=timezone.now() - timedelta(minutes=1))
    assert "scene" in reader.get(path).json()


def test_a_dose_too_large_for_a_browser_is_left_out_by_name(scene_of, monkeypatch):
    monkeypatch.setattr("apps.viewer.preparing.scene.MOST_VOXELS", 1000)
    scene = scene_of(ramp_files())
    assert (scene["layers"], len(scene["structures"])) == ([], 2)
    assert "over 1,000 voxels" in scene["notes"][0]


def test_the_viewers_pages_load_no_numba():
    modules = "apps.viewer.urls, apps.viewer.api, apps.viewer.templatetags.viewer"
    code = f"import django, sys; django.setup(); import {modules}; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_each_beam_of_the_public_plans_plays_or_says_why_not(reference_data):
    from apps.viewer.preparing import beams

    for file in (reference_data / "plans").iterdir():
        plan = read_plan(read_file(file))
        for beam, about in zip(plan.beams, beams.described(plan), strict=True):
            record = json.loads(beams.beam_record(beam))
            assert ("motion" in record) == bool(about["control_points"])
            assert about["remarks"] or (beam.supported and record["frames"]), file.name
