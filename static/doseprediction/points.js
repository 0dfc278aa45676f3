// The surface's points as a table, for the keyboard and for browsers that cannot draw it.

import { part } from "../viewer/dom.js";
import { ratioText } from "./explorer.js";
import { button, figure, node } from "./text.js";

export function pointsTable(root, explorer) {
  const { anchors, objectives } = explorer.prediction;
  const headings = ["Priorities", ...objectives.map(({ label, unit }) => `${label} (${unit})`)];
  const ordered = anchors.toSorted((one, other) => one.objectives[0] - other.objectives[0]);
  const rows = ordered.map(({ priorities, objectives }) =>
    node(
      "tr",
      {},
      node("th", { scope: "row" }, button(ratioText(priorities), () => explorer.choose(priorities))),
      ...objectives.map((value) => node("td", {}, figure(value))),
    ),
  );
  const head = node("tr", {}, ...headings.map((heading) => node("th", { scope: "col" }, heading)));
  part(root, "points").replaceChildren(node("thead", {}, head), node("tbody", {}, ...rows));
  const mark = () => rows.forEach((row, n) => (row.ariaCurrent = ordered[n] === explorer.plan));
  explorer.on("plan", mark);
  mark();
}
