// The chosen point's DVHs, over those of the candidates.

import { drawDvhs, highestGy, onWhite } from "../patients/dvh-chart.js";
import { oncePerFrame } from "../viewer/canvas.js";
import { copyOf, part } from "../viewer/dom.js";
import { structureList } from "../viewer/structure-list.js";
import { node, short } from "./text.js";

const DASHES = [[7, 4], [2, 3], [10, 3, 2, 3]];

export function dvhs(root, explorer) {
  const { structures, anchors, prescription_gy: prescriptionGy } = explorer.prediction;
  const [card, chart] = [part(root, "dvhs"), part(root, "dvh-chart")];
  const mostGy = highestGy(anchors.flatMap((anchor) => anchor.curves));
  const hidden = new Set();

  function key(label, dash = []) {
    const line = copyOf(root, "line-key");
    line.style.strokeDasharray = dash.join();
    return node("span", {}, line, short(label));
  }

  const draw = oncePerFrame(async () => {
    const { plan, basis, drawn } = explorer;
    const lines = [{ plan, label: basis, width: 2.2 }, ...drawn.map((plan, n) => ({ plan, label: plan.label, width: 1.4, dash: DASHES[n] }))];
    const curves = lines.flatMap(({ plan, label, width, dash }) =>
      structures.map((structure, place) => ({
        ...structure,
        name: `${structure.name}, ${label}`,
        curve: plan.curves[place],
        visible: !hidden.has(place),
        width,
        dash: dash?.map((px) => `${px}px`).join() ?? "solid",
      })),
    );
    part(card, "keys").replaceChildren(...lines.map(({ label, dash }) => key(label, dash)));
    await drawDvhs(chart, curves, { prescriptionGy, mostGy }).catch(() => explorer.fail(new Error("The DVHs could not be drawn. Reload the page.")));
    chart.dataset.shows = `${basis} ${plan.priorities}`;
  });

  const ticks = structures.map(({ name, colour }) => ({ name, colour: onWhite(colour) }));
  structureList(card, ticks, hidden, { changed: draw });
  explorer.on("plan candidates", draw);
  new ResizeObserver(() => chart.data && Plotly.Plots.resize(chart)).observe(chart);
}
