// What the page shows. Controls change it here, and hear of changes by event: "plan" (the chosen
// point), "candidates" (what it is compared with) and "status".

import { fetchOk, fetchResult } from "../viewer/fetching.js";
import { areSame, blendedPlan } from "./blending.js";

const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
const MOST_DRAWN = 3;

export const ratioText = (priorities) => priorities.map((each) => Number(each.toPrecision(each < 1 ? 2 : 3))).join("\u200a:\u200a");

// A predicted plan's dose, fetched once.
export async function fetchSteps(plan) {
  plan.steps ??= await (plan.fetching ??= fetchOk(plan.values_url)
    .then(async (response) => new Uint16Array(await response.arrayBuffer()))
    .finally(() => (plan.fetching = null)));
}

export class Explorer extends EventTarget {
  #compared = []; // the candidates again, with the one most recently compared with last
  failure = null;
  #wanted = null; // the interpolated plan whose exact one is awaited
  #asking = false;

  constructor(prediction, csrfToken) {
    super();
    Object.assign(this, { prediction, csrfToken, plan: prediction.anchors[0] });
    // Plans with a `label`: the pins, and one that was calculated and so has a `layer`.
    this.candidates = [prediction.case_plan ?? [], prediction.pins].flat();
    this.#compared = this.candidates.toReversed();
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
    return this.candidates.filter((plan) => !plan.layer);
  }

  // The candidate that the slices and the objectives are compared with.
  get reference() {
    return this.#compared.at(-1);
  }

  // Those whose DVHs are drawn: more could not be told apart.
  get drawn() {
    return this.candidates.filter((plan) => this.#compared.slice(-MOST_DRAWN).includes(plan));
  }

  // As ratios to the first, inside the model's range.
  #allowed(weights) {
    return this.prediction.priorities.map(({ range: [least, most] }, n) => {
      const ratio = Number((weights[n] / weights[0]).toPrecision(4));
      return Math.min(Math.max(ratio, least), most);
    });
  }

  #known(priorities) {
    const plans = [this.plan, ...this.prediction.anchors, ...this.pins];
    return plans.find((plan) => !plan.parts && areSame(plan.priorities, priorities));
  }

  show(plan) {
    Object.assign(this, { plan, failure: null });
    this.#emit("plan");
  }

  moveTo(weights) {
    const priorities = this.#allowed(weights);
    this.show(this.#known(priorities) ?? blendedPlan(this.prediction, priorities));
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
      else this.show(answer);
    }
    this.#asking = false;
  }

  async #exact(priorities) {
    const plan = await this.post(this.prediction.exact_url, priorities);
    await fetchSteps(plan);
    return plan;
  }

  #form(fields) {
    return { method: "POST", body: new URLSearchParams(fields), headers: { "X-CSRFToken": this.csrfToken } };
  }

  post(url, priorities, { onProgress = () => {}, ...fields } = {}) {
    const named = this.prediction.priorities.map(({ name }, n) => `${name}=${priorities[n]}`);
    return fetchResult(url, "plan", onProgress, this.#form({ priorities: named.join(), ...fields }));
  }

  fail = (failure) => {
    this.failure = failure;
    this.#emit("status");
  };

  pinAt(priorities) {
    return this.pins.find((pin) => areSame(pin.priorities, priorities));
  }

  // Pinning the same priorities again renames the pin.
  async pin(priorities, name = LETTERS.find((letter) => this.pins.every(({ label }) => label !== letter))) {
    const pin = await this.post(this.prediction.pin_url, priorities, { name });
    const old = this.pinAt(priorities);
    this.candidates = old ? this.candidates.with(this.candidates.indexOf(old), pin) : [...this.candidates, pin];
    this.compareWith(pin);
  }

  // The optimiser's result takes the place of the last one.
  addResult(plan) {
    this.candidates = [plan, ...this.candidates.filter((each) => !each.layer || each === this.prediction.case_plan)];
    this.compareWith(plan);
  }

  async remove(plan) {
    if (plan.unpin_url) await fetchOk(plan.unpin_url, this.#form({}));
    this.candidates = this.candidates.filter((each) => each !== plan);
    this.compareWith(this.reference);
  }

  compareWith(plan) {
    this.#compared = [...this.#compared.filter((each) => each !== plan), plan].filter((each) => this.candidates.includes(each));
    this.#emit("candidates");
  }
}
