// Positions along one patient axis (0 is x, 1 is y, 2 is z), and the three views.

const ROUNDING_MM = 1e-4;

// Radiological convention, whichever way the patient lay. `up` is 1 if the axis rises on screen.
export const VIEWS = {
  axial: { across: 0, down: 1, normal: 2, up: -1 },
  coronal: { across: 0, down: 2, normal: 1, up: 1 },
  sagittal: { across: 1, down: 2, normal: 0, up: 1 },
};

export class Axis {
  // Values reach `reach_mm` past the ends, and as far into each of `gaps` (steps, by index).
  constructor(centres_mm, { reach_mm = 0, gaps = [] } = {}) {
    this.mm = centres_mm;
    this.size = centres_mm.length;
    this.first = centres_mm[0];
    this.last = centres_mm.at(-1);
    this.reach = reach_mm + ROUNDING_MM;
    this.gaps = new Set(gaps);
  }

  // The fractional index of a position, or NaN where there are no values.
  index(position) {
    const { mm, reach } = this;
    if (position <= this.first) return position >= this.first - reach ? 0 : NaN;
    if (position >= this.last) return position <= this.last + reach ? this.size - 1 : NaN;
    let [low, high] = [0, this.size - 1];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if (mm[middle] <= position) low = middle;
      else high = middle;
    }
    if (!this.gaps.has(low)) return low + (position - mm[low]) / (mm[high] - mm[low]);
    if (position - mm[low] <= reach) return low;
    return mm[high] - position <= reach ? high : NaN;
  }

  clamp(position) {
    return Math.min(Math.max(position, this.first), this.last);
  }

  nearest(position) {
    return Math.round(this.index(this.clamp(position)));
  }

  // The centre that lies `steps` on from a position, which may itself be between two.
  step(position, steps) {
    const index = this.index(this.clamp(position));
    const from = steps > 0 ? Math.floor(index + 0.01) : Math.ceil(index - 0.01);
    return this.mm[Math.min(Math.max(from + steps, 0), this.size - 1)];
  }
}
