// The optimiser's button, and a line for each of its runs.

import { part } from "../viewer/dom.js";
import { fetchResult } from "../viewer/fetching.js";
import { areSame } from "./blending.js";
import { ratioText } from "./explorer.js";
import { button, figure, jobLink, node } from "./text.js";

export function optimiser(root, explorer) {
  const { optimise_url: url, why_no_optimiser: whyNot, optimisations } = explorer.prediction;
  const [start, list] = [part(root, "optimise"), part(root, "runs")];
  const running = new Set();
  const isChosen = (priorities) => areSame(priorities, explorer.plan.priorities);
  const update = () => (start.ariaDisabled = [...running].some(isChosen));

  async function follow(priorities, fetchPlan) {
    const line = node("li");
    const say = (...content) => line.replaceChildren(...content);
    const [name, bar, words] = [ratioText(priorities), node("progress", { max: 100, ariaLabel: "Optimiser" }), node("span")];
    const compare = (plan) => {
      explorer.show(plan.predicted);
      explorer.addResult(plan);
    };
    list.prepend(line);
    say(node("b", {}, `Optimising ${name}`), bar, words);
    running.add(priorities);
    update();
    try {
      const plan = await fetchPlan(({ step, progress_pct, job_url }) => {
        if (progress_pct) bar.value = progress_pct;
        // Left alone while it is the same, so that its link can be clicked.
        if (words.title !== step) Object.assign(words, { title: step }).replaceChildren(job_url ? node("a", { href: job_url }, step) : step);
      });
      const [ofError, ...cautions] = plan.notes;
      const error = node("span", { title: ofError }, `RMSE ${figure(plan.rmse_pct)}% of prescription`);
      say(node("b", {}, `Optimised ${name}`), error, button("Compare", () => compare(plan)), node("a", { href: plan.page_url }, "Open plan"));
      line.append(...cautions.map((caution) => node("span", { className: "caution" }, caution)));
      // A planner who has moved on is left where they are.
      if (isChosen(priorities)) compare(plan);
    } catch (error) {
      say(node("span", { className: "text-danger", role: "alert" }, `The optimiser did not finish ${name}. ${error.message}`, ...jobLink(error.jobUrl)));
    }
    running.delete(priorities);
    update();
  }

  start.hidden = !url && !whyNot;
  start.addEventListener("click", () => {
    const { priorities } = explorer.plan;
    if (!url) return list.replaceChildren(node("li", { role: "alert" }, whyNot));
    if (start.ariaDisabled !== "true") follow(priorities, (onProgress) => explorer.post(url, priorities, { onProgress }));
  });
  explorer.on("plan", update);
  for (const run of optimisations) follow(run.priorities, (onProgress) => fetchResult(run.url, "plan", onProgress));
}
