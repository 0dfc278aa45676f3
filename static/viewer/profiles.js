// Line profiles of the loaded doses through the crosshair, one along each axis.

import { oncePerFrame, prepared } from "./canvas.js";
import { KINDS } from "./colours.js";
import { element, parts } from "./dom.js";

const STYLES = [
  { colour: "#5cb8ff", dash: [] },
  { colour: "#ffa552", dash: [5, 3] },
];
const [LEFT, RIGHT, TOP, BOTTOM] = [38, 10, 8, 20];

function ticks(low, high, most) {
  const decade = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = decade * [1, 2, 5, 10].find((each) => (high - low) / (each * decade) <= most);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, n) => Number(((first + n) * step).toPrecision(6)));
}

function profile(figure, axis, viewer) {
  const canvas = figure.querySelector("canvas");
  let pointer = null;
  let positionAt = null;

  const redraw = oncePerFrame(() => {
    const doses = viewer.loadedLayers.filter((layer) => layer.kind === "dose").slice(0, STYLES.length);
    const [width, height] = [canvas.clientWidth - LEFT - RIGHT, canvas.clientHeight - TOP - BOTTOM];
    if (!doses.length || width < 1) return;
    const low = Math.min(...doses.map((dose) => dose.axes[axis].first));
    const high = Math.max(...doses.map((dose) => dose.axes[axis].last), low + 1);
    const most = 1.05 * Math.max(...doses.map((dose) => dose.highest)) || 1;
    const x = (mm) => LEFT + (width * (mm - low)) / (high - low);
    const y = (gy) => TOP + height * (1 - gy / most);
    positionAt = (px) => Math.min(Math.max(low + ((px - LEFT) * (high - low)) / width, low), high);
    const doseAt = (dose, mm) => dose.at(viewer.point_mm.with(axis, mm));

    const context = prepared(canvas);
    const rule = (colour, ...box) => Object.assign(context, { fillStyle: colour }).fillRect(...box.map(Math.round));
    const label = (textAlign, ...text) => Object.assign(context, { fillStyle: "#9fb0c0", textAlign }).fillText(...text);
    context.font = "11px system-ui, sans-serif";
    for (const mm of ticks(low, high, width / 55)) {
      rule("#222d39", x(mm), TOP, 1, height);
      label("center", mm, x(mm), TOP + height + 14);
    }
    for (const gy of ticks(0, most, 5)) {
      rule("#222d39", LEFT, y(gy), width, 1);
      label("right", gy, LEFT - 5, y(gy) + 4);
    }
    const marked = pointer === null ? viewer.point_mm[axis] : positionAt(pointer);
    rule("#9fb0c0", x(marked), TOP, 1, height);

    const readings = doses.map((dose, n) => {
      context.beginPath();
      // Between its own voxel centres a dose is a straight line, so these points are exact.
      for (const mm of dose.axes[axis].mm) context.lineTo(x(mm), y(doseAt(dose, mm)));
      context.setLineDash(STYLES[n].dash);
      Object.assign(context, { strokeStyle: STYLES[n].colour, lineWidth: 1.6 }).stroke();
      const gy = doseAt(dose, marked);
      const reading = element("b", { textContent: `${dose.label} ${Number.isNaN(gy) ? "–" : KINDS.dose.text(gy)}` });
      reading.style.color = STYLES[n].colour;
      return reading;
    });
    figure.querySelector("output").replaceChildren(`${"xyz"[axis]} ${marked.toFixed(1)} mm`, ...readings);
  });

  const follow = (event) => {
    pointer = event.offsetX;
    if (event.buttons === 1 && positionAt) viewer.moveTo(viewer.point_mm.with(axis, positionAt(pointer)));
    redraw();
  };
  canvas.addEventListener("pointermove", follow);
  canvas.addEventListener("pointerdown", follow);
  canvas.addEventListener("pointerleave", () => {
    pointer = null;
    redraw();
  });
  new ResizeObserver(redraw).observe(canvas);
  viewer.on("move", redraw);
  viewer.on("layers", redraw);
}

export function profiles(root, viewer) {
  parts(root, "profile").forEach((figure, axis) => profile(figure, axis, viewer));
}
