// Starts each dose viewer on the page. docs/viewer.md shows how another script reaches one.

import { doseControls } from "./dose-controls.js";
import { element, notice, part } from "./dom.js";
import { fetchScene } from "./fetching.js";
import { listen } from "./gestures.js";
import { Pane } from "./pane.js";
import { profiles } from "./profiles.js";
import { readout } from "./readout.js";
import { structureList } from "./structure-list.js";
import { toolbar } from "./toolbar.js";
import { Viewer } from "./viewer.js";

const started = new WeakMap();

async function start(root) {
  const { say, fail } = notice(root);
  const { scene_url, layers, together } = JSON.parse(root.dataset.doseViewer);
  try {
    const scene = await fetchScene(scene_url, say);
    if (!scene.axes_mm) {
      root.classList.add("viewer-empty");
      return say(["There is no CT, contour or dose to show.", ...scene.notes].join(" "));
    }
    const viewer = new Viewer(scene, { layers, together, fail });
    viewer.panes = [...root.querySelectorAll(".pane")].map((pane) => new Pane(pane, viewer));
    viewer.panes.forEach(listen);
    for (const control of [toolbar, doseControls, readout, profiles]) control(root, viewer);
    structureList(root, scene.structures, viewer.hidden, {
      changed: () => viewer.emit("look"),
      locate: (structure) => viewer.moveTo(structure.centre_mm),
    });
    const notes = layers || viewer.layers.length ? scene.notes : [...scene.notes, "There is no dose to show."];
    part(root, "notes").replaceChildren(...notes.map((textContent) => element("p", { textContent })));
    say("Loading the dose");
    if (viewer.layers.length) await viewer.show(viewer.layers[0]);
    if (part(root, "notice").role !== "alert") say();
    root.dataset.ready = "";
    return viewer;
  } catch (error) {
    fail(error);
  }
}

// Resolves to the element's Viewer, or to undefined if it has nothing to show.
export function viewerOf(root) {
  if (!started.has(root)) started.set(root, start(root));
  return started.get(root);
}

const startAll = () => document.querySelectorAll("[data-dose-viewer]").forEach(viewerOf);
startAll();
document.addEventListener("htmx:afterSettle", startAll);
