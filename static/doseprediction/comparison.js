// The table of objectives and goals, with a column for the chosen point and each candidate.

import { part } from "../viewer/dom.js";
import { ratioText } from "./explorer.js";
import { button, figure, node, short, verdictTag } from "./text.js";

const signOf = (comparison) => ({ "<=": "≤", ">=": "≥" })[comparison] ?? comparison;

function goalText({ structure, metric, unit, comparison, limit }) {
  if (!Number.isFinite(limit)) return `${structure} ${metric} (${unit})`;
  return `${structure} ${metric} ${signOf(comparison)} ${limit}${unit === "%" ? "" : " "}${unit}`;
}

// A goal with no limit of its own takes one from each prediction.
const signIn = ({ comparison, limit }, plan) => (comparison && !Number.isFinite(limit) && !plan.layer ? `${signOf(comparison)} ` : "");

export function comparison(root, explorer) {
  const { objectives, goals, priorities } = explorer.prediction;
  const table = part(root, "comparison");
  const lines = [
    ...objectives.map(({ label, unit }, n) => ({ group: "Objectives", name: `${label} (${unit})`, of: (plan) => ({ value: plan.objectives[n] }) })),
    ...goals.map((goal, n) => ({ group: goal.group ?? "Goals", name: goalText(goal), of: (plan) => ({ ...plan.goals[n], sign: signIn(goal, plan) }) })),
  ];
  const content = ({ value, verdict, sign = "" }) => (verdict ? verdictTag(verdict, figure(value)) : sign + figure(value));

  function heading(plan) {
    const { label, priorities } = plan;
    const radio = node("input", { type: "radio", name: "reference", checked: plan === explorer.reference, ariaLabel: `Compare with ${label}` });
    radio.addEventListener("change", () => explorer.compareWith(plan));
    const cell = node("th", { scope: "col" }, node("label", { title: radio.ariaLabel }, radio, short(label)));
    const action = (sign, title, act) => button(sign, () => act()?.catch(explorer.fail), { title, ariaLabel: title });
    if (!priorities) return cell;
    if (plan.unpin_url) cell.append(action("✎", `Rename ${label}`, () => rename(plan)));
    if (plan.unpin_url || plan.layer) cell.append(action("×", `Remove ${label}`, () => explorer.remove(plan)));
    cell.append(node("small", {}, button(ratioText(priorities), () => explorer.choose(priorities), { title: "Go to these priorities" })));
    return cell;
  }

  function rename({ label, priorities }) {
    const name = prompt("Name of this pin", label)?.trim();
    if (name) return explorer.pin(priorities, name);
  }

  let columns;
  let chosenCells;
  const chosenHeading = node("th", { scope: "col", className: "chosen" });

  function rebuild() {
    if (columns === explorer.candidates) return; // only the reference has changed: focus stays
    columns = explorer.candidates;
    chosenCells = new Map(lines.map((line) => [line, node("td", { className: "chosen" })]));
    const bodies = [...Map.groupBy(lines, ({ group }) => group)].map(([group, members]) =>
      node(
        "tbody",
        {},
        node("tr", { className: "group" }, node("th", { scope: "rowgroup", colSpan: 2 + columns.length }, group)),
        ...members.map((line) =>
          node("tr", {}, node("th", { scope: "row" }, line.name), chosenCells.get(line), ...columns.map((plan) => node("td", {}, content(line.of(plan))))),
        ),
      ),
    );
    table.replaceChildren(node("thead", {}, node("tr", {}, node("td"), chosenHeading, ...columns.map(heading))), ...bodies);
    update();
  }

  function update() {
    const { plan, basis } = explorer;
    chosenHeading.replaceChildren(basis, priorities.length ? node("small", {}, ratioText(plan.priorities)) : "");
    for (const [line, cell] of chosenCells) cell.replaceChildren(content(line.of(plan)));
  }

  explorer.on("candidates", rebuild);
  explorer.on("plan", update);
  rebuild();
}

// The patient's plan against the prediction, as the server judged it.
export function findings(root, { findings, review_notes: notes }) {
  const rows = findings.flatMap(({ verdict, structure, metric, planned_gy, predicted_gy, reason }) => {
    const cells = [figure(planned_gy), figure(predicted_gy), verdictTag(verdict)].map((content) => node("td", {}, content));
    const row = node("tr", {}, node("th", { scope: "row" }, `${structure} ${metric}`), ...cells);
    return reason && verdict !== "pass" ? [row, node("tr", {}, node("td", { colSpan: 4, className: "reason" }, reason))] : [row];
  });
  part(root, "findings").replaceChildren(...rows);
  part(root, "review-notes").replaceChildren(...notes.map((note) => node("p", {}, note)));
}
