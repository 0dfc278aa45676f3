// Figures, links and keys, as the page's tables and notices show them.

import { copyOf, element } from "../viewer/dom.js";

export const figure = (value) => (Number.isFinite(value) ? value.toFixed(1) : "–");
export const signed = (value) => `${value < 0 ? "−" : "+"}${figure(Math.abs(value))}`;

export function node(tag, properties, ...children) {
  const made = element(tag, properties);
  made.append(...children);
  return made;
}

export const button = (label, onclick, more) => node("button", { type: "button", className: "link", onclick, ...more }, label);
export const jobLink = (href) => (href ? [" ", node("a", { href }, "See the job")] : []);

export function verdictTag(verdict, label = verdict.replace("_", " ")) {
  return node("span", { className: `tag tag-${verdict}`, title: verdict.replace("_", " ") }, label);
}

// The line that a plan's DVHs are drawn with.
export function lineKey(root, dash = []) {
  const key = copyOf(root, "line-key");
  key.style.strokeDasharray = dash.join();
  return key;
}
