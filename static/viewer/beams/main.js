// Starts each beam's-eye view on the page.

import { notice } from "../dom.js";
import { fetchScene } from "../fetching.js";
import { player } from "./player.js";

async function start(root) {
  root.dataset.started = "";
  const { say, fail } = notice(root);
  try {
    const scene = await fetchScene(root.dataset.beamView, say);
    if (!scene.beams.length) {
      root.classList.add("viewer-empty");
      return say(scene.why_no_beams);
    }
    await player(root, scene, scene.beams, { say, fail });
    root.dataset.ready = "";
  } catch (error) {
    fail(error);
  }
}

const startAll = () => document.querySelectorAll("[data-beam-view]:not([data-started])").forEach(start);
startAll();
document.addEventListener("htmx:afterSettle", startAll);
