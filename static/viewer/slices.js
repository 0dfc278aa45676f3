// The CT and outlines of each slice, fetched as needed and kept in memory. The bytes are
// described in apps/viewer/slices.py.

import { Axis, VIEWS } from "./axis.js";
import { fetchOk } from "./fetching.js";

const MOST_BYTES = 256e6;

export function readOutlines(buffer, start, count) {
  const heads = new Int32Array(buffer, start, 2 * count);
  const outlines = [];
  let end = start + heads.byteLength;
  for (let n = 0; n < count; n++) {
    const points = new Float32Array(buffer, end, 2 * heads[2 * n + 1]);
    outlines.push({ owner: heads[2 * n], points });
    end += points.byteLength;
  }
  return { outlines, end };
}

export class Slices {
  #kept = new Map(); // least recently used first
  #coming = new Map();
  #bytes = 0;

  constructor(scene) {
    this.url = scene.url;
    this.ctAxes = scene.ct?.map((axis) => new Axis(axis.centres_mm, axis));
  }

  kept(name, index) {
    const key = `${name}/${index}`;
    const slice = this.#kept.get(key);
    if (this.#kept.delete(key)) this.#kept.set(key, slice);
    return slice;
  }

  async get(name, index) {
    const key = `${name}/${index}`;
    if (!this.#kept.has(key) && !this.#coming.has(key)) {
      this.#coming.set(key, this.#fetch(key, VIEWS[name]).finally(() => this.#coming.delete(key)));
    }
    return this.kept(name, index) ?? this.#coming.get(key);
  }

  async #fetch(key, view) {
    const buffer = await (await fetchOk(`${this.url}slices/${key}/`)).arrayBuffer();
    const [ctIndex, count] = new Int32Array(buffer, 0, 2);
    const { outlines, end } = readOutlines(buffer, 8, count);
    const ct = ctIndex >= 0 && {
      values: new Int16Array(buffer, end),
      columns: this.ctAxes[view.across],
      rows: this.ctAxes[view.down],
      smooth: true,
    };
    const slice = { ct, outlines, bytes: buffer.byteLength };
    this.#kept.set(key, slice);
    this.#bytes += slice.bytes;
    for (const [oldest, { bytes }] of this.#kept) {
      if (this.#bytes <= MOST_BYTES) break;
      this.#kept.delete(oldest);
      this.#bytes -= bytes;
    }
    return slice;
  }
}

// The CT number of the voxel that holds a point of the slice. NaN outside the CT.
export function huAt({ ct }, across_mm, down_mm) {
  if (!ct) return NaN;
  const at = Math.round(ct.rows.index(down_mm)) * ct.columns.size + Math.round(ct.columns.index(across_mm));
  return ct.values[at] ?? NaN;
}

// The structures, by place in the scene, that an odd number of outlines put a point inside.
export function structuresAt({ outlines }, across_mm, down_mm) {
  const inside = new Set();
  for (const { owner, points } of outlines) {
    for (let b = 0, a = points.length - 2; b < points.length; a = b, b += 2) {
      if (points[a + 1] > down_mm === points[b + 1] > down_mm) continue;
      const share = (down_mm - points[a + 1]) / (points[b + 1] - points[a + 1]);
      if (points[a] + share * (points[b] - points[a]) > across_mm && !inside.delete(owner)) inside.add(owner);
    }
  }
  return [...inside];
}
