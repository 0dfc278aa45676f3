// The chosen point's DVHs, over those of the candidates.

import { drawDvhs, highestGy, onWhite } from "../patients/dvh-chart.js";
import { oncePerFrame } from "../viewer/canvas.js";
import { part } from "../viewer/dom.js";
import { structureList } from "../viewer/structure-list.js";
import { lineKey, node } from "./text.js";

export function dvhs(root, explorer) {
  const { structures, anchors, prescription_gy: prescriptionGy } = explorer.prediction;
  const [card, chart] = [part(root, "dvhs"), part(root, "dvh-chart")];
  const mostGy = highestGy(anchors.flatMap((anchor) => anchor.curves));
  const hidden = new Set();

  const draw = oncePerFrame(async () => {
    const { plan, basis, candidates } = explorer;
    const lines = [...candidates.map((each) => ({ ...each, width: 1.4 })), { plan, label: basis, width: 2.2 }];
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
    part(card, "keys").replaceChildren(...[lines.at(-1), ...candidates].map(({ label, dash }) => node("span", {}, lineKey(root, dash), label)));
    await drawDvhs(chart, curves, { prescriptionGy, mostGy }).catch(() => explorer.fail(new Error("The DVHs could not be drawn. Reload the page.")));
    chart.dataset.shows = `${basis} ${plan.priorities}`;
  });

  const ticks = structures.map(({ name, colour }) => ({ name, colour: onWhite(colour) }));
  structureList(card, ticks, hidden, { changed: draw });
  explorer.on("plan candidates", draw);
  new ResizeObserver(() => chart.data && Plotly.Plots.resize(chart)).observe(chart);
}
