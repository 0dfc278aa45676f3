// A beam at a fractional control point. Everything moves linearly from one to the next.

function between(rows, index) {
  if (!rows) return null;
  const first = Math.floor(index);
  const mix = (a, b) => (Array.isArray(a) ? a.map((each, n) => mix(each, b[n])) : a + (b - a) * (index - first));
  return mix(rows[first], rows[Math.ceil(index)]);
}

export function momentOf({ motion, frames }, index) {
  const names = ["weight", "gantry_deg", "collimator_deg", "couch_deg", "jaws_x_mm", "jaws_y_mm"];
  return {
    ...Object.fromEntries(names.map((name) => [name, between(motion[name], index)])),
    layers: motion.layers.map((layer) => ({ ...layer, positions_mm: between(layer.positions_mm, index) })),
    // Rows: the gantry system's X, Y and Z in patient coordinates.
    rotation: frames && between(frames.rotations, placeAmong(frames.indices, index)),
  };
}

function placeAmong(indices, index) {
  const next = indices.findIndex((each) => each >= index);
  return next < 1 ? 0 : next - (indices[next] - index) / (indices[next] - indices[next - 1]);
}
