// The picture: seen from the source, with the gantry system's X to the right and Y up.

import { prepared } from "../canvas.js";

const FAR_MM = 2000;
const OPEN = "#f5edcf";
// A second layer lets the first show through.
const LEAVES = [
  { fill: "#3f566e", edge: "#8aa3bc" },
  { fill: "#27736fb8", edge: "#7fd0c9" },
];
const DIRECTIONS = ["RL", "AP", "IS"]; // towards lower, then higher, x, y and z

function drawLeaves(context, { travel, boundaries_mm: edges, positions_mm: [first, second] }, style, pixel) {
  const box = (from, to, low, high) =>
    travel === "x" ? context.rect(from, low, to - from, high - low) : context.rect(low, from, high - low, to - from);
  context.beginPath();
  box(-FAR_MM, FAR_MM, -FAR_MM, edges[0]);
  box(-FAR_MM, FAR_MM, edges.at(-1), FAR_MM);
  first.forEach((tip, pair) => {
    box(-FAR_MM, tip, edges[pair], edges[pair + 1]);
    box(second[pair], FAR_MM, edges[pair], edges[pair + 1]);
  });
  Object.assign(context, { fillStyle: style.fill, strokeStyle: style.edge, lineWidth: 0.6 * pixel });
  context.fill();
  context.stroke();
}

function drawJaws(context, { jaws_x_mm, jaws_y_mm }, pixel) {
  const [[x1, x2], [y1, y2]] = [jaws_x_mm, jaws_y_mm].map((jaws) => jaws ?? [-FAR_MM, FAR_MM]);
  const opening = new Path2D();
  opening.rect(x1, y1, x2 - x1, y2 - y1);
  const shield = new Path2D(opening);
  shield.rect(-FAR_MM, -FAR_MM, 2 * FAR_MM, 2 * FAR_MM);
  Object.assign(context, { fillStyle: "#0b1016c4", strokeStyle: "#ffd24d", lineWidth: 1.5 * pixel });
  context.fill(shield, "evenodd");
  context.stroke(opening);
}

// The collimator's axes, with a tick every 10 mm.
function drawGraticule(context, reach_mm, pixel) {
  context.beginPath();
  const line = (x0, y0, x1, y1) => {
    context.moveTo(x0, y0);
    context.lineTo(x1, y1);
  };
  line(-FAR_MM, 0, FAR_MM, 0);
  line(0, -FAR_MM, 0, FAR_MM);
  for (let mm = -10 * Math.ceil(reach_mm / 5); mm < 2 * reach_mm; mm += 10) {
    const half = (mm % 50 ? 2.5 : 6) * pixel;
    line(mm, -half, mm, half);
    line(-half, mm, half, mm);
  }
  Object.assign(context, { strokeStyle: "#c79a2e", lineWidth: pixel }).stroke();
}

function label(context, text, x, y, colour) {
  Object.assign(context, { font: "600 12px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  Object.assign(context, { fillStyle: colour, strokeStyle: "#0b1016", lineWidth: 4, lineJoin: "round" });
  context.strokeText(text, x, y);
  context.fillText(text, x, y);
}

// The patient's directions along one axis of the picture, the nearest first.
function letters(direction) {
  const strong = [0, 1, 2].filter((n) => Math.abs(direction[n]) > 0.35);
  strong.sort((a, b) => Math.abs(direction[b]) - Math.abs(direction[a]));
  return strong.map((n) => DIRECTIONS[n][+(direction[n] > 0)]).join("");
}

// `reach_mm` from the axis fits the canvas. `outlinesWithin(mm)` gives the structures' paths.
export function drawBeam(canvas, moment, reach_mm, outlinesWithin) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const context = prepared(canvas);
  const radius = Math.min(width, height) / 2;
  const pixel = reach_mm / radius;
  const turn = ((moment.collimator_deg ?? 0) * Math.PI) / 180;
  Object.assign(context, { fillStyle: OPEN }).fillRect(0, 0, width, height);

  context.save();
  context.transform(1 / pixel, 0, 0, -1 / pixel, width / 2, height / 2);
  context.save();
  context.rotate(turn);
  moment.layers.forEach((layer, n) => drawLeaves(context, layer, LEAVES[Math.min(n, 1)], pixel));
  drawJaws(context, moment, pixel);
  drawGraticule(context, reach_mm, pixel);
  context.restore();
  context.lineCap = "square"; // closes the joins between an outline's short pieces
  for (const { path, colour } of outlinesWithin((pixel * Math.max(width, height)) / 2)) {
    Object.assign(context, { strokeStyle: "#0b101699", lineWidth: 3.6 * pixel }).stroke(path);
    Object.assign(context, { strokeStyle: colour, lineWidth: 2 * pixel }).stroke(path);
  }
  context.restore();

  ["X2", "Y2", "X1", "Y1"].forEach((side, n) => {
    const [angle, out] = [turn + (n * Math.PI) / 2, radius - 34];
    label(context, side, width / 2 + out * Math.cos(angle), height / 2 - out * Math.sin(angle), "#ffd24d");
  });
  if (!moment.rotation) return;
  const [right, up] = moment.rotation;
  const opposite = (direction) => direction.map((value) => -value);
  label(context, letters(right), width - 14, height / 2, "#fff");
  label(context, letters(opposite(right)), 14, height / 2, "#fff");
  label(context, letters(up), width / 2, 12, "#fff");
  label(context, letters(opposite(up)), width / 2, height - 12, "#fff");
}
