// Cumulative DVHs, drawn with Plotly.

const { loadPlotly, text, layout, config } = window.rtqaCharts;

// Planning systems choose colours for a black background.
export function onWhite(colour) {
  const rgb = colour.match(/\w\w/g).map((pair) => parseInt(pair, 16));
  const brightness = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
  return `rgb(${rgb.map((value) => Math.round(value * Math.min(1, 170 / brightness))).join()})`;
}

export const highestGy = (curves) => Math.max(...curves.map((curve) => curve.dose_gy.at(-1) ?? 0));

// Each of `curves` is a record of rtqa.analysis.dvh_records, with its `colour` and how it is drawn.
// The dose axis reaches `mostGy` at least, so that it can hold still while the curves move.
export async function drawDvhs(figure, curves, { prescriptionGy, relativeDose, absoluteVolume, mostGy = 0 }) {
  await loadPlotly();
  const perGy = relativeDose ? 100 / prescriptionGy : 1;
  const data = curves.map(({ name, colour, curve, volume_cc: volumeCc, visible, width, dash, uid }) => {
    const cc = curve.volume_pct.map((pct) => (pct * volumeCc) / 100);
    return {
      type: "scatter",
      mode: "lines",
      name: text(name),
      uid,
      visible,
      x: curve.dose_gy.map((gy) => gy * perGy),
      y: absoluteVolume ? cc : curve.volume_pct,
      customdata: curve.dose_gy.map((gy, i) => [gy, (100 * gy) / prescriptionGy, curve.volume_pct[i], cc[i]]),
      hovertemplate:
        `<b>%{fullData.name}</b><br>%{customdata[0]:.2f} Gy${prescriptionGy ? " (%{customdata[1]:.1f}%)" : ""}` +
        "<br>%{customdata[2]:.1f}% (%{customdata[3]:,.2f} cm³)<extra></extra>",
      line: { color: onWhite(colour), width, dash },
    };
  });
  const frame = layout({
    title: "",
    x_label: relativeDose ? "Dose (% of prescription)" : "Dose (Gy)",
    panels: [{ y_label: `Volume (${absoluteVolume ? "cm³" : "%"})`, series: [], limits: [], y_range: absoluteVolume ? null : [0, 102] }],
  });
  Object.assign(frame, { showlegend: false, hovermode: "closest", uirevision: `${relativeDose}${absoluteVolume}` });
  frame.xaxis.range = [0, 1.04 * perGy * Math.max(mostGy, prescriptionGy ?? 0, highestGy(curves.map(({ curve }) => curve)))];
  frame.yaxis.rangemode = "nonnegative";
  frame.margin.t = 24;
  if (prescriptionGy) {
    const x = prescriptionGy * perGy;
    frame.shapes.push({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color: "#4d5761", width: 1, dash: "dot" } });
  }
  await Plotly.react(figure, data, frame, config());
}
