// Figures, names and links, as the page's tables and notices show them.

import { element } from "../viewer/dom.js";

const VERDICTS = { pass: "Pass", warn: "Warning", fail: "Fail", not_checked: "Not checked" };

export const figure = (value) => (Number.isFinite(value) ? value.toFixed(1) : "–");
export const signed = (value) => `${value < 0 ? "−" : "+"}${figure(Math.abs(value))}`;

export const short = (label) => ([...label].length > 12 ? `${[...label].slice(0, 11).join("")}…` : label);

export function node(tag, properties, ...children) {
  const made = element(tag, properties);
  made.append(...children);
  return made;
}

export const button = (label, onclick, more) => node("button", { type: "button", className: "link", onclick, ...more }, label);
export const jobLink = (href) => (href ? [" ", node("a", { href }, "See the job")] : []);

export function verdictTag(verdict, label = VERDICTS[verdict]) {
  return node("span", { className: `tag tag-${verdict}`, title: VERDICTS[verdict] }, label);
}
