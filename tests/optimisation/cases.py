"""A synthetic pelvis on the site. Import the fixtures into a conftest.py to use them elsewhere."""

from dataclasses import replace
from functools import cache

import pytest

from apps.jobs import runner
from apps.optimisation.synthesising import case_store, files_of
from rtqa.dose.medium import grids
from rtqa.geometry.grid import Grid, Volume
from rtqa.planning import descent, optimiser
from rtqa.planning.pelvis import synthetic_pelvis
from rtqa.planning.protocols import PROTOCOLS

SEED = 77


@cache
def coarse_pelvis():
    """With 6 mm pixels, and 5 mm slices around the organs only."""
    pelvis = synthetic_pelvis(SEED)
    fine, z = pelvis.ct.grid, slice(16, 92, 2)
    grid = Grid(x_mm=fine.x_mm[::3], y_mm=fine.y_mm[::3], z_mm=fine.z_mm[z])
    structures = tuple(
        replace(
            each,
            slices_z_mm=grid.z_mm,
            planes=tuple(
                replace(plane, outlines_xy_mm=tuple(xy[::2] for xy in plane.outlines_xy_mm))
                for plane in each.planes
                if plane.z_mm in grid.z_mm
            ),
        )
        for each in pelvis.structures
    )
    ct = Volume(grid, pelvis.ct.values_zyx[z, ::3, ::3].copy())
    return replace(pelvis, ct=ct, structures=structures)


@cache
def pelvis_files():
    return files_of(coarse_pelvis())


@pytest.fixture
def synthetic_case(inline_jobs, planner):
    """An analysed case of CT and structures, as "New synthetic patient" leaves it."""
    case = case_store(user=planner, files=pelvis_files())
    case.refresh_from_db()
    return case


@pytest.fixture
def quick_optimiser(monkeypatch):
    """The real optimiser on one sparse arc and coarse voxels, stopped early. Its plans are poor."""
    for name, protocol in list(PROTOCOLS.items()):
        sparse = replace(protocol, collimators_deg=(15.0,), control_points=24)
        monkeypatch.setitem(PROTOCOLS, name, sparse)
    monkeypatch.setattr(optimiser, "VOXEL_MM", 6.0)
    monkeypatch.setattr(grids, "COARSEST_MM", 6.0)
    monkeypatch.setattr(descent, "MOST_ITERATIONS", 8)
    monkeypatch.setattr(runner, "HEARTBEAT_S", 3600)  # SQLite in memory takes no second writer
