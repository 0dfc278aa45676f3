// Starts the planner's page. apps/doseprediction serves what it reads.

import { notice, part } from "../viewer/dom.js";
import { fetchResult } from "../viewer/fetching.js";
import { viewerOf } from "../viewer/main.js";
import { comparison, findings } from "./comparison.js";
import { doses } from "./doses.js";
import { dvhs } from "./dvhs.js";
import { Explorer } from "./explorer.js";
import { optimiser } from "./optimiser.js";
import { sliders } from "./sliders.js";
import { surface } from "./surface.js";
import { button, jobLink } from "./text.js";

// Whether the point is exact, and what can be done with it.
function status(root, explorer) {
  const [tag, problem, pin] = ["basis", "problem", "pin"].map((name) => part(root, name));

  function update() {
    const { plan, isExact, isWaiting, failure } = explorer;
    const words = isExact ? "Exact prediction" : isWaiting ? "Interpolated, predicting…" : "Interpolated";
    if (tag.textContent !== words) tag.textContent = words;
    root.dataset.basis = isExact ? "exact" : "interpolated";
    problem.hidden = !failure;
    const retry = isExact ? [] : [" ", button("Try again", () => explorer.settle())];
    if (failure) problem.replaceChildren(failure.message, ...jobLink(failure.jobUrl), ...retry);
    pin.title = explorer.whyNoPin();
    pin.ariaDisabled = Boolean(pin.title);
    for (const key of ["dose_url", "goals_url"]) {
      const link = part(root, key);
      link.ariaDisabled = !plan[key];
      link.title = plan[key] ? "" : "Only an exact prediction can be downloaded.";
      if (plan[key]) link.href = plan[key];
      else link.removeAttribute("href");
    }
  }

  pin.addEventListener("click", () => explorer.pin());
  explorer.on("plan candidates status", update);
  update();
}

// The address holds the point and the pins, so that they survive a reload and can be sent on.
async function remember(explorer) {
  const kept = new URLSearchParams(location.hash.slice(1));
  const read = (name) =>
    kept
      .getAll(name)
      .map((each) => each.split("_").map(Number))
      .filter((weights) => weights.length === explorer.prediction.priorities.length && weights.every((each) => each > 0 && each < Infinity));
  for (const weights of read("at").slice(0, 1)) explorer.choose(weights);
  for (const weights of read("pin").slice(0, 3)) await explorer.pinAt(weights).catch(explorer.fail);
  let timer;
  explorer.on("plan candidates", () => {
    const entries = [["at", explorer.plan], ...explorer.pins.map(({ plan }) => ["pin", plan])];
    const hash = new URLSearchParams(entries.map(([name, plan]) => [name, plan.priorities.map((each) => Number(each.toPrecision(4))).join("_")]));
    // Browsers refuse more than a few changes of address a second.
    clearTimeout(timer);
    timer = setTimeout(() => history.replaceState(null, "", `#${hash}`), 200);
  });
}

async function start(root) {
  const { say, fail } = notice(part(root, "cover"));
  try {
    const [prediction] = await Promise.all([fetchResult(root.dataset.explorer, "prediction", ({ step }) => say(step)), window.rtqaCharts.loadPlotly()]);
    const explorer = new Explorer(prediction, root.dataset.csrfToken);
    const hasPriorities = prediction.priorities.length > 1 && prediction.anchors.length > 1;
    root.classList.toggle("with-priorities", hasPriorities);
    root.classList.toggle("with-findings", Boolean(prediction.findings?.length));
    if (prediction.case_plan) explorer.compareCalculated(prediction.case_plan, "Plan");
    for (const control of [status, dvhs, comparison, optimiser]) control(root, explorer);
    findings(root, prediction);
    say();
    const coming = [viewerOf(root.querySelector("[data-dose-viewer]")).then((viewer) => viewer && doses(root, explorer, viewer))];
    if (hasPriorities) {
      sliders(root, explorer);
      coming.push(remember(explorer), surface(root, explorer));
    }
    await Promise.all(coming).catch(explorer.fail);
    root.dataset.ready = "";
  } catch (error) {
    fail(error instanceof Error ? error : new Error("The charts could not be loaded. Reload the page to try again."));
  }
}

start(document.querySelector("[data-explorer]"));
