// A dose, a difference or a gamma map on a grid of its own. It is never resampled to the CT's.

import { Axis } from "./axis.js";
import { fetchOk } from "./fetching.js";

export class Layer {
  // `described` is DoseMap.layer() in apps/viewer/models.py, or has `values` in place of `url`.
  constructor(described) {
    Object.assign(this, { kind: "dose", values: null }, described);
    this.axes = this.axes_mm.map((centres) => new Axis(centres));
    this.strides = [1, this.axes[0].size, this.axes[0].size * this.axes[1].size];
    this.highest ??= this.values.reduce((most, value) => (value > most ? value : most), 0);
    // Gamma exists only at voxel centres: blending a pass with a fail would invent values.
    this.smooth = this.kind !== "gamma";
  }

  async load() {
    this.values ??= await (this.loading ??= fetchOk(this.url)
      .then(async (response) => new Float32Array(await response.arrayBuffer()))
      .finally(() => (this.loading = null)));
  }

  // The two voxels either side of a position, as offsets, and the weight of the second.
  #bracket(axis, position) {
    const exact = this.axes[axis].index(position);
    const index = this.smooth ? exact : Math.round(exact);
    const stride = this.strides[axis];
    return [Math.floor(index) * stride, Math.ceil(index) * stride, index % 1];
  }

  // Trilinear, and NaN past the outermost voxel centres, as in the reports.
  at(point_mm) {
    const [[x0, x1, u], [y0, y1, v], [z0, z1, w]] = point_mm.map((mm, axis) => this.#bracket(axis, mm));
    if (Number.isNaN(u + v + w)) return NaN;
    const row = (start) => this.values[start + x0] * (1 - u) + this.values[start + x1] * u;
    const plane = (start) => row(start + y0) * (1 - v) + row(start + y1) * v;
    return plane(z0) * (1 - w) + plane(z1) * w;
  }

  // The values in a view's plane, or null if the plane misses the grid.
  plane(view, position_mm) {
    const [first, second, weight] = this.#bracket(view.normal, position_mm);
    if (Number.isNaN(weight) || !this.values) return null;
    const [columns, rows] = [this.axes[view.across], this.axes[view.down]];
    const [columnStride, rowStride] = [this.strides[view.across], this.strides[view.down]];
    const source = this.values;
    const values = new Float32Array(columns.size * rows.size);
    for (let row = 0, n = 0; row < rows.size; row++) {
      for (let column = 0, at = row * rowStride; column < columns.size; column++, at += columnStride) {
        values[n++] = source[at + first] * (1 - weight) + source[at + second] * weight;
      }
    }
    return { values, columns, rows, smooth: this.smooth };
  }
}
