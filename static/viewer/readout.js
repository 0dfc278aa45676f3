// The values under the cursor, or at the crosshair when the cursor is elsewhere.

import { KINDS } from "./colours.js";
import { element, part, parts } from "./dom.js";
import { huAt, structuresAt } from "./slices.js";

function item(name, label, text) {
  const box = element("span");
  box.append(element("small", { textContent: label }), element("b", { textContent: text }));
  box.lastChild.dataset.reading = name;
  return box;
}

export function readout(root, viewer) {
  const coordinates = parts(root, "coordinate");
  coordinates.forEach((input, axis) => {
    input.addEventListener("change", () => {
      const mm = Number.isFinite(input.valueAsNumber) ? input.valueAsNumber : viewer.point_mm[axis];
      viewer.moveTo(viewer.point_mm.with(axis, mm));
      input.value = viewer.point_mm[axis].toFixed(1);
    });
  });

  function layerItem(layer, point_mm) {
    const value = layer.at(point_mm);
    const label = viewer.together ? layer.label : "Dose";
    if (Number.isNaN(value)) return item(layer.key, label, layer.kind === "gamma" ? "not counted" : "outside grid");
    const share = layer.kind === "gamma" ? "" : ` (${((100 * value) / viewer.reference.gy).toFixed(1)}%)`;
    return item(layer.key, label, KINDS[layer.kind].text(value) + share);
  }

  function update() {
    const { cursor } = viewer;
    const pane = cursor?.pane ?? viewer.panes[0];
    if (!pane.shown) return;
    const { across, down, normal } = pane.view;
    const point_mm = cursor ? pane.pointAt(cursor.event) : viewer.point_mm;
    if (point_mm[normal] !== pane.shown.position_mm) return; // its slice is on the way
    part(root, "where").textContent = cursor ? "Cursor" : "Crosshair";
    coordinates.forEach((input, axis) => {
      if (cursor || input !== document.activeElement) input.value = point_mm[axis].toFixed(1);
    });
    const hu = huAt(pane.shown, point_mm[across], point_mm[down]);
    const names = structuresAt(pane.shown, point_mm[across], point_mm[down]).map((n) => viewer.scene.structures[n].name);
    const items = viewer.loadedLayers.map((layer) => layerItem(layer, point_mm));
    if (viewer.scene.ct) items.unshift(item("hu", "CT", Number.isNaN(hu) ? "none here" : `${hu} HU`));
    part(root, "inside").replaceChildren(names.length ? item("structures", "In", names.join(", ")) : "");
    part(root, "readings").replaceChildren(...items);
  }

  for (const type of ["move", "hover", "painted"]) viewer.on(type, update);
}
