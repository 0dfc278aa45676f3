// A tick box for each structure. `hidden` is the set of places in `structures` that are unticked.

import { copyOf, part } from "./dom.js";

export function structureList(root, structures, hidden, { changed, locate }) {
  const all = part(root, "all-structures");
  const rows = structures.map((structure, place) => {
    const row = copyOf(root, "structure");
    row.style.setProperty("--colour", structure.colour);
    Object.assign(part(row, "name"), { textContent: structure.name, title: structure.name });
    row.querySelector("input").addEventListener("change", ({ target }) => tick([place], target.checked));
    const button = row.querySelector("button");
    button.ariaLabel = button.title = `Go to ${structure.name}`;
    button.hidden = !locate;
    button.addEventListener("click", () => {
      tick([place], true);
      locate(structure);
    });
    return row;
  });

  function tick(places, shown) {
    for (const place of places) hidden[shown ? "delete" : "add"](place);
    rows.forEach((row, place) => (row.querySelector("input").checked = !hidden.has(place)));
    all.checked = !hidden.size;
    all.indeterminate = hidden.size > 0 && hidden.size < rows.length;
    changed();
  }

  all.addEventListener("change", () => tick(structures.keys(), all.checked));
  part(root, "structures").replaceChildren(...rows);
  part(root, "structure-section").hidden = !rows.length;
  tick([], true);
}
