// The chosen point's DVHs, over those of the candidates.

import { drawDvhs, highestGy, onWhite } from "../patients/dvh-chart.js";
import { oncePerFrame, prepared } from "../viewer/canvas.js";
import { copyOf, part } from "../viewer/dom.js";
import { structureList } from "../viewer/structure-list.js";
import { node, short } from "./text.js";

const DASHES = [[7, 4], [2, 3], [10, 3, 2, 3]];
const [CHOSEN_PX, CANDIDATE_PX] = [2.2, 1.4];

export function dvhs(root, explorer) {
  const { structures, anchors, prescription_gy: prescriptionGy } = explorer.prediction;
  const [card, chart, moving] = ["dvhs", "dvh-chart", "moving-dvhs"].map((name) => part(root, name));
  const mostGy = highestGy(anchors.flatMap((anchor) => anchor.curves));
  const hidden = new Set();
  let isChartStale = true;

  function key({ label, dash = [] }) {
    const line = copyOf(root, "line-key");
    line.style.strokeDasharray = dash.join();
    return node("span", {}, line, short(label));
  }

  function drawChart(lines) {
    const curves = lines.flatMap(({ plan, label, dash }, n) =>
      structures.map((structure, place) => ({
        ...structure,
        uid: `${n ? `candidate${n}` : "chosen"}x${place}`,
        name: `${structure.name}, ${label}`,
        curve: plan.curves[place],
        visible: !hidden.has(place),
        width: n ? CANDIDATE_PX : CHOSEN_PX,
        dash: dash?.map((px) => `${px}px`).join() ?? "solid",
      })),
    );
    return drawDvhs(chart, curves, { prescriptionGy, mostGy });
  }

  // Plotly draws its axes again with every curve, which is too slow to follow a slider. So
  // interpolated curves are drawn over its plot area, and its own chosen ones are hidden.
  function drawMoving(plan) {
    const area = chart.querySelector(".nsewdrag");
    const [left, top, width, height] = ["x", "y", "width", "height"].map((name) => Number(area.getAttribute(name)));
    const along = ({ range: [from, to] }, value) => (value - from) / (to - from);
    Object.assign(moving.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    const context = Object.assign(prepared(moving, width, height), { lineWidth: CHOSEN_PX, lineJoin: "round" });
    plan.curves.forEach(({ dose_gy, volume_pct }, place) => {
      if (hidden.has(place)) return;
      context.beginPath();
      dose_gy.forEach((gy, n) => context.lineTo(width * along(chart.layout.xaxis, gy), height * (1 - along(chart.layout.yaxis, volume_pct[n]))));
      context.strokeStyle = onWhite(structures[place].colour);
      context.stroke();
    });
  }

  async function draw() {
    const { plan, basis, drawn, isExact } = explorer;
    const lines = [{ plan, label: basis }, ...drawn.map((plan, n) => ({ plan, label: plan.label, dash: DASHES[n] }))];
    const isMoving = !isExact && !isChartStale;
    isChartStale = false;
    part(card, "keys").replaceChildren(...lines.map(key));
    if (isMoving) drawMoving(plan);
    else await drawChart(lines);
    moving.hidden = !isMoving;
    chart.dataset.shows = `${basis} ${plan.priorities}`;
  }

  const drawSoon = oncePerFrame(() => draw().catch(explorer.fail));
  function drawAll() {
    isChartStale = true;
    drawSoon();
  }

  const ticks = structures.map(({ name, colour }) => ({ name, colour: onWhite(colour) }));
  structureList(card, ticks, hidden, { changed: drawAll });
  explorer.on("plan", drawSoon);
  explorer.on("candidates", drawAll);
  // Only Plotly's own curves can be read with the pointer, and zoomed.
  chart.addEventListener("pointermove", () => moving.hidden || drawAll());
  new ResizeObserver(() => chart.data && Plotly.Plots.resize(chart).then(drawAll)).observe(chart);
}
