// How each kind of layer is coloured and worded.

export const STEPS = 256;

// Stops are [share of the range, red, green, blue, opacity].
const RAINBOW = [
  [0, 40, 60, 220, 1],
  [0.25, 20, 190, 245, 1],
  [0.5, 50, 215, 90, 1],
  [0.72, 250, 230, 40, 1],
  [0.87, 255, 130, 20, 1],
  [1, 230, 20, 30, 1],
];
const COLD_TO_HOT = [
  [0, 20, 80, 255, 1],
  [0.35, 110, 190, 255, 0.7],
  [0.5, 235, 235, 235, 0],
  [0.65, 255, 190, 90, 0.7],
  [1, 240, 25, 25, 1],
];
const PASS_THEN_FAIL = [
  [0, 25, 70, 150, 0.55],
  [0.5, 60, 190, 210, 0.85],
  [0.5, 255, 215, 40, 1],
  [1, 240, 20, 40, 1],
];

const signed = (value, decimals) => (value >= 0 ? "+" : "") + value.toFixed(decimals);

export const KINDS = {
  dose: { stops: RAINBOW, unit: "Gy", hidesBelow: true, text: (gy) => `${gy.toFixed(gy < 5 ? 3 : 2)} Gy` },
  difference: { stops: COLD_TO_HOT, unit: "Gy", text: (gy) => `${signed(gy, 3)} Gy` },
  // Rounded up, so that a point that fails never reads 1.00.
  gamma: { stops: PASS_THEN_FAIL, unit: "", text: (gamma) => (Math.ceil(gamma * 100 - 1e-3) / 100 + 0).toFixed(2) },
};

export const ISODOSES = [
  { pct: 107, colour: "#ff5cf4" },
  { pct: 100, colour: "#ff4040" },
  { pct: 95, colour: "#ffa630" },
  { pct: 80, colour: "#fff04d" },
  { pct: 50, colour: "#4dff88" },
  { pct: 30, colour: "#4dd2ff" },
];

// Red, green, blue and opacity (of 256) for each step of the range.
export function palette(kind, opacity) {
  const { stops } = KINDS[kind];
  const table = new Int32Array(4 * STEPS);
  for (let step = 0; step < STEPS; step++) {
    const share = (step + 0.5) / STEPS;
    const next = stops.findIndex(([at]) => at >= share);
    const [low, high] = [stops[next - 1], stops[next]];
    const mixed = (n) => low[n] + ((high[n] - low[n]) * (share - low[0])) / (high[0] - low[0]);
    table.set([mixed(1), mixed(2), mixed(3), 256 * opacity * mixed(4)], 4 * step);
  }
  return table;
}

export function gradient(kind) {
  const stops = KINDS[kind].stops.map(([at, r, g, b, a]) => `rgb(${r} ${g} ${b} / ${a}) ${100 * at}%`);
  return `linear-gradient(to right, ${stops})`;
}
