// The controls above and beside the panes that do not concern dose.

import { part, parts, press } from "./dom.js";
import { ZOOM_STEP } from "./gestures.js";

export function toolbar(root, viewer) {
  const { scene, panes } = viewer;
  const click = (name, act) => part(root, name).addEventListener("click", act);

  const tools = parts(root, "tool");
  for (const button of tools) {
    button.addEventListener("click", () => {
      root.dataset.tool = viewer.tool = button.value;
      press(tools, button);
    });
  }

  const presets = part(root, "window");
  presets.addEventListener("change", () => {
    const [level, width] = presets.value.split(",").map(Number);
    viewer.change({ window: { level, width } });
  });
  viewer.on("look", () => {
    const [level, width] = [viewer.window.level, viewer.window.width].map(Math.round);
    presets.value = `${level},${width}`;
    if (presets.value) return;
    Object.assign(part(root, "own-window"), { textContent: `Level ${level}, width ${width}`, selected: true });
  });
  presets.hidden = tools.find((button) => button.value === "window").hidden = !scene.ct;

  click("zoom-in", () => panes.forEach((pane) => pane.zoomBy(ZOOM_STEP)));
  click("zoom-out", () => panes.forEach((pane) => pane.zoomBy(1 / ZOOM_STEP)));
  click("fit", () => panes.forEach((pane) => pane.fit()));
  click("full-screen", () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen()));

  // A plan may have several isocentres: the button visits each in turn.
  let visits = 0;
  click("to-isocentre", () => viewer.moveTo(scene.isocentres_mm[visits++ % scene.isocentres_mm.length]));
  part(root, "to-isocentre").hidden = !scene.isocentres_mm.length;
  click("to-peak", () => viewer.moveTo(viewer.layer.peak_mm));
  viewer.on("look", () => (part(root, "to-peak").hidden = !viewer.layer?.peak_mm));

  for (const { element } of panes) {
    part(element, "enlarge").addEventListener("click", () => {
      for (const other of panes) other.element.classList.toggle("pane-main", other.element === element);
    });
  }
}
