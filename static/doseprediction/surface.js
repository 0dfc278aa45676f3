// The Pareto surface of three objectives.

import { part } from "../viewer/dom.js";
import { dot, minus } from "./blending.js";
import { ratioText } from "./explorer.js";
import { figure, short } from "./text.js";

const { text, layout, config } = window.rtqaCharts;
const CLICK_PX = 5; // a pointer that moves further is turning the surface
const REACH_PX = 14;
const REST_MS = 200;
const FIELD_OF_VIEW = Math.PI / 4; // Plotly's, from top to bottom
// From the corner where every objective is worst, which a surface of trade-offs faces.
const CAMERA = { eye: { x: 1.5, y: 1.5, z: 1 }, center: { x: 0, y: 0, z: -0.2 }, up: { x: 0, y: 0, z: 1 } };
const [BLUE, ORANGE, INK, GREEN] = ["#0b62a4", "#e8590c", "#1b2530", "#17663a"];

const axesOf = (plans) => Object.fromEntries([..."xyz"].map((axis, n) => [axis, plans.map((plan) => plan.objectives[n])]));
const cross = ([a, b, c], [x, y, z]) => [b * z - c * y, c * x - a * z, a * y - b * x];
const unit = (vector) => vector.map((value) => value / Math.hypot(...vector));

function traces({ prediction: { anchors, facets, objectives }, plan, isExact, candidates }) {
  const points = (plans) => ({
    ...axesOf(plans),
    hoverinfo: "text",
    hovertext: plans.map((each) => {
      const lines = objectives.map(({ label, unit }, n) => text(`${label} ${figure(each.objectives[n])}${unit}`));
      return [`<b>${ratioText(each.priorities ?? [])}</b>`, ...lines].join("<br>");
    }),
  });
  const markers = (plans, marker) => ({ type: "scatter3d", mode: "markers", ...points(plans), marker });
  const [i, j, k] = [0, 1, 2].map((corner) => facets.map((facet) => facet[corner]));
  const edges = facets.flatMap((facet) => [...[...facet, facet[0]].map((n) => anchors[n]), { objectives: [] }]);
  return [
    { type: "mesh3d", ...points(anchors), i, j, k, color: "#8fc3ec", opacity: 0.45, lighting: { ambient: 0.9, diffuse: 0.3, specular: 0 } },
    { type: "scatter3d", mode: "lines", ...axesOf(edges), line: { color: "#6fa6d2", width: 1.5 }, hoverinfo: "skip" },
    markers(anchors, { size: 3.5, color: BLUE }),
    markers(candidates, { size: 4.5, symbol: "diamond", color: candidates.map((each) => (each.layer ? GREEN : INK)) }),
    markers(isExact ? [plan] : [], { size: 8, color: ORANGE }),
  ];
}

function scene({ prediction: { anchors, objectives }, candidates }, camera, chart) {
  const axes = Object.entries(axesOf([...anchors, ...candidates])).map(([axis, values], n) => {
    const [least, most] = [Math.min, Math.max].map((pick) => pick(...values.filter(Number.isFinite)));
    const margin = 0.1 * (most - least) || 1;
    // These titles are read as HTML too, but show its escapes as they are written.
    const title = { text: `${objectives[n].label} (${objectives[n].unit})`.replaceAll("<", "‹"), font: { size: 12 } };
    return [`${axis}axis`, { title, range: [least - margin, most + margin], nticks: 5, tickfont: { size: 11 }, gridcolor: "#c5ced7", showspikes: false }];
  });
  const annotations = candidates.map(({ label, layer, objectives: [x, y, z] }) => {
    const font = { size: 11, color: layer ? GREEN : INK };
    return { x, y, z, font, text: `<b>${text(short(label))}</b>`, showarrow: false, yshift: layer ? -14 : 14 };
  });
  const side = Math.min(0.95, (0.82 * chart.offsetWidth) / chart.offsetHeight) || 1;
  return { ...Object.fromEntries(axes), annotations, camera, aspectmode: "manual", aspectratio: { x: side, y: side, z: side }, dragmode: "turntable" };
}

