// The CT and the wash as pixels. Each pixel is sampled at its own position in mm, from each
// plane's own grid, so uneven slices and different grids need no special case.

import { KINDS, STEPS, palette } from "./colours.js";

const OPAQUE = 0xff000000;

// Calls `use(y, first, last, above, below, weight)` for each screen row that crosses the plane.
// Its values in columns `first` to `last` are `above` blended with `below`.
function eachRow({ values, columns, rows, smooth }, camera, use) {
  const place = (axis, mm) => (smooth ? axis.index(mm) : Math.round(axis.index(mm)));
  const across = Float64Array.from({ length: camera.width }, (_, x) => place(columns, camera.acrossAt(x + 0.5)));
  const first = across.findIndex(Number.isFinite);
  const last = across.findLastIndex(Number.isFinite);
  if (first < 0) return;
  const [left, right] = [Int32Array.from(across, Math.floor), Int32Array.from(across, Math.ceil)];
  const shares = across.map((index) => index % 1);
  const lines = [0, 1].map(() => ({ row: -1, line: new Float32Array(camera.width) }));
  const stretched = (row) => {
    const kept = lines[row & 1];
    if (kept.row !== row) {
      const { line } = kept;
      const start = row * columns.size;
      for (let x = first; x <= last; x++) {
        const near = values[start + left[x]];
        line[x] = near + (values[start + right[x]] - near) * shares[x];
      }
      kept.row = row;
    }
    return kept.line;
  };
  for (let y = 0; y < camera.height; y++) {
    const index = place(rows, camera.downAt(y + 0.5));
    if (index >= 0) use(y, first, last, stretched(Math.floor(index)), stretched(Math.ceil(index)), index % 1);
  }
}

export function paintCt(pixels, camera, plane, { level, width }) {
  pixels.fill(OPAQUE);
  if (!plane) return;
  const [darkest, gain] = [level - width / 2, 255 / width];
  eachRow(plane, camera, (y, first, last, above, below, weight) => {
    for (let x = first, at = y * camera.width + first; x <= last; x++, at++) {
      const grey = ((above[x] + (below[x] - above[x]) * weight - darkest) * gain) | 0;
      if (grey > 0) pixels[at] = grey > 255 ? 0xffffffff : OPAQUE | (grey * 0x010101);
    }
  });
}

export function paintWash(pixels, camera, plane, { kind, low, high, opacity }) {
  const table = palette(kind, opacity);
  const lowest = KINDS[kind].hidesBelow ? low : -Infinity;
  const gain = STEPS / (high - low);
  eachRow(plane, camera, (y, first, last, above, below, weight) => {
    for (let x = first, at = y * camera.width + first; x <= last; x++, at++) {
      const value = above[x] + (below[x] - above[x]) * weight;
      if (!(value > lowest)) continue;
      // A step holds its upper edge, so a gamma of exactly 1 has the colour of a pass.
      const n = 4 * Math.min(Math.max(Math.ceil((value - low) * gain) - 1, 0), STEPS - 1);
      const alpha = table[n + 3];
      const grey = (pixels[at] & 255) * (256 - alpha);
      const red = (grey + table[n] * alpha) >> 8;
      const green = (grey + table[n + 1] * alpha) >> 8;
      const blue = (grey + table[n + 2] * alpha) >> 8;
      pixels[at] = OPAQUE | (blue << 16) | (green << 8) | red;
    }
  });
}
