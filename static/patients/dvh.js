// A case's DVHs. The statistics table is the chart's legend.

import { drawDvhs, onWhite } from "./dvh-chart.js";

const { prescription_gy: prescriptionGy, structures } = JSON.parse(document.getElementById("dvh-curves").textContent);
const [card, figure, table, all] = ["dvhs", "dvh-chart", "statistics", "all-curves"].map((id) => document.getElementById(id));
const rows = [...table.tBodies[0].rows];
const boxes = rows.map((row) => row.querySelector("input"));
const chosen = (name) => card.querySelector(`[name=${name}]:checked`).value;
let pointedAt = -1;

function draw() {
  const curves = structures.map((structure, place) => ({
    ...structure,
    visible: boxes[place].checked,
    width: place === pointedAt ? 4 : 1.8,
  }));
  drawDvhs(figure, curves, {
    prescriptionGy,
    relativeDose: chosen("dose-axis") === "pct",
    absoluteVolume: chosen("volume-axis") === "cc",
  });
}

card.addEventListener("change", ({ target }) => {
  if (target === all) for (const box of boxes) box.checked = all.checked;
  all.checked = boxes.every((box) => box.checked);
  all.indeterminate = !all.checked && boxes.some((box) => box.checked);
  if (target.matches("[type=radio], [type=checkbox]")) draw();
});

rows.forEach((row, place) => {
  row.querySelector(".swatch").style.background = onWhite(structures[place].colour);
  for (const [type, at] of [["mouseenter", place], ["mouseleave", -1]]) {
    row.cells[0].addEventListener(type, () => {
      pointedAt = at;
      draw();
    });
  }
});

// The server reads each figure that is asked for from the whole curve, and it becomes a column.
document.getElementById("answer").addEventListener("htmx:afterSwap", ({ target }) => {
  const answer = target.querySelector("template");
  if (!answer) return;
  const { metric } = answer.dataset;
  for (const cell of table.querySelectorAll(".asked")) if (cell.dataset.metric === metric) cell.remove();
  for (const cell of answer.content.querySelectorAll(".asked")) {
    const row = rows.find((each) => each.dataset.number === cell.dataset.number) ?? table.tHead.rows[0];
    cell.dataset.metric = metric;
    row.cells[0].after(cell);
  }
  document.getElementById("ask").reset();
});

const observer = new IntersectionObserver(
  (entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    draw();
  },
  { rootMargin: "300px" },
);
observer.observe(figure);
