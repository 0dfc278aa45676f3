// Marching squares.

// For each set of corners at or above the level, the cell's sides that are joined, in pairs.
// Corners count 1, 2, 4, 8 from the cell's origin round; side n runs from corner n to the next.
const JOINS = [[], [3, 0], [0, 1], [3, 1], [1, 2], [3, 0, 1, 2], [0, 2], [3, 2]];

const between = (axis, n, from, to, level) => axis[n] + ((axis[n + 1] - axis[n]) * (level - from)) / (to - from);

// Adds the line at `level` to a path. `xs` and `ys` place the plane's columns and rows.
export function traceIsoline(path, values, xs, ys, level) {
  const width = xs.length;
  for (let row = 0; row + 1 < ys.length; row++) {
    for (let column = 0, at = row * width; column + 1 < width; column++, at++) {
      const a = values[at], b = values[at + 1], c = values[at + width + 1], d = values[at + width];
      const above = (a >= level) | ((b >= level) << 1) | ((c >= level) << 2) | ((d >= level) << 3);
      if (above === 0 || above === 15 || Number.isNaN(a + b + c + d)) continue;
      const sides = JOINS[above < 8 ? above : 15 - above];
      for (let n = 0; n < sides.length; n++) {
        const side = sides[n];
        const x = side & 1 ? xs[column + (side === 1)] : between(xs, column, side ? d : a, side ? c : b, level);
        const y = side & 1 ? between(ys, row, side === 1 ? b : a, side === 1 ? c : d, level) : ys[row + (side === 2)];
        if (n & 1) path.lineTo(x, y);
        else path.moveTo(x, y);
      }
    }
  }
}
