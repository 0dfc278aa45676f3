// Draws the charts of apps/reports/charts.py with Plotly, each as it scrolls into view.
"use strict";

(() => {
  const plotlyUrl = document.currentScript.dataset.plotly;
  const WEEK_MS = 7 * 24 * 3600 * 1000;
  let plotly;

  const loadPlotly = () =>
    (plotly ??= new Promise((onload, onerror) => {
      document.head.append(Object.assign(document.createElement("script"), { src: plotlyUrl, onload, onerror }));
    }));

  // Plotly reads labels as HTML, and hover text as a template. Users' text must stay text.
  const text = (label) => label.replace(/[&<>%$]/g, (character) => `&#${character.charCodeAt(0)};`);

  function traces(series, axis) {
    const shared = { type: "scatter", yaxis: axis, legendgroup: series.name, name: text(series.name) };
    const line = {
      ...shared,
      x: series.x,
      y: series.y,
      mode: { markers: "markers", "line+markers": "lines+markers" }[series.style] ?? "lines",
      line: { color: series.colour, width: 1.8, dash: series.style === "dashed" ? "6px,4px" : "solid" },
      marker: { color: series.colour, size: 7 },
    };
    if (!series.low) return [line];
    const known = [...series.x.keys()].filter((i) => series.low[i] !== null && series.high[i] !== null);
    const back = [...known].reverse();
    const band = {
      ...shared,
      x: [...known, ...back].map((i) => series.x[i]),
      y: [...known.map((i) => series.low[i]), ...back.map((i) => series.high[i])],
      mode: "none",
      fill: "toself",
      fillcolor: `${series.colour}30`,
      hoverinfo: "skip",
      showlegend: false,
    };
    return [band, line];
  }

  function layout(chart) {
    const axis = (label) => ({
      title: { text: text(label), standoff: 8, font: { size: 12 } },
      gridcolor: "#e9edf1",
      linecolor: "#aab5c0",
      showline: true,
      zeroline: false,
      automargin: true,
      hoverformat: ".4~r",
    });
    const split = chart.panels.length > 1;
    const many = chart.panels.flatMap((panel) => panel.series).length > 6;
    const result = {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#36414c" },
      title: { text: text(chart.title), x: 0, xref: "paper", y: 1, yanchor: "top", pad: { t: 8 }, font: { size: 14 } },
      margin: { l: 60, r: 16, t: chart.title ? 56 : 32, b: 44 },
      showlegend: true,
      legend: many ? { tracegroupgap: 0 } : { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      hovermode: many ? "closest" : "x unified",
      hoverlabel: { namelength: -1 },
      xaxis: { ...axis(chart.x_label), anchor: split ? "y2" : "y" },
      shapes: [],
    };
    if (chart.x_is_date) {
      // Left to itself, Plotly spreads a single day over a few milliseconds.
      const times = chart.panels.flatMap((panel) => panel.series.flatMap((one) => one.x.map(Date.parse)));
      const include = [Math.min(...times) - WEEK_MS, Math.max(...times) + WEEK_MS];
      Object.assign(result.xaxis, { type: "date", hoverformat: "%e %b %Y", autorangeoptions: { include } });
    }
    chart.panels.forEach((panel, place) => {
      const domain = split ? [[0.32, 1], [0, 0.26]][place] : [0, 1];
      result[place ? "yaxis2" : "yaxis"] = { ...axis(panel.y_label), domain, range: panel.y_range ?? undefined };
      for (const y of panel.limits) {
        const line = { color: "#4d5761", width: 1, dash: "dot" };
        result.shapes.push({ type: "line", xref: "paper", x0: 0, x1: 1, yref: place ? "y2" : "y", y0: y, y1: y, line });
      }
    });
    return result;
  }

  // Buttons are named one by one: Plotly's own set can include one that sends the chart away.
  const config = (buttons = ["toImage", "zoom2d", "pan2d", "resetScale2d"]) => ({ responsive: true, displaylogo: false, modeBarButtons: [buttons] });

  async function described(figure) {
    if (figure.dataset.chart) return JSON.parse(figure.dataset.chart);
    return (await fetch(figure.dataset.chartUrl)).json();
  }

  async function draw(figure) {
    try {
      const [chart] = await Promise.all([described(figure), loadPlotly()]);
      const data = chart.panels.flatMap((panel, place) => panel.series.flatMap((one) => traces(one, place ? "y2" : "y")));
      figure.setAttribute("aria-label", chart.title || `${chart.panels[0].y_label} against ${chart.x_label}`);
      await Plotly.newPlot(figure, data, layout(chart), config());
    } catch (error) {
      figure.textContent = "The chart could not be drawn. Reload the page to try again.";
      throw error;
    }
  }

  window.rtqaCharts = { loadPlotly, text, layout, config }; // for pages that draw charts of their own

  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (!isIntersecting) continue;
        observer.unobserve(target);
        draw(target);
      }
    },
    { rootMargin: "300px" },
  );

  const watch = () => {
    for (const figure of document.querySelectorAll(".chart:not([data-watched])")) {
      figure.dataset.watched = "";
      observer.observe(figure);
    }
  };
  watch();
  document.addEventListener("htmx:afterSettle", watch);
})();
