"""A CT on disk in small cubes, so that a plane along any axis is a few megabytes to read.

In slice order, one sagittal plane would touch the whole file.
"""

from math import prod
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SIDE = 16
_HEADER_BYTES = 3 * 8
_BRICK_BYTES = 2 * SIDE**3


def write(path: Path, hu_zyx: NDArray) -> None:
    _, rows, columns = (-(-size // SIDE) for size in hu_zyx.shape)
    with path.open("wb") as file:
        file.write(np.array(hu_zyx.shape, "<i8").tobytes())
        for first in range(0, len(hu_zyx), SIDE):
            slab = np.rint(hu_zyx[first : first + SIDE]).clip(-32768, 32767).astype("<i2")
            slab = np.pad(slab, [(0, -size % SIDE) for size in slab.shape])
            cubes = slab.reshape(SIDE, rows, SIDE, columns, SIDE).transpose(1, 3, 0, 2, 4)
            file.write(cubes.tobytes())


def read_plane(path: Path, axis_zyx: int, index: int) -> NDArray[np.int16]:
    with path.open("rb", buffering=0) as file:
        shape = np.frombuffer(file.read(_HEADER_BYTES), "<i8").tolist()
        counts = [-(-size // SIDE) for size in shape]
        brick, within = divmod(index, SIDE)
        # Bricks are in zyx order, so those along the later axes are read in one run.
        run = prod(counts[axis_zyx + 1 :])
        bricks = np.empty((prod(counts[:axis_zyx]), run, SIDE, SIDE, SIDE), "<i2")
        for number, bricks_of_run in enumerate(bricks):
            file.seek(_HEADER_BYTES + (number * counts[axis_zyx] + brick) * run * _BRICK_BYTES)
            file.readinto(bricks_of_run)
    del shape[axis_zyx], counts[axis_zyx]
    tiles = bricks.take(within, axis=2 + axis_zyx).reshape(*counts, SIDE, SIDE)
    return tiles.transpose(0, 2, 1, 3).reshape(counts[0] * SIDE, -1)[: shape[0], : shape[1]]
