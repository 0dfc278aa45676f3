"""An arc as aperture images with a weight bar, and back again."""

import numpy as np
from numpy.typing import NDArray

from rtqa.arrays import Floats
from rtqa.dose.fluence.collimator import SHUT_GAP_MM
from rtqa.errors import InputError
from rtqa.networks.apertures.arcs import Arc
from rtqa.networks.apertures.layout import BAR_ROWS, KEPT_ROWS, Layout

MEAN_BAR_MM = 40.0
_EDGE_PIXELS = 2  # to each side of an edge, over which its blur is summed
_GREY_STEP = 1 / 255


def encode(arc: Arc, layout: Layout) -> NDArray[np.float32]:
    """Each pixel is the share of its width that is open, in the pair that its centre lies in."""
    if not np.array_equal(arc.gantry_deg, layout.gantry_deg):
        raise InputError("The arc was resampled to other angles than those of the images.")
    layout.require_room(arc.box_mm, "The field")
    rows = _rows_of_pairs(arc.boundaries_mm, layout) > 0
    if (lost := arc.is_open.any(axis=0) & ~rows.any(axis=1)).any():
        raise InputError(
            f"Leaves {np.diff(arc.boundaries_mm)[lost].min():g} mm wide fall between pixels of "
            f"{layout.pixel_mm:g} mm. Choose smaller pixels."
        )
    left_mm, right_mm = layout.edges_mm[:-1], layout.edges_mm[1:]
    low_mm, high_mm = np.nan_to_num(arc.leaves_mm).swapaxes(0, 1)[..., None]
    open_mm = (high_mm.clip(left_mm, right_mm) - low_mm.clip(left_mm, right_mm)).astype(np.float32)
    images = rows.T.astype(np.float32) @ (open_mm / np.float32(layout.pixel_mm))

    # Only the bars' ratios count, so all shrink together if the longest would not fit.
    scale = min(MEAN_BAR_MM / layout.pixel_mm / arc.shares.mean(), layout.pixels / arc.shares.max())
    # Each bar carries its rounding to eight bits on to the next, so that the errors cannot add up.
    steps = np.diff(np.round(scale * arc.shares.cumsum() / _GREY_STEP), prepend=0)
    lengths = _GREY_STEP * np.append(steps, steps[-1])
    images[:, :BAR_ROWS] = (lengths[:, None, None] - np.arange(layout.pixels)).clip(0, 1)
    return images.clip(0, 1)


def decode(images: NDArray[np.floating], layout: Layout, boundaries_mm: Floats) -> Arc:
    """From exact images or a network's, with values from 0 to 1, onto any leaves."""
    if images.shape != layout.shape or not np.isfinite(images).all():
        raise InputError(f"Aperture images must be finite numbers of the shape {layout.shape}.")
    images = images.clip(0, 1)
    rows = _rows_of_pairs(boundaries_mm, layout)
    drawn = rows.any(axis=1)
    means = (rows[drawn] / rows[drawn].sum(axis=1, keepdims=True)).astype(np.float32) @ images
    leaves_mm = np.full((layout.angles, 2, drawn.size), np.nan)
    ends = _openings(means.astype(float), least=SHUT_GAP_MM / layout.pixel_mm - 2 * _GREY_STEP)
    leaves_mm[..., drawn] = layout.edges_mm[0] + layout.pixel_mm * ends

    lengths = np.median(_bar_lengths(images[:-1, :BAR_ROWS].astype(float)), axis=1)
    if lengths.max() < 1:
        raise InputError("The aperture images have no weight bar.")
    return Arc(
        gantry_deg=layout.gantry_deg,
        boundaries_mm=boundaries_mm,
        leaves_mm=leaves_mm,
        shares=lengths / lengths.sum(),
    )


def _rows_of_pairs(boundaries_mm: Floats, layout: Layout) -> Floats:
    """(pairs, rows): how far a row lies inside its pair, away from the blur of the next."""
    y_mm = layout.centres_mm + 1e-6  # a row on a boundary goes to the pair above
    inside_mm = np.minimum(y_mm - boundaries_mm[:-1, None], boundaries_mm[1:, None] - y_mm)
    inside_mm[:, :KEPT_ROWS] = 0
    return inside_mm.clip(0)


def _openings(profiles: Floats, least: float) -> Floats:
    """Of (angles, pairs, x), both ends in pixels as (angles, 2, pairs), or NaN.

    The opening is the run of pixels that differs least from the profile. So it bridges a short
    dip, and is the best of several far apart. Each end then keeps the area around it.
    """
    area = _running(profiles)
    gain = _running(profiles - 0.5)
    stop = (gain - np.minimum.accumulate(gain, axis=-1)).argmax(axis=-1)
    start = np.where(np.arange(gain.shape[-1]) <= stop[..., None], gain, np.inf).argmin(axis=-1)
    is_faint, peak = stop == start, profiles.argmax(axis=-1)
    start, stop = np.where(is_faint, peak, start), np.where(is_faint, peak + 1, stop)

    inward = np.minimum((stop - start) / 2, _EDGE_PIXELS)
    before, after = _at(area, start - _EDGE_PIXELS), _at(area, stop + _EDGE_PIXELS)
    low = start + inward - (_at(area, start + inward) - before)
    high = stop - inward + (after - _at(area, stop - inward))
    # A slit may fill no pixel by half. It is told from noise by being all that its row holds.
    is_open = (high - low > least) & (~is_faint | (after - before > 0.9 * area[..., -1]))
    return np.where(is_open[:, None], np.stack([low, high], axis=1), np.nan)


def _bar_lengths(profiles: Floats) -> Floats:
    """In pixels: as an opening that starts at the left edge."""
    area, stop = _running(profiles), _running(profiles - 0.5).argmax(axis=-1)
    solid = np.maximum(stop - _EDGE_PIXELS, 0)
    return solid + _at(area, stop + _EDGE_PIXELS) - _at(area, solid)


def _running(profiles: Floats) -> Floats:
    """The sum up to each pixel edge."""
    return np.pad(profiles, ((0, 0), (0, 0), (1, 0))).cumsum(axis=-1)


def _at(running: Floats, edge: NDArray) -> Floats:
    """At a whole or half pixel in each row."""
    edge = edge.clip(0, running.shape[-1] - 1)
    sides = np.stack([np.floor(edge), np.ceil(edge)], axis=-1).astype(int)
    return np.take_along_axis(running, sides, axis=-1).mean(axis=-1)
