// A slider for each priority, on a logarithmic scale, with its objective beside it.

import { copyOf, part } from "../viewer/dom.js";
import { areSame } from "./blending.js";
import { ratioText } from "./explorer.js";
import { figure, short, signed } from "./text.js";

const STEPS_PER_TRIPLING = 20;
const stepOf = (weight) => Math.round((STEPS_PER_TRIPLING * Math.log(weight)) / Math.log(3));
const weightOf = (step) => 3 ** (step / STEPS_PER_TRIPLING);

export function sliders(root, explorer) {
  const { priorities, objectives } = explorer.prediction;
  const ranges = priorities.map(({ range }) => range);
  let weights = [...explorer.plan.priorities];

  // Ranges are of ratios to the first priority, so raising the first is lowering all the others.
  function reach(place, [first, ...others]) {
    if (place) return ranges[place].map((ratio) => ratio * first);
    const bounds = (end) => others.map((weight, n) => weight / ranges[n + 1][end]);
    return [Math.max(...bounds(1)), Math.min(...bounds(0))];
  }

  const rows = priorities.map(({ label }, place) => {
    const row = copyOf(root, "priority");
    const input = row.querySelector("input");
    const track = place ? ranges[place] : [1 / Math.max(...ranges.flat()), 1 / Math.min(...ranges.flat())];
    [input.min, input.max] = [Math.min(track[0], 1), Math.max(track[1], 1)].map(stepOf);
    input.ariaLabel = `${label} priority`;
    part(row, "label").textContent = label;
    part(row, "objective-name").textContent = objectives[place].label;
    input.addEventListener("input", () => {
      const [least, most] = reach(place, weights);
      const wanted = weightOf(input.valueAsNumber);
      weights[place] = Math.min(Math.max(wanted, least), most);
      explorer.moveTo(weights);
      part(root, "at-edge").hidden = stepOf(wanted) === stepOf(weights[place]);
    });
    // A drag that ends where it began fires no change.
    for (const type of ["change", "pointerup", "pointercancel"]) input.addEventListener(type, () => explorer.settle());
    return row;
  });

  function update() {
    const { plan, reference } = explorer;
    if (!areSame(weights, plan.priorities)) {
      weights = [...plan.priorities];
      part(root, "at-edge").hidden = true;
    }
    part(root, "ratios").textContent = ratioText(plan.priorities);
    part(root, "against").textContent = reference ? `vs ${short(reference.label)}` : "";
    rows.forEach((row, place) => {
      const input = row.querySelector("input");
      const [value, { unit }] = [plan.objectives[place], objectives[place]];
      const along = (weight) => `${(100 * (stepOf(weight) - input.min)) / (input.max - input.min)}%`;
      const [least, most] = reach(place, weights).map(along);
      input.value = stepOf(weights[place]);
      input.style.cssText = `--least: ${least}; --most: ${most}`;
      part(row, "weight").textContent = `×${ratioText([weights[place]])}`;
      part(row, "objective").textContent = `${figure(value)}${unit}`;
      input.ariaValueText = `${ratioText([weights[place]])}, giving ${objectives[place].label} ${figure(value)}${unit}`;
      const change = Number((value - (reference?.objectives[place] ?? NaN)).toFixed(1));
      const note = part(row, "change");
      note.textContent = Number.isFinite(change) ? signed(change) : "";
      note.dataset.sign = Math.sign(change);
    });
  }

  part(root, "sliders").replaceChildren(...rows);
  part(root, "reset").addEventListener("click", () => {
    weights = [...explorer.prediction.anchors[0].priorities];
    explorer.choose(weights);
  });
  explorer.on("plan candidates", update);
  update();
}
