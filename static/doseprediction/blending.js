// Plans between the anchors. The weights are those of rtqa.analysis.pareto: barycentric in the
// logarithms of the priorities' ratios, on the surface's own facets.

const SAME_RATIO = 1e-3;
// Shares of a structure at which its dose is blended: closest where DVHs turn, at their ends.
const SHARES = Array.from({ length: 161 }, (_, n) => (1 + Math.cos((Math.PI * n) / 160)) / 2);

export const dot = (one, other) => one.reduce((sum, value, n) => sum + value * other[n], 0);
export const minus = (one, other) => one.map((value, n) => value - other[n]);
const placeOf = (priorities) => priorities.map((each) => Math.log(each / priorities[0]));

export const areSame = (one, other) => minus(placeOf(one), placeOf(other)).every((apart) => Math.abs(apart) < SAME_RATIO);

// Gauss-Jordan elimination on the normal equations, which need no pivoting.
function barycentric([origin, ...corners], place) {
  const edges = corners.map((corner) => minus(corner, origin));
  let rows = edges.map((edge) => [...edges, minus(place, origin)].map((other) => dot(edge, other)));
  for (const n of edges.keys()) {
    const pivot = rows[n].map((value) => value / rows[n][n]);
    rows = rows.map((row, m) => (m === n ? pivot : row.map((value, column) => value - row[n] * pivot[column])));
  }
  const shares = rows.map((row) => row.at(-1));
  return [shares.reduce((rest, share) => rest - share, 1), ...shares];
}

// The anchors around a set of priorities, as [anchor, weight].
export function partsOf({ anchors, facets }, priorities) {
  const [best] = facets
    .map((facet) => ({ facet, weights: barycentric(facet.map((n) => placeOf(anchors[n].priorities)), placeOf(priorities)) }))
    .sort((one, other) => Math.min(...other.weights) - Math.min(...one.weights));
  const parts = best.facet.map((n, corner) => [anchors[n], best.weights[corner]]).filter(([, weight]) => weight > 1e-6);
  const total = parts.reduce((sum, [, weight]) => sum + weight, 0);
  return parts.map(([anchor, weight]) => [anchor, weight / total]);
}

// The least dose in each of the hottest SHARES of the structure.
function dosesAtShares({ dose_gy, volume_pct }) {
  let n = 1;
  return SHARES.map((share) => {
    const pct = share * volume_pct[0];
    while (n + 1 < volume_pct.length && volume_pct[n + 1] >= pct && (pct > 0 || volume_pct[n] > 0)) n++;
    const fall = volume_pct[n] - (volume_pct[n + 1] ?? 0);
    return fall ? dose_gy[n] + ((dose_gy[n + 1] - dose_gy[n]) * (volume_pct[n] - pct)) / fall : dose_gy[n];
  });
}

const HOLDS = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b };

function judged({ comparison, limit, variation }, value) {
  const meets = (bound) => Number.isFinite(bound) && HOLDS[comparison](value, bound);
  if (!Number.isFinite(limit)) return { value, verdict: null };
  if (!Number.isFinite(value)) return { value, verdict: "not_checked" };
  return { value, verdict: meets(limit) ? "pass" : meets(variation) ? "warn" : "fail" };
}

// DVHs are blended along the dose axis, so that a D25 read from one is the blended D25.
export function blendedPlan(prediction, priorities) {
  const parts = partsOf(prediction, priorities);
  const mean = (valueOf) => parts.reduce((sum, [anchor, weight]) => sum + weight * (valueOf(anchor) ?? NaN), 0);
  for (const [anchor] of parts) anchor.shares_gy ??= anchor.curves.map(dosesAtShares);
  const curves = parts[0][0].curves.map((curve, place) => {
    if (!curve.dose_gy.length) return curve;
    return {
      dose_gy: [0, ...SHARES.map((_, n) => mean((anchor) => anchor.shares_gy[place][n]))],
      volume_pct: [1, ...SHARES].map((share) => share * curve.volume_pct[0]),
    };
  });
  return {
    priorities,
    parts,
    curves,
    objectives: prediction.objectives.map((_, n) => mean((anchor) => anchor.objectives[n])),
    goals: prediction.goals.map((goal, n) => judged(goal, mean((anchor) => anchor.goals[n].value))),
  };
}

// The dose of `parts` whose `steps` have been fetched, written into `values`.
export function blendDose(parts, values) {
  values.fill(0);
  for (const [{ steps, gy_per_step }, weight] of parts) {
    const gy = weight * gy_per_step;
    for (let n = 0; n < values.length; n++) values[n] += gy * steps[n];
  }
  return values;
}
