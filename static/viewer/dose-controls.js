// The choice of layer, its wash and the isodose legend.

import { KINDS, gradient } from "./colours.js";
import { copyOf, element, part, press } from "./dom.js";

const MOST_BUTTONS = 4;

export function doseControls(root, viewer) {
  const [low, high, opacity] = ["low", "high", "opacity"].map((name) => part(root, name));

  function chooser() {
    const show = (layer) => viewer.show(layer).catch(viewer.fail);
    if (viewer.together && viewer.layers.length <= MOST_BUTTONS) {
      const buttons = viewer.layers.map((layer) => {
        const button = element("button", { type: "button", textContent: layer.label });
        button.addEventListener("click", () => show(layer));
        return button;
      });
      press(buttons, buttons[viewer.layers.indexOf(viewer.layer)]);
      return buttons;
    }
    if (viewer.layers.length === 1) return [];
    const select = element("select", { ariaLabel: "Dose shown" });
    select.append(...viewer.layers.map((layer) => new Option(layer.label, "", false, layer === viewer.layer)));
    select.addEventListener("change", () => show(viewer.layers[select.selectedIndex]));
    return [select];
  }

  function isodoseRow(level) {
    const row = copyOf(root, "isodose");
    const [shown, pct, gy] = row.querySelectorAll("input");
    const fill = () => {
      pct.value = Number(level.pct.toFixed(1));
      gy.value = Number(level.gy.toFixed(2));
    };
    const setTo = (dose_gy) => {
      if (dose_gy > 0) Object.assign(level, { gy: dose_gy, pct: (100 * dose_gy) / viewer.reference.gy });
      fill();
      viewer.emit("look");
    };
    row.style.setProperty("--colour", level.colour);
    shown.checked = level.shown;
    shown.addEventListener("change", () => {
      level.shown = shown.checked;
      viewer.emit("look");
    });
    pct.addEventListener("change", () => setTo((pct.valueAsNumber * viewer.reference.gy) / 100));
    gy.addEventListener("change", () => setTo(gy.valueAsNumber));
    fill();
    return row;
  }

  function fillWash() {
    low.value = viewer.wash.low;
    high.value = viewer.wash.high;
    opacity.value = viewer.wash.opacity;
  }

  viewer.on("layers", () => {
    const { layer, reference, otherDose } = viewer;
    const choices = part(root, "layers");
    const hadFocus = choices.contains(document.activeElement);
    choices.replaceChildren(...chooser());
    if (hadFocus) choices.querySelector("select, [aria-pressed=true]").focus();
    part(root, "dose").hidden = false;
    part(root, "layer-name").textContent = layer.label;
    part(root, "layer-detail").textContent = layer.detail ?? "";
    part(root, "colour-bar").style.backgroundImage = gradient(layer.kind);
    part(root, "unit").textContent = KINDS[layer.kind].unit || "fails above 1";
    // The colours of gamma change at 1, and those of a difference at 0.
    low.disabled = layer.kind !== "dose";
    high.disabled = layer.kind === "gamma";
    fillWash();
    part(root, "isodose-section").hidden = layer.kind !== "dose";
    part(root, "isodoses").replaceChildren(...viewer.isodoses.map(isodoseRow));
    const dotted = otherDose ? ` Dots: ${otherDose.label}.` : "";
    const why = (layer.prescription_gy ?? viewer.scene.prescription_gy) ? "" : ": the case has no prescription";
    part(root, "reference").textContent = `100% is the ${reference.name}, ${Number(reference.gy.toFixed(2))} Gy${why}.${dotted}`;
  });

  for (const input of [low, high]) {
    input.addEventListener("change", () => {
      if (!viewer.layer) return;
      const range = { low: low.disabled ? -high.valueAsNumber : low.valueAsNumber, high: high.valueAsNumber };
      if (range.low < range.high) Object.assign(viewer.wash, range);
      fillWash();
      viewer.emit("look");
    });
  }
  opacity.addEventListener("input", () => {
    if (viewer.layer) viewer.wash.opacity = opacity.valueAsNumber;
    viewer.emit("look");
  });
}
