// The outline of a structure as the source sees it, at the isocentre plane.

import { fetchOk } from "../fetching.js";
import { traceIsoline } from "../isolines.js";
import { readOutlines } from "../slices.js";

const SIZE = 480;
const CENTRES = Array.from({ length: SIZE }, (_, n) => n + 0.5);

// Slabs, each with its two faces and outlines: see apps/viewer/slices.py.
export async function fetchShape(url) {
  const buffer = await (await fetchOk(url)).arrayBuffer();
  const [planes, count] = new Int32Array(buffer, 0, 2);
  const { outlines, end } = readOutlines(buffer, 8, count);
  const faces = new Float32Array(buffer, end);
  const slabs = Array.from({ length: planes }, (_, n) => ({ low: faces[2 * n], high: faces[2 * n + 1], outlines: [] }));
  for (const { owner, points } of outlines) slabs[owner].outlines.push(points);
  return slabs;
}

// Where a side crosses a row's centre line, or NaN.
const crossing = (x0, y0, x1, y1, y) => (y0 > y === y1 > y ? NaN : x0 + ((y - y0) * (x1 - x0)) / (y1 - y0));
const firstRowPast = (y) => Math.min(Math.max(Math.ceil(y - 0.5), 0), SIZE);

function fillRow(mask, row, from, to) {
  const end = row * SIZE + Math.min(Math.round(to), SIZE);
  for (let at = row * SIZE + Math.max(Math.round(from), 0); at < end; at++) mask[at] = 1;
}

// Sets the pixels whose centres an odd number of the polygons surround.
function fillFace(mask, polygons) {
  const rows = [];
  for (const points of polygons) {
    for (let b = 0, a = points.length - 2; b < points.length; a = b, b += 2) {
      const y0 = points[a + 1], y1 = points[b + 1];
      for (let row = firstRowPast(Math.min(y0, y1)), end = firstRowPast(Math.max(y0, y1)); row < end; row++) {
        (rows[row] ??= []).push(crossing(points[a], y0, points[b], y1, row + 0.5));
      }
    }
  }
  rows.forEach((crossings, row) => {
    crossings.sort((a, b) => a - b);
    for (let n = 0; n < crossings.length; n += 2) fillRow(mask, row, crossings[n], crossings[n + 1]);
  });
}

// The wall between two copies of an outline: a four-sided panel for each of its sides.
function fillWall(mask, top, base) {
  const [xs, ys] = [new Float32Array(5), new Float32Array(5)];
  for (let b = 0, a = top.length - 2; b < top.length; a = b, b += 2) {
    xs[0] = xs[4] = top[a], xs[1] = top[b], xs[2] = base[b], xs[3] = base[a];
    ys[0] = ys[4] = top[a + 1], ys[1] = top[b + 1], ys[2] = base[b + 1], ys[3] = base[a + 1];
    const end = firstRowPast(Math.max(ys[0], ys[1], ys[2], ys[3]));
    for (let row = firstRowPast(Math.min(ys[0], ys[1], ys[2], ys[3])); row < end; row++) {
      let from = SIZE, to = 0;
      for (let n = 0; n < 4; n++) {
        const x = crossing(xs[n], ys[n], xs[n + 1], ys[n + 1], row + 0.5);
        if (x < from) from = x;
        if (x > to) to = x;
      }
      fillRow(mask, row, from, to);
    }
  }
}

// Each pixel with its neighbours, from 0 to 16, in rows `first` to `end`. Half-way up lies an
// edge without stairs.
function softened(mask, first, end) {
  const soft = new Float32Array((end - first) * SIZE);
  for (let row = first, n = 0; row < end; row++) {
    const up = row ? -SIZE : 0, down = row < SIZE - 1 ? SIZE : 0;
    let at = row * SIZE;
    let here = mask[at + up] + 2 * mask[at] + mask[at + down], before = here;
    for (let column = 0; column < SIZE; column++) {
      if (column < SIZE - 1) at++;
      const next = mask[at + up] + 2 * mask[at] + mask[at + down];
      soft[n++] = before + 2 * here + next;
      before = here;
      here = next;
    }
  }
  return soft;
}

// A path in mm in the gantry system, within `reach_mm` of the axis along X and Y.
export function silhouette(slabs, { isocentre_mm, sad_mm }, [X, Y, Z], reach_mm) {
  const pixel_mm = (2 * reach_mm) / SIZE;
  const projected = (points, z_mm) => {
    const pixels = new Float32Array(points.length);
    const z = z_mm - isocentre_mm[2];
    for (let n = 0; n < points.length; n += 2) {
      const x = points[n] - isocentre_mm[0], y = points[n + 1] - isocentre_mm[1];
      const gain = sad_mm / Math.max(sad_mm - (Z[0] * x + Z[1] * y + Z[2] * z), 1) / pixel_mm;
      pixels[n] = SIZE / 2 + gain * (X[0] * x + X[1] * y + X[2] * z);
      pixels[n + 1] = SIZE / 2 + gain * (Y[0] * x + Y[1] * y + Y[2] * z);
    }
    return pixels;
  };
  // A slab's shadow is that of one face and of its walls.
  const mask = new Uint8Array(SIZE * SIZE);
  for (const { low, high, outlines } of slabs) {
    const tops = outlines.map((points) => projected(points, high));
    fillFace(mask, tops);
    outlines.forEach((points, place) => fillWall(mask, tops[place], projected(points, low)));
  }
  const path = new Path2D();
  const first = Math.max(Math.floor(mask.indexOf(1) / SIZE) - 2, 0);
  const end = Math.min(Math.floor(mask.lastIndexOf(1) / SIZE) + 3, SIZE);
  const axis_mm = CENTRES.map((px) => (px - SIZE / 2) * pixel_mm);
  traceIsoline(path, softened(mask, first, end), axis_mm, axis_mm.slice(first, end), 7.9);
  return path;
}
