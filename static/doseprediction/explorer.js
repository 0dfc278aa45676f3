// What the page shows. Controls change it here, and hear of changes by event: "plan" (the chosen
// point), "candidates" (what it is compared with) and "status".

import { fetchOk, fetchResult } from "../viewer/fetching.js";
import { areSame, blendedPlan } from "./blending.js";

const PINS = ["A", "B", "C"];
const DASHES = { A: [7, 4], B: [2, 3], C: [10, 3, 2, 3], calculated: [4, 3] };

export const ratioText = (priorities) => priorities.map((each) => Number(each.toPrecision(3))).join(" : ");

// A predicted plan's dose, fetched once.
export async function fetchSteps(plan) {
  plan.steps ??= await (plan.fetching ??= fetchOk(plan.values_url)
    .then(async (response) => new Uint16Array(await response.arrayBuffer()))
    .finally(() => (plan.fetching = null)));
}

export class Explorer extends EventTarget {
  candidates = []; // each is { key, label, dash, plan }
  reference = null; // the candidate that the slices and objectives are compared with
  failure = null;
  #wanted = null; // the interpolated plan whose exact one is awaited
  #asking = false;

  constructor(prediction, csrfToken) {
    super();
    Object.assign(this, { prediction, csrfToken, plan: prediction.anchors[0] });
  }

  on(types, listener) {
    for (const type of types.split(" ")) this.addEventListener(type, listener);
  }

  #emit(type) {
    this.dispatchEvent(new Event(type));
  }

  get isExact() {
    return !this.plan.parts;
  }

  get isWaiting() {
    return this.#wanted === this.plan;
  }

  get basis() {
    return this.isExact ? "Predicted" : "Interpolated";
  }

  get pins() {
    return this.candidates.filter(({ key }) => PINS.includes(key));
  }

  // As ratios to the first, inside the model's range.
  #allowed(weights) {
    return this.prediction.priorities.map(({ range: [least, most] }, n) => {
      const ratio = Number((weights[n] / weights[0]).toPrecision(4));
      return Math.min(Math.max(ratio, least), most);
    });
  }

  #known(priorities) {
    const plans = [this.plan, ...this.prediction.anchors, ...this.pins.map(({ plan }) => plan)];
    return plans.find((plan) => !plan.parts && areSame(plan.priorities, priorities));
  }

  #show(plan) {
    Object.assign(this, { plan, failure: null });
    this.#emit("plan");
  }

  moveTo(weights) {
    const priorities = this.#allowed(weights);
    this.#show(this.#known(priorities) ?? blendedPlan(this.prediction, priorities));
  }

  choose(weights) {
    this.moveTo(weights);
    this.settle();
  }

  // Asks for the exact plan. One request is made at a time, and only for the newest point.
  async settle() {
    if (this.isExact || !this.prediction.exact_url) return;
    this.#wanted = this.plan;
    this.fail(null);
    if (this.#asking) return;
    this.#asking = true;
    while (this.isWaiting) {
      const asked = this.plan;
      const answer = await this.#exact(asked.priorities).catch((error) => error);
      if (this.plan !== asked) continue;
      this.#wanted = null;
      if (answer instanceof Error) this.fail(answer);
      else this.#show(answer);
    }
    this.#asking = false;
  }

  async #exact(priorities) {
    const plan = await this.post(this.prediction.exact_url, priorities);
    await fetchSteps(plan);
    return plan;
  }

  post(url, priorities, onProgress = () => {}) {
    const named = this.prediction.priorities.map(({ name }, n) => `${name}=${priorities[n]}`);
    const body = new URLSearchParams({ priorities: named.join() });
    return fetchResult(url, "plan", onProgress, { method: "POST", body, headers: { "X-CSRFToken": this.csrfToken } });
  }

  fail = (failure) => {
    this.failure = failure;
    this.#emit("status");
  };

  whyNoPin(plan = this.plan) {
    if (plan.parts) return "Only an exact prediction can be pinned.";
    if (this.pins.some((pin) => areSame(pin.plan.priorities, plan.priorities))) return "This point is pinned.";
    return this.pins.length < PINS.length ? "" : `At most ${PINS.length} points can be pinned. Remove one first.`;
  }

  pin(plan = this.plan) {
    if (this.whyNoPin(plan)) return;
    const key = PINS.find((each) => this.pins.every((pin) => pin.key !== each));
    this.#add({ key, label: key, dash: DASHES[key], plan });
  }

  async pinAt(weights) {
    const priorities = this.#allowed(weights);
    const plan = this.#known(priorities) ?? (this.prediction.exact_url && (await this.#exact(priorities)));
    if (plan) this.pin(plan);
  }

  // The optimiser's result, or the patient's own plan: one at a time.
  compareCalculated(plan, label) {
    this.#add({ key: "calculated", label, dash: DASHES.calculated, plan });
  }

  #add(candidate) {
    this.candidates = [...this.candidates.filter(({ key }) => key !== candidate.key), candidate];
    this.candidates.sort((one, other) => (one.key < other.key ? -1 : 1));
    this.compareWith(candidate);
  }

  remove(candidate) {
    this.candidates = this.candidates.filter((each) => each !== candidate);
    this.compareWith(this.reference === candidate ? (this.candidates.at(-1) ?? null) : this.reference);
  }

  compareWith(candidate) {
    this.reference = candidate;
    this.#emit("candidates");
  }
}
