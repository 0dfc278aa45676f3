// Where a view's millimetres fall on screen. One scale serves both axes.

const MARGIN_PX = 26;
const SMALLEST_MM = 40;

export class Camera {
  zoom = 1;

  constructor(view, bounds_mm) {
    this.view = view;
    this.bounds = [bounds_mm[view.across], bounds_mm[view.down]];
    this.fit();
  }

  fit() {
    this.zoom = 1;
    this.centre = this.bounds.map(([low, high]) => (low + high) / 2);
    this.resize(this.width, this.height);
  }

  resize(width = 1, height = 1) {
    Object.assign(this, { width, height });
    const fits = [width, height].map((px, n) => {
      const [low, high] = this.bounds[n];
      return Math.max(px - 2 * MARGIN_PX, 1) / Math.max(high - low, SMALLEST_MM);
    });
    this.scale = this.zoom * Math.min(...fits);
  }

  x = (across_mm) => this.width / 2 + (across_mm - this.centre[0]) * this.scale;
  y = (down_mm) => this.height / 2 - this.view.up * (down_mm - this.centre[1]) * this.scale;
  acrossAt = (x) => this.centre[0] + (x - this.width / 2) / this.scale;
  downAt = (y) => this.centre[1] - (this.view.up * (y - this.height / 2)) / this.scale;

  pan(dx, dy) {
    this.centre = [this.acrossAt(this.width / 2 - dx), this.downAt(this.height / 2 - dy)];
  }

  // What is at (x, y) stays there.
  zoomBy(factor, x, y) {
    const [across, down] = [this.acrossAt(x), this.downAt(y)];
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.25), 40);
    this.resize(this.width, this.height);
    this.pan(x - this.x(across), y - this.y(down));
  }
}
