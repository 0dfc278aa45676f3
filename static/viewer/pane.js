// One view: it follows the crosshair, fetches its slice and paints it.

import { VIEWS } from "./axis.js";
import { Camera } from "./camera.js";
import { oncePerFrame, prepared } from "./canvas.js";
import { drawContours, drawIsocentres, drawIsodoses, drawScale } from "./overlay.js";
import { paintCt, paintWash } from "./raster.js";

const AHEAD = [1, 2, 3, 4, -1, 5, 6, -2];

export class Pane {
  shown = null; // the slice on screen with its position: everything drawn or read comes from it
  #direction = 1;
  #fetching = false;
  #picture = null;
  #crosshair_mm = null;

  constructor(element, viewer) {
    Object.assign(this, { element, viewer, name: element.dataset.view });
    this.view = VIEWS[this.name];
    this.axis = viewer.axes[this.view.normal];
    this.camera = new Camera(this.view, viewer.scene.bounds_mm);
    this.stage = element.querySelector(".pane-stage");
    [this.image, this.lines] = element.querySelectorAll("canvas");
    this.slider = element.querySelector("input");
    this.slider.max = this.axis.size - 1;
    this.repaint = oncePerFrame(() => this.#paint());
    new ResizeObserver(this.repaint).observe(this.stage);
    viewer.on("look", this.repaint);
    viewer.on("move", () => {
      this.#keepCrosshairInView();
      this.#follow();
    });
    this.#follow();
  }

  async #follow() {
    this.#placeCrosshair();
    const position_mm = this.viewer.point_mm[this.view.normal];
    const index = this.axis.nearest(position_mm);
    this.slider.value = index;
    if (position_mm === this.shown?.position_mm) return;
    let slice = this.viewer.slices.kept(this.name, index);
    if (!slice) {
      // One request at a time, so that a quick scroll skips slices and never queues them.
      if (this.#fetching) return;
      this.#fetching = true;
      slice = await this.viewer.slices.get(this.name, index).catch(this.viewer.fail);
      this.#fetching = false;
      if (!slice) return;
    }
    this.#direction = Math.sign(index - this.shown?.index) || this.#direction;
    this.shown = { ...slice, index, position_mm };
    this.repaint();
    this.#follow();
  }

  async #readAhead(shown) {
    for (const steps of AHEAD) {
      const index = shown.index + steps * this.#direction;
      if (this.shown !== shown || this.#fetching) return;
      if (index >= 0 && index < this.axis.size) await this.viewer.slices.get(this.name, index);
    }
  }

  #paint() {
    const { camera, shown, viewer, view } = this;
    const [width, height] = [this.stage.clientWidth, this.stage.clientHeight];
    if (!shown || !width || !height) return;
    camera.resize(width, height);
    if (this.#picture?.width !== width || this.#picture.height !== height) {
      this.#picture = new ImageData(width, height);
      Object.assign(this.image, { width, height });
    }
    const pixels = new Uint32Array(this.#picture.data.buffer);
    const plane = viewer.layer?.plane(view, shown.position_mm);
    paintCt(pixels, camera, shown.ct, viewer.window);
    if (plane && viewer.wash.opacity) paintWash(pixels, camera, plane, viewer.wash);
    this.image.getContext("2d", { alpha: false }).putImageData(this.#picture, 0, 0);

    const context = prepared(this.lines, width, height);
    context.lineJoin = "bevel";
    drawContours(context, camera, shown.outlines, viewer.scene.structures, viewer.hidden);
    const levels = viewer.isodoses.filter((level) => level.shown);
    if (plane && viewer.layer.kind === "dose") drawIsodoses(context, camera, plane, levels, { dashed: false });
    const other = viewer.otherDose?.plane(view, shown.position_mm);
    if (other) drawIsodoses(context, camera, other, levels, { dashed: true });
    drawIsocentres(context, camera, viewer.scene.isocentres_mm, shown.position_mm);
    drawScale(context, camera);

    const position = `${"xyz"[view.normal]} ${shown.position_mm.toFixed(1)} mm`;
    const lacksCt = viewer.scene.ct && !shown.ct ? " · no CT here" : "";
    this.element.querySelector(".pane-position").textContent = position + lacksCt;
    this.slider.ariaValueText = position;
    this.element.dataset.slice = shown.index;
    this.#placeCrosshair();
    viewer.emit("painted");
    // A failure here is met again, and shown, if the slice is ever wanted.
    if (viewer.readsAhead) setTimeout(() => this.#readAhead(shown).catch(() => {}));
  }

  // Only when it was moved from elsewhere: a drag or a pan in this pane may take it off screen.
  #keepCrosshairInView() {
    const { camera, view, viewer } = this;
    const [before, now] = [this.#crosshair_mm, [viewer.point_mm[view.across], viewer.point_mm[view.down]]];
    this.#crosshair_mm = now;
    if (viewer.cursor?.pane === this || camera.width === 1) return;
    const [x, y] = [camera.x(now[0]), camera.y(now[1])];
    const isLost = [x < 0 || x > camera.width, y < 0 || y > camera.height].map((out, n) => out && now[n] !== before?.[n]);
    if (!isLost.includes(true)) return;
    camera.centre = camera.centre.map((mm, n) => (isLost[n] ? now[n] : mm));
    this.repaint();
  }

  #placeCrosshair() {
    const { point_mm } = this.viewer;
    const [x, y] = [this.camera.x(point_mm[this.view.across]), this.camera.y(point_mm[this.view.down])];
    this.element.querySelector(".pane-crosshair").style.translate = `${x}px ${y}px`;
  }

  // The point of the shown slice that a pointer is over.
  pointAt({ clientX, clientY }) {
    const { left, top } = this.stage.getBoundingClientRect();
    const point_mm = [];
    point_mm[this.view.across] = this.camera.acrossAt(clientX - left);
    point_mm[this.view.down] = this.camera.downAt(clientY - top);
    point_mm[this.view.normal] = this.shown.position_mm;
    return point_mm;
  }

  goTo(position_mm) {
    this.viewer.moveTo(this.viewer.point_mm.with(this.view.normal, position_mm));
  }

  scroll(steps) {
    this.goTo(this.axis.step(this.viewer.point_mm[this.view.normal], steps));
  }

  // About the crosshair, unless a place on screen is given.
  zoomBy(factor, x, y) {
    const { camera, view, viewer } = this;
    camera.zoomBy(factor, x ?? camera.x(viewer.point_mm[view.across]), y ?? camera.y(viewer.point_mm[view.down]));
    this.repaint();
  }

  fit() {
    this.camera.fit();
    this.repaint();
  }
}
