// The Pareto surface of three objectives, and the table of its points.

import { part } from "../viewer/dom.js";
import { ratioText } from "./explorer.js";
import { button, figure, node } from "./text.js";

const { loadPlotly, text, layout, config } = window.rtqaCharts;
const CLICK_PX = 5; // a pointer that moves further is turning the surface
const REST_MS = 120; // without a graphics card, drawing the surface would hold up the DVHs
const [BLUE, ORANGE, INK, GREEN] = ["#0b62a4", "#e8590c", "#1b2530", "#17663a"];

const axesOf = (plans) => Object.fromEntries([..."xyz"].map((axis, n) => [axis, plans.map((plan) => plan.objectives[n])]));

function pointsTable(root, explorer) {
  const { anchors, objectives } = explorer.prediction;
  const headings = ["Priorities", ...objectives.map(({ label, unit }) => `${label} (${unit})`)];
  const ordered = anchors.toSorted((one, other) => one.objectives[0] - other.objectives[0]);
  const rows = ordered.map(({ priorities, objectives }) =>
    node(
      "tr",
      {},
      node("th", { scope: "row" }, button(ratioText(priorities), () => explorer.choose(priorities))),
      ...objectives.map((value) => node("td", {}, figure(value))),
    ),
  );
  const head = node("tr", {}, ...headings.map((heading) => node("th", { scope: "col" }, heading)));
  part(root, "points").replaceChildren(node("thead", {}, head), node("tbody", {}, ...rows));
  const mark = () => rows.forEach((row, n) => (row.ariaCurrent = ordered[n] === explorer.plan));
  explorer.on("plan", mark);
  mark();
}

function traces({ prediction: { anchors, facets, objectives }, plan, basis, candidates }) {
  const points = (plans, names) => ({
    ...axesOf(plans),
    hoverinfo: "text",
    hovertext: plans.map((each, n) => {
      const lines = objectives.map(({ label, unit }, m) => text(`${label} ${figure(each.objectives[m])}${unit}`));
      return [`<b>${text(`${names?.[n] ?? ""} ${ratioText(each.priorities ?? [])}`)}</b>`, ...lines].join("<br>");
    }),
  });
  const [i, j, k] = [0, 1, 2].map((corner) => facets.map((facet) => facet[corner]));
  const edges = facets.flatMap((facet) => [...[...facet, facet[0]].map((n) => anchors[n]), { objectives: [] }]);
  const labels = candidates.map(({ label }) => label);
  return [
    {
      type: "mesh3d",
      ...points(anchors),
      ...{ i, j, k },
      intensity: axesOf(anchors).x,
      colorscale: [[0, "#dcedfa"], [1, "#6fb0e2"]],
      showscale: false,
      lighting: { ambient: 0.9, diffuse: 0.25, specular: 0 },
      opacity: 0.8,
    },
    { type: "scatter3d", mode: "lines", ...axesOf(edges), line: { color: "#5f9bcb", width: 1.5 }, hoverinfo: "skip" },
    { type: "scatter3d", mode: "markers", ...points(anchors), marker: { size: 3.5, color: BLUE } },
    {
      type: "scatter3d",
      mode: "markers+text",
      ...points(candidates.map((each) => each.plan), labels),
      text: labels.map(text),
      textfont: { size: 13, color: INK },
      marker: { size: 5, symbol: "diamond", color: candidates.map((each) => (each.plan.values_url ? INK : GREEN)) },
    },
    { type: "scatter3d", mode: "markers", ...points([plan], [basis]), marker: { size: 8, color: ORANGE } },
  ];
}

function scene({ prediction: { anchors, objectives }, candidates }, camera) {
  const { font } = layout({ title: "", x_label: "", panels: [] });
  const plans = [...anchors, ...candidates.map(({ plan }) => plan)];
  const axes = Object.entries(axesOf(plans)).map(([axis, values], n) => {
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const margin = 0.08 * (most - least) || 1;
    const title = { text: text(`${objectives[n].label} (${objectives[n].unit})`), font: { size: 11 } };
    return [`${axis}axis`, { title, range: [least - margin, most + margin], nticks: 5, tickfont: { size: 10 }, gridcolor: "#d5dce3", showspikes: false }];
  });
  return { font, showlegend: false, margin: { l: 0, r: 0, t: 0, b: 0 }, scene: { ...Object.fromEntries(axes), aspectmode: "cube", dragmode: "turntable", camera } };
}

export async function surface(root, explorer) {
  const { anchors, facets, objectives } = explorer.prediction;
  const chart = part(root, "surface");
  const tableToggle = part(root, "as-table");
  pointsTable(root, explorer);
  if (objectives.length !== 3 || facets[0].length !== 3 || !document.createElement("canvas").getContext("webgl")) {
    Object.assign(tableToggle, { checked: true, disabled: true });
    part(root, "surface-help").textContent = "Drawing a surface needs three objectives and a browser with WebGL.";
    return;
  }

  let camera = { eye: { x: 1.35, y: -1.65, z: 0.7 }, center: { x: 0, y: 0, z: -0.18 } };
  let [pointedAt, pressed, timer] = [];
  const draw = () => Plotly.react(chart, traces(explorer), scene(explorer, camera), config(["toImage", "resetCameraLastSave3d"]));
  const drawSoon = () => {
    clearTimeout(timer);
    // Drawing would take the camera back from a hand that is turning it.
    timer = setTimeout(() => (pressed ? drawSoon() : draw()), REST_MS);
  };
  await loadPlotly();
  await draw();
  explorer.on("plan candidates", drawSoon);
  drawSoon();
  new ResizeObserver(() => chart.offsetWidth && Plotly.Plots.resize(chart)).observe(chart);

  chart.on("plotly_relayout", (changed) => (camera = changed["scene.camera"] ?? camera));
  // Plotly's own click fires as a turn begins, and again in every frame while the button is down.
  chart.on("plotly_hover", ({ points: [{ curveNumber, pointNumber }] }) => {
    const plans = [anchors, [], anchors, explorer.candidates.map(({ plan }) => plan), []][curveNumber];
    pointedAt = plans[pointNumber]?.priorities;
    chart.classList.toggle("on-point", Boolean(pointedAt));
  });
  chart.on("plotly_unhover", () => {
    pointedAt = null;
    chart.classList.remove("on-point");
  });
  chart.addEventListener("pointerdown", (event) => (pressed = event));
  addEventListener("pointercancel", () => (pressed = null));
  addEventListener("pointerup", ({ clientX, clientY }) => {
    const isClick = pressed?.button === 0 && Math.hypot(clientX - pressed.clientX, clientY - pressed.clientY) < CLICK_PX;
    pressed = null;
    if (isClick && pointedAt?.length) explorer.choose(pointedAt);
  });
  chart.dataset.drawn = "";
}