// Where objectives fall in the chart, in pixels.
function projected(objectives, { scene: drawn, width, height }, camera) {
  const [eye, centre, up] = [camera.eye, camera.center, camera.up].map(({ x, y, z }) => [x, y, z]);
  const place = [..."xyz"].map((axis, n) => {
    const [least, most] = drawn[`${axis}axis`].range;
    return drawn.aspectratio[axis] * ((objectives[n] - least) / (most - least) - 0.5);
  });
  const [ray, ahead] = [minus(place, eye), unit(minus(centre, eye))];
  const right = unit(cross(ahead, up));
  const scale = height / 2 / Math.tan(FIELD_OF_VIEW / 2) / dot(ray, ahead);
  return [width / 2 + scale * dot(ray, right), height / 2 - scale * dot(ray, cross(right, ahead))];
}

export async function surface(root, explorer) {
  const { facets, objectives } = explorer.prediction;
  const [chart, ring] = [part(root, "surface"), part(root, "moving-point")];
  if (objectives.length !== 3 || facets[0].length !== 3 || !document.createElement("canvas").getContext("webgl")) {
    Object.assign(part(root, "as-table"), { checked: true, disabled: true });
    Object.assign(part(root, "surface-help"), { className: "", textContent: "Drawing a surface needs three objectives and a browser with WebGL." });
    return;
  }

  const { font } = layout({ title: "", x_label: "", panels: [] });
  let camera = structuredClone(CAMERA);
  let [frame, drawnPlan, pressed, timer] = [];

  // Without a graphics card, drawing would hold up the DVHs. A ring follows the sliders instead.
  function placeRing() {
    const [x, y] = projected(explorer.plan.objectives, frame, camera);
    ring.style.translate = `${x}px ${y}px`;
    ring.hidden = explorer.isExact && explorer.plan === drawnPlan;
  }

  async function draw() {
    if (!chart.offsetWidth) return;
    drawnPlan = explorer.plan;
    frame = { font, scene: scene(explorer, camera, chart), showlegend: false, width: chart.offsetWidth, height: chart.offsetHeight, margin: { l: 0, r: 0, t: 0, b: 0 } };
    await Plotly.react(chart, traces(explorer), frame, { ...config(["resetCameraLastSave3d"]), responsive: false });
    placeRing();
  }

  function drawSoon() {
    clearTimeout(timer);
    // Drawing would take the camera back from a hand that is turning it.
    timer = setTimeout(() => (pressed ? drawSoon() : draw()), REST_MS);
  }

  await draw();
  explorer.on("plan", () => {
    placeRing();
    clearTimeout(timer);
    if (explorer.isExact) drawSoon();
  });
  explorer.on("candidates", drawSoon);
  new ResizeObserver(drawSoon).observe(chart);

  for (const type of ["plotly_relayouting", "plotly_relayout"]) {
    chart.on(type, (changed) => {
      camera = { ...camera, ...changed["scene.camera"] };
      placeRing();
    });
  }
  // Plotly's own picking misses a point that a line of the surface crosses.
  function nearest({ clientX, clientY }) {
    const { left, top } = chart.getBoundingClientRect();
    const near = [...explorer.candidates, ...explorer.prediction.anchors]
      .filter((plan) => plan.priorities?.length)
      .map((plan) => [Math.hypot(...minus(projected(plan.objectives, frame, camera), [clientX - left, clientY - top])), plan])
      .filter(([apartPx]) => apartPx < REACH_PX);
    return near.sort(([one], [other]) => one - other)[0]?.[1].priorities;
  }

  chart.addEventListener("pointermove", (event) => chart.classList.toggle("on-point", Boolean(nearest(event))));
  // Plotly's own click fires as a turn begins, and again in every frame while the button is down.
  chart.addEventListener("pointerdown", (event) => (pressed = event));
  addEventListener("pointercancel", () => (pressed = null));
  addEventListener("pointerup", ({ clientX, clientY }) => {
    const isClick = pressed?.button === 0 && Math.hypot(clientX - pressed.clientX, clientY - pressed.clientY) < CLICK_PX;
    const priorities = isClick && nearest(pressed);
    pressed = null;
    if (priorities) explorer.choose(priorities);
  });
}
