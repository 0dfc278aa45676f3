// The chosen point's dose in the slice viewer, with the reference's dose and their difference.

import { Layer } from "../viewer/layer.js";
import { blendDose } from "./blending.js";
import { fetchSteps } from "./explorer.js";
import { short } from "./text.js";

const DIFFERENCE_SHARE = 0.1; // of the prescription, for the strongest colour
const [FITTED_SHARE, AROUND_FITTED_MM] = [0.9, 30];

// A reference on any grid is sampled at the prediction's voxels, one plane at a time.
class Difference extends Layer {
  // Nothing is predicted where the dose is zero, as outside the body.
  #of = (predicted_gy, other_gy) => (predicted_gy ? this.sign * (predicted_gy - other_gy) : NaN);

  at(point_mm) {
    return this.#of(this.predicted.at(point_mm), this.other.at(point_mm));
  }

  plane(view, position_mm) {
    const plane = this.predicted.plane(view, position_mm);
    const point_mm = [position_mm, position_mm, position_mm];
    plane?.values.forEach((gy, n) => {
      point_mm[view.across] = plane.columns.mm[n % plane.columns.size];
      point_mm[view.down] = plane.rows.mm[Math.floor(n / plane.columns.size)];
      plane.values[n] = this.#of(gy, gy && this.other.at(point_mm));
    });
    return plane;
  }
}

// Fits each view to the high dose and the organs around it.
function frame(viewer, { values, axes, strides }, level_gy) {
  const bounds_mm = axes.map(() => [Infinity, -Infinity]);
  values.forEach((gy, at) => {
    if (gy < level_gy) return;
    axes.forEach((axis, n) => {
      const mm = axis.mm[Math.floor(at / strides[n]) % axis.size];
      bounds_mm[n] = [Math.min(bounds_mm[n][0], mm - AROUND_FITTED_MM), Math.max(bounds_mm[n][1], mm + AROUND_FITTED_MM)];
    });
  });
  if (!bounds_mm.flat().every(Number.isFinite)) return;
  viewer.moveTo(bounds_mm.map(([low, high], n) => viewer.axes[n].mm[viewer.axes[n].nearest((low + high) / 2)]));
  for (const pane of viewer.panes) {
    pane.camera.bounds = [bounds_mm[pane.view.across], bounds_mm[pane.view.down]];
    pane.fit();
  }
}

export async function doses(root, explorer, viewer) {
  const { axes_mm, anchors, prescription_gy } = explorer.prediction;
  const voxels = axes_mm.reduce((count, axis) => count * axis.length, 1);
  const chosen = new Layer({ key: "chosen", axes_mm, values: new Float32Array(voxels), highest: 1.1 * prescription_gy, prescription_gy });
  const partsOf = (plan) => plan.parts ?? [[plan, 1]];
  let compared = [];

  async function layerOf(plan) {
    if (!plan.layer) await fetchSteps(plan);
    const described = plan.layer ?? { axes_mm, values: blendDose(partsOf(plan), new Float32Array(voxels)) };
    const layer = new Layer({ ...described, key: "reference", label: short(plan.label), detail: "", highest: chosen.highest, prescription_gy });
    await layer.load();
    return layer;
  }

  // The layer that the planner chose is shown again once it is back.
  let shownKey;
  viewer.on("layers", () => compared.length && (shownKey = viewer.layer.key));
  function showLayers() {
    viewer.layers = [chosen, ...compared];
    return viewer.show(viewer.layers.find(({ key }) => key === shownKey) ?? chosen);
  }

  async function showPlan() {
    const { plan, basis } = explorer;
    const parts = partsOf(plan);
    if (parts.some(([each]) => !each.steps)) {
      // The old dose goes at once, so that it is never seen beside the new DVHs.
      viewer.layers = [];
      viewer.change({ layer: null });
      await Promise.all(parts.map(([each]) => fetchSteps(each)));
      if (plan !== explorer.plan) return;
    }
    blendDose(parts, chosen.values);
    chosen.label = basis;
    chosen.shows = `${basis} ${plan.priorities}`;
    await showLayers();
  }

  async function showReference() {
    const { reference } = explorer;
    compared = [];
    if (viewer.layers.length) await showLayers();
    if (!reference) return;
    const other = await layerOf(reference);
    if (reference !== explorer.reference) return;
    // What has been calculated is set against its prediction, so that a hotter plan shows red.
    const [sign, detail] = reference.layer ? [-1, `${other.label} minus the prediction.`] : [1, `The chosen point minus ${other.label}.`];
    const scale = DIFFERENCE_SHARE * prescription_gy;
    const described = { key: "difference", kind: "difference", label: "Difference", detail, axes_mm, values: [], highest: scale, scale };
    compared = [other, new Difference({ ...described, predicted: chosen, other, sign })];
    if (viewer.layers.length) await showLayers();
  }

  explorer.on("plan", () => showPlan().catch(explorer.fail));
  explorer.on("candidates", () => showReference().catch(explorer.fail));
  viewer.on("painted", () => (root.dataset.slicesShow = viewer.layer ? chosen.shows : ""));

  await showPlan();
  frame(viewer, chosen, FITTED_SHARE * prescription_gy);
  await showReference();
  for (const anchor of anchors) await fetchSteps(anchor);
}
