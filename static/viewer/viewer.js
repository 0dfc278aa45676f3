// What the viewer shows. Panes and controls change it here, and hear of changes by event:
// "move" (the crosshair), "look" (anything drawn), "layers", "hover" and "painted".

import { Axis } from "./axis.js";
import { ISODOSES } from "./colours.js";
import { Layer } from "./layer.js";
import { Slices } from "./slices.js";

const rounded = (value) => Number(value.toPrecision(3));

export class Viewer extends EventTarget {
  panes = [];
  layer = null;
  cursor = null;
  tool = "crosshair";
  window = { level: 40, width: 400 };
  readsAhead = true;
  #washes = {}; // by kind, so that two doses share one colour scale
  #wanted = null;

  // With `together`, the layers are a comparison: all are loaded, and read at the cursor.
  constructor(scene, { layers, together, fail }) {
    super();
    Object.assign(this, { scene, together, fail });
    this.axes = scene.axes_mm.map((centres) => new Axis(centres));
    this.slices = new Slices(scene);
    this.layers = (layers ?? scene.layers).map((described) => new Layer(described));
    this.hidden = new Set(scene.structures.flatMap((each, place) => (each.shown ? [] : [place])));
    this.isodoses = ISODOSES.map((level) => ({ ...level, shown: true }));
    this.#setReference(this.layers[0]);
    const middle = scene.bounds_mm.map(([low, high], n) => this.axes[n].mm[this.axes[n].nearest((low + high) / 2)]);
    this.moveTo(this.layers[0]?.peak_mm ?? scene.isocentres_mm[0] ?? middle);
  }

  on(type, listener) {
    this.addEventListener(type, listener);
  }

  emit(type) {
    this.dispatchEvent(new Event(type));
  }

  moveTo(point_mm) {
    this.point_mm = point_mm.map((mm, axis) => this.axes[axis].clamp(mm));
    this.emit("move");
  }

  hover(cursor) {
    this.cursor = cursor;
    this.emit("hover");
  }

  change(changes) {
    Object.assign(this, changes);
    this.emit("look");
  }

  get wash() {
    return this.#washes[this.layer.kind];
  }

  // In a comparison, the dose whose isodoses are dotted over the shown one's.
  get otherDose() {
    if (!this.together || this.layer?.kind !== "dose") return null;
    return this.layers.find((layer) => layer.kind === "dose" && layer !== this.layer);
  }

  get loadedLayers() {
    return (this.together ? this.layers : [this.layer]).filter((layer) => layer?.values);
  }

  async show(layer) {
    this.#wanted = layer;
    // The old layer goes at once, so that it is never seen under the new one's name.
    if (!layer.values) this.change({ layer: null });
    await Promise.all((this.together ? this.layers : [layer]).map((each) => each.load()));
    if (this.#wanted !== layer) return;
    // Doses of one case may be far apart in size, as one beam's is from the course's.
    if (!this.#washes[layer.kind] || (!this.together && layer.key !== this.layer?.key)) {
      this.#washes[layer.kind] = { opacity: this.#usualOpacity(layer), ...this.#washes[layer.kind], ...this.#range(layer) };
      if (layer.kind === "dose") this.#setReference(this.together ? this.layers[0] : layer);
    }
    this.layer = layer;
    this.emit("layers");
    this.emit("look");
  }

  // Shows values that a page has computed, in place of the layer with the same key.
  put(described) {
    const layer = new Layer(described);
    const place = this.layers.findIndex(({ key }) => key === layer.key);
    this.layers[place < 0 ? this.layers.length : place] = layer;
    return this.show(layer);
  }

  // Faint only where there is a CT to be seen through a dose.
  #usualOpacity({ kind }) {
    if (kind !== "dose") return 0.8;
    return this.scene.ct?.[2].centres_mm.length > 1 ? 0.4 : 0.6;
  }

  #range({ kind, highest, lowest, scale }) {
    if (kind === "gamma") return { kind, low: 0, high: 2 };
    if (kind === "difference") {
      const high = rounded(scale ?? Math.max(highest, -lowest)) || 1;
      return { kind, low: -high, high };
    }
    const doses = this.together ? this.layers.filter((each) => each.kind === "dose") : [{ highest }];
    const high = rounded(Math.max(...doses.map((each) => each.highest))) || 1;
    return { kind, low: rounded(high / 10), high };
  }

  // The dose that is 100%.
  #setReference(layer) {
    const prescribed = layer?.is_course !== false && (layer?.prescription_gy ?? this.scene.prescription_gy);
    this.reference = prescribed ? { gy: prescribed, name: "prescription" } : { gy: layer?.highest || 1, name: "maximum" };
    for (const level of this.isodoses) level.gy = (level.pct * this.reference.gy) / 100;
  }
}
