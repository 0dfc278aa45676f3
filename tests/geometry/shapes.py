"""Synthetic structures and doses with known answers."""

import numpy as np

from rtqa.geometry.grid import Grid, Volume
from rtqa.geometry.structures import ContourPlane, Structure

P = (10.0, -20.0, 30.0)


def square(side_mm, x=0.0, y=0.0):
    return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * side_mm / 2 + (x, y)


def circle(radius_mm, x=0.0, y=0.0, points=180):
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    return radius_mm * np.column_stack([np.cos(angles), np.sin(angles)]) + (x, y)


def drawn(outlines_by_z, slices=None, name="Shape", number=1, kind=""):
    planes = tuple(ContourPlane(float(z), tuple(each)) for z, each in outlines_by_z.items())
    slices_z_mm = np.array(list(outlines_by_z) if slices is None else slices, float)
    return Structure(number=number, name=name, planes=planes, slices_z_mm=slices_z_mm, kind=kind)


def prism(outlines, planes_z, slices=None, **fields):
    return drawn(dict.fromkeys(planes_z, outlines), slices, **fields)


def cube(side_mm, centre=(0, 0, 0), spacing_mm=2.0, slices=None, **fields):
    planes_z = centre[2] + np.arange(spacing_mm / 2, side_mm, spacing_mm) - side_mm / 2
    return prism([square(side_mm, *centre[:2])], planes_z, slices, **fields)


def sphere(radius_mm, spacing_mm, centre=(0, 0, 0), **fields):
    heights = np.arange(spacing_mm / 2, 2 * radius_mm, spacing_mm) - radius_mm
    rings = {z + centre[2]: [circle(np.sqrt(radius_mm**2 - z**2), *centre[:2])] for z in heights}
    return drawn(rings, **fields)


def regular_grid(spacing_mm=2.5, reach_mm=50.0):
    axis = np.arange(-reach_mm, reach_mm + spacing_mm / 2, spacing_mm)
    return Grid(x_mm=axis, y_mm=axis, z_mm=axis)


def field(function, grid=None):
    grid = grid or regular_grid()
    z, y, x = np.meshgrid(*grid.axes_zyx_mm, indexing="ij")
    return Volume(grid, (function(x, y, z) + 0 * x).astype(np.float32))


def ramp(grid=None):
    return field(lambda x, y, z: 10 + 0.1 * x + 0.02 * y + 0.05 * z, grid)
