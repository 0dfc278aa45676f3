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

// Sets the pixels whose centres an odd number of the polygons surround.
function fill(mask, polygons) {
  let [top, bottom] = [Infinity, -Infinity];
  for (const points of polygons) {
    for (let n = 1; n < points.length; n += 2) {
      top = Math.min(top, points[n]);
      bottom = Math.max(bottom, points[n]);
    }
  }
  for (let row = Math.max(Math.ceil(top - 0.5), 0); row + 0.5 < bottom && row < SIZE; row++) {
    const y = row + 0.5;
    const crossings = [];
    for (const points of polygons) {
      for (let b = 0, a = points.length - 2; b < points.length; a = b, b += 2) {
        if (points[a + 1] > y === points[b + 1] > y) continue;
        crossings.push(points[a] + ((y - points[a + 1]) * (points[b] - points[a])) / (points[b + 1] - points[a + 1]));
      }
    }
    if (crossings.length > 2) crossings.sort((a, b) => a - b);
    else if (crossings[0] > crossings[1]) crossings.reverse();
    for (let n = 0; n < crossings.length; n += 2) {
      const [first, last] = [Math.max(Math.round(crossings[n]), 0), Math.min(Math.round(crossings[n + 1]), SIZE)];
      for (let at = row * SIZE + first, end = row * SIZE + last; at < end; at++) mask[at] = 1;
    }
  }
}

// The mean of each pixel and its neighbours, whose half level is an edge without stairs.
function softened(mask) {
  const soft = new Float32Array(mask.length);
  for (let row = 0; row < SIZE; row++) {
    const [up, down] = [row ? -SIZE : 0, row < SIZE - 1 ? SIZE : 0];
    const tall = (at) => mask[at + up] + 2 * mask[at] + mask[at + down];
    for (let column = 0, at = row * SIZE; column < SIZE; column++, at++) {
      soft[at] = (tall(column ? at - 1 : at) + 2 * tall(at) + tall(column < SIZE - 1 ? at + 1 : at)) / 16;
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
    fill(mask, tops);
    outlines.forEach((points, place) => {
      const [top, base] = [tops[place], projected(points, low)];
      for (let b = 0, a = top.length - 2; b < top.length; a = b, b += 2) {
        fill(mask, [[top[a], top[a + 1], top[b], top[b + 1], base[b], base[b + 1], base[a], base[a + 1]]]);
      }
    });
  }
  const path = new Path2D();
  const axis_mm = CENTRES.map((px) => (px - SIZE / 2) * pixel_mm);
  traceIsoline(path, softened(mask), axis_mm, axis_mm, 0.49);
  return path;
}
