// Starts the planner's page. apps/doseprediction serves what it reads.

import { notice, part } from "../viewer/dom.js";
import { fetchResult } from "../viewer/fetching.js";
import { viewerOf } from "../viewer/main.js";
import { comparison, findings } from "./comparison.js";
import { doses } from "./doses.js";
import { dvhs } from "./dvhs.js";
import { Explorer } from "./explorer.js";
import { optimiser } from "./optimiser.js";
import { pointsTable } from "./points.js";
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
    const next = isExact || !explorer.prediction.exact_url ? button("Close", () => explorer.fail(null)) : button("Try again", () => explorer.settle());
    if (failure) problem.replaceChildren(failure.message, ...jobLink(failure.jobUrl), " ", next);
    pin.title = !isExact ? "Only an exact prediction can be pinned." : explorer.pinAt(plan.priorities) ? "This point is pinned." : "";
    pin.ariaDisabled = Boolean(pin.title);
    for (const key of ["dose_url", "goals_url"]) {
      const link = part(root, key);
      link.ariaDisabled = !plan[key];
      link.title = plan[key] ? "" : "Only an exact prediction can be downloaded.";
      if (plan[key]) link.href = plan[key];
      else link.removeAttribute("href");
    }
  }

  pin.hidden = !explorer.prediction.pin_url;
  part(root, "dose_url").hidden = !explorer.prediction.anchors[0].dose_url;
  pin.addEventListener("click", () => pin.title || explorer.pin(explorer.plan.priorities).catch(explorer.fail));
  explorer.on("plan candidates status", update);
  update();
}

// The address holds the point, so that it survives a reload and can be sent to a colleague.
function remember(explorer) {
  const weights = location.hash.slice(1).split(",").map(Number);
  if (weights.length === explorer.plan.priorities.length && weights.every((each) => each > 0 && each < Infinity)) explorer.choose(weights);
  let timer;
  explorer.on("plan", () => {
    const hash = explorer.plan.priorities.map((each) => Number(each.toPrecision(4))).join();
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
    root.classList.toggle("with-findings", !hasPriorities && prediction.findings.length > 0);
    if (hasPriorities) remember(explorer);
    for (const control of [status, dvhs, comparison, optimiser]) control(root, explorer);
    findings(root, prediction);
    say();
    const coming = [viewerOf(root.querySelector("[data-dose-viewer]")).then((viewer) => viewer && doses(root, explorer, viewer))];
    if (hasPriorities) {
      sliders(root, explorer);
      pointsTable(root, explorer);
      coming.push(surface(root, explorer));
    }
    await Promise.all(coming).catch(explorer.fail);
    root.dataset.ready = "";
  } catch (error) {
    fail(error instanceof Error ? error : new Error("The charts could not be loaded. Reload the page to try again."));
  }
}

start(document.querySelector("[data-explorer]"));
