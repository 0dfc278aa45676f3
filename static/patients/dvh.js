// A case's DVHs. The statistics table is the chart's legend.
"use strict";

(() => {
  const { loadPlotly, text, layout } = window.rtqaCharts;
  const { prescription_gy: prescriptionGy, structures } = JSON.parse(document.getElementById("dvh-curves").textContent);
  const [card, figure, table, all] = ["dvhs", "dvh-chart", "statistics", "all-curves"].map((id) => document.getElementById(id));
  const rows = [...table.tBodies[0].rows];
  const boxes = rows.map((row) => row.querySelector("input"));
  const chosen = (name) => card.querySelector(`[name=${name}]:checked`).value;
  let pointedAt = -1;

  // Planning systems choose colours for a black background.
  function onWhite(colour) {
    const rgb = colour.match(/\w\w/g).map((pair) => parseInt(pair, 16));
    const brightness = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
    return `rgb(${rgb.map((value) => Math.round(value * Math.min(1, 170 / brightness))).join()})`;
  }

  async function draw() {
    await loadPlotly();
    const [relativeDose, absoluteVolume] = [chosen("dose-axis") === "pct", chosen("volume-axis") === "cc"];
    const perGy = relativeDose ? 100 / prescriptionGy : 1;
    const data = structures.map(({ name, colour, curve, volume_cc: volumeCc }, place) => {
      const cc = curve.volume_pct.map((pct) => (pct * volumeCc) / 100);
      return {
        type: "scatter",
        mode: "lines",
        name: text(name),
        visible: boxes[place].checked,
        x: curve.dose_gy.map((gy) => gy * perGy),
        y: absoluteVolume ? cc : curve.volume_pct,
        customdata: curve.dose_gy.map((gy, i) => [gy, (100 * gy) / prescriptionGy, curve.volume_pct[i], cc[i]]),
        hovertemplate:
          `<b>%{fullData.name}</b><br>%{customdata[0]:.2f} Gy${prescriptionGy ? " (%{customdata[1]:.1f}%)" : ""}` +
          "<br>%{customdata[2]:.1f}% (%{customdata[3]:,.2f} cm³)<extra></extra>",
        line: { color: onWhite(colour), width: place === pointedAt ? 4 : 1.8 },
      };
    });
    const frame = layout({
      title: "",
      x_label: relativeDose ? "Dose (% of prescription)" : "Dose (Gy)",
      panels: [{ y_label: `Volume (${absoluteVolume ? "cm³" : "%"})`, series: [], limits: [], y_range: absoluteVolume ? null : [0, 102] }],
    });
    Object.assign(frame, { showlegend: false, hovermode: "closest", uirevision: `${relativeDose}${absoluteVolume}` });
    const mostGy = Math.max(prescriptionGy ?? 0, ...structures.map(({ curve }) => curve.dose_gy.at(-1) ?? 0));
    frame.xaxis.range = [0, 1.04 * mostGy * perGy];
    frame.yaxis.rangemode = "nonnegative";
    frame.margin.t = 24;
    if (prescriptionGy) {
      const x = prescriptionGy * perGy;
      frame.shapes.push({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color: "#4d5761", width: 1, dash: "dot" } });
    }
    await Plotly.react(figure, data, frame, { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]] });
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
})();
