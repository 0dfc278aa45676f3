// The lines over a slice: contours, isodoses, isocentres and the scale.

import { traceIsoline } from "./isolines.js";

const NEAR_MM = 1.5; // a point is marked on slices this close to it
const SCALES_MM = [200, 100, 50, 20, 10, 5, 2, 1];

export function drawContours(context, camera, outlines, structures, hidden) {
  for (const { owner, points } of outlines) {
    if (hidden.has(owner)) continue;
    context.beginPath();
    let [lastX, lastY] = [Infinity, Infinity];
    for (let n = 0; n < points.length; n += 2) {
      const x = camera.x(points[n]), y = camera.y(points[n + 1]);
      if (Math.abs(x - lastX) + Math.abs(y - lastY) < 1) continue;
      context.lineTo(x, y);
      lastX = x;
      lastY = y;
    }
    context.closePath();
    context.strokeStyle = structures[owner].colour;
    context.lineWidth = structures[owner].is_target ? 2 : 1;
    context.stroke();
  }
}

export function drawIsodoses(context, camera, plane, levels, { dashed }) {
  const [xs, ys] = [plane.columns.mm.map(camera.x), plane.rows.mm.map(camera.y)];
  context.lineWidth = dashed ? 2.2 : 1;
  for (const { gy, colour } of levels) {
    context.beginPath();
    traceIsoline(dashed ? dots(context) : context, plane.values, xs, ys, gy);
    context.strokeStyle = colour;
    context.stroke();
  }
}

// A dash pattern would start again in every cell, so dots are placed on a fixed lattice instead.
function dots(context, pitch = 6) {
  let from;
  return {
    moveTo: (x, y) => (from = [x, y]),
    lineTo(...to) {
      const along = +(Math.abs(to[1] - from[1]) > Math.abs(to[0] - from[0]));
      const [low, high] = [Math.min(from[along], to[along]), Math.max(from[along], to[along])];
      for (let at = Math.ceil(low / pitch) * pitch; at < high; at += pitch) {
        const share = (at - from[along]) / (to[along] - from[along]);
        const [x, y] = from.map((start, n) => start + share * (to[n] - start));
        context.moveTo(x - 1.1, y);
        context.lineTo(x + 1.1, y);
      }
    },
  };
}

export function drawIsocentres(context, camera, isocentres_mm, position_mm) {
  const { across, down, normal } = camera.view;
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 1.5 });
  for (const point of isocentres_mm) {
    if (Math.abs(point[normal] - position_mm) > NEAR_MM) continue;
    context.beginPath();
    context.arc(camera.x(point[across]), camera.y(point[down]), 4, 0, 2 * Math.PI);
    context.stroke();
  }
}

export function drawScale(context, camera) {
  const mm = SCALES_MM.find((length) => length * camera.scale < camera.width / 5) ?? 1;
  const [left, bottom] = [10, camera.height - 9];
  Object.assign(context, { fillStyle: "#c7d4e0", font: "11px system-ui, sans-serif" });
  context.fillRect(left, bottom, mm * camera.scale, 2);
  context.fillText(`${mm} mm`, left, bottom - 4);
}
