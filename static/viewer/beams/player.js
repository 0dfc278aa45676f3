// Chooses a beam, and plays or scrubs through its control points.

import { oncePerFrame } from "../canvas.js";
import { part } from "../dom.js";
import { fetchOk } from "../fetching.js";
import { structureList } from "../structure-list.js";
import { drawBeam } from "./drawing.js";
import { momentOf } from "./motion.js";
import { fetchShape, silhouette } from "./silhouette.js";

const angle = (degrees) => (degrees === null ? "–" : `${((((Math.round(10 * degrees) % 3600) + 3600) % 3600) / 10).toFixed(1)}°`);
const pair = (mm) => (mm ? `${mm[0].toFixed(1)} to ${mm[1].toFixed(1)} mm` : "none");

// Far enough to show all that ever opens, at any collimator angle.
function reachOf({ bounds_mm }) {
  const [x1, x2, y1, y2] = (bounds_mm ?? [200, 200, 200, 200]).map(Math.abs);
  return Math.max(1.12 * Math.hypot(Math.max(x1, x2), Math.max(y1, y2)), 30);
}

export async function player(root, scene, beams, { say, fail }) {
  const [choice, scrub, play, canvas] = ["beam", "scrub", "play", "picture"].map((name) => part(root, name));
  const hidden = new Set(scene.structures.flatMap((each, place) => (each.is_target ? [] : [place])));
  const shapes = new Map(); // by place: its slabs once fetched, and its latest outline
  let beam = null;
  let index = 0;
  let playedAt = null;

  function outline(place, { rotation }, reach_mm) {
    if (!shapes.has(place)) {
      shapes.set(place, {});
      fetchShape(`${scene.url}shapes/${place}/`).then((slabs) => redraw(shapes.set(place, { slabs })), fail);
    }
    const shape = shapes.get(place);
    if (!shape.slabs) return [];
    const seenAs = `${beam.frames.isocentre_mm} ${beam.frames.sad_mm} ${rotation} ${reach_mm}`;
    if (shape.seenAs !== seenAs) Object.assign(shape, { seenAs, path: silhouette(shape.slabs, beam.frames, rotation, reach_mm) });
    return { path: shape.path, colour: scene.structures[place].colour };
  }

  const redraw = oncePerFrame(() => {
    if (!beam || !canvas.clientWidth) return;
    const { motion } = beam;
    const moment = momentOf(beam, index);
    const shown = moment.rotation ? [...scene.structures.keys()].filter((place) => !hidden.has(place)) : [];
    drawBeam(canvas, moment, reachOf(motion), (reach_mm) => shown.flatMap((place) => outline(place, moment, reach_mm)));
    const known = moment.weight !== null && motion.mu !== null;
    const readings = {
      point: `${Number((index + 1).toFixed(1))} of ${beam.control_points}`,
      mu: known ? `${(moment.weight * motion.mu).toFixed(1)} of ${motion.mu.toFixed(1)}` : "not stated",
      gantry: angle(moment.gantry_deg),
      collimator: angle(moment.collimator_deg),
      couch: angle(moment.couch_deg),
      "jaws-x": pair(moment.jaws_x_mm),
      "jaws-y": pair(moment.jaws_y_mm),
    };
    for (const [name, text] of Object.entries(readings)) part(root, name).textContent = text;
    for (const name of ["gantry", "collimator", "couch"]) {
      // Seen from the foot of the couch, the gantry turns clockwise; from above, the others do not.
      part(root, `${name}-dial`).style.rotate = `${(name === "gantry" ? 1 : -1) * moment[`${name}_deg`]}deg`;
    }
    scrub.value = index;
  });

  function setPlaying(playing) {
    const wasPlaying = playedAt !== null;
    playedAt = playing ? performance.now() : null;
    play.textContent = playing ? "Pause" : "Play";
    if (playing && !wasPlaying) requestAnimationFrame(advance);
  }

  function advance() {
    if (playedAt === null) return;
    const [last, now] = [beam.control_points - 1, performance.now()];
    const seconds = Math.min(Math.max(last / 10, 4), 20);
    index = Math.min(index + (last * (now - playedAt)) / 1000 / seconds, last);
    setPlaying(index < last);
    redraw();
    requestAnimationFrame(advance);
  }

  async function choose() {
    const place = choice.selectedIndex;
    const chosen = beams[place];
    setPlaying(false);
    [beam, index] = [null, 0];
    play.disabled = scrub.disabled = true;
    part(root, "readings").hidden = true;
    part(root, "about").textContent = chosen.about;
    part(root, "remarks").textContent = "";
    if (!chosen.control_points) return say(chosen.remarks);
    say("Loading the beam");
    const record = await (await fetchOk(`${scene.url}beams/${place}/`)).json();
    if (place !== choice.selectedIndex) return;
    beam = { ...chosen, ...record };
    part(root, "layer-key").hidden = beam.motion.layers.length < 2;
    scrub.max = beam.control_points - 1;
    play.disabled = scrub.disabled = part(root, "readings").hidden = false;
    part(root, "remarks").textContent = chosen.remarks;
    say();
    redraw();
  }

  function goTo(point) {
    setPlaying(false);
    index = Math.min(Math.max(point, 0), beam.control_points - 1);
    redraw();
  }

  play.addEventListener("click", () => {
    if (index >= beam.control_points - 1) index = 0;
    setPlaying(playedAt === null);
  });
  scrub.addEventListener("input", () => goTo(scrub.valueAsNumber));
  scrub.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    goTo(step > 0 ? Math.floor(index) + 1 : Math.ceil(index) - 1);
  });
  choice.append(...beams.map((each) => new Option(each.label)));
  choice.selectedIndex = Math.max(beams.findIndex((each) => each.is_treatment && each.control_points), 0);
  choice.addEventListener("change", () => choose().catch(fail));
  new ResizeObserver(redraw).observe(canvas);
  structureList(root, scene.structures, hidden, { changed: redraw });
  await choose();
}
