// The table of files: opening a file's curves, and answering for many files at once.
"use strict";

(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const shownFiles = () => all("tbody.file:not([hidden])");
  const curvesOf = (file) => (file.nextElementSibling?.matches(".curves") ? file.nextElementSibling : null);
  const isOpen = (file) => file.querySelector(".opener").ariaExpanded === "true";

  async function toggleCurves(opener) {
    const file = opener.closest("tbody");
    opener.ariaExpanded = String(!isOpen(file));
    if (!("loaded" in file.dataset)) {
      file.dataset.loaded = "";
      await htmx.ajax("GET", opener.dataset.scans, { target: file, swap: "afterend" }).catch(() => {});
      if (!curvesOf(file)) delete file.dataset.loaded;
    }
    // Hidden, not removed, so that what was entered there is still sent.
    if (curvesOf(file)) curvesOf(file).hidden = !isOpen(file);
  }

  function filterFiles(text) {
    const words = text.toLowerCase().split(/\s+/);
    for (const file of all("tbody.file")) {
      file.hidden = !words.every((word) => file.dataset.name.toLowerCase().includes(word));
      if (curvesOf(file)) curvesOf(file).hidden = file.hidden || !isOpen(file);
    }
    for (const input of all("[data-for-all]")) input.value = "";
    const count = document.getElementById("shown-count");
    if (count) count.value = `Set ${text ? "these" : "all"} ${shownFiles().length}:`;
  }

  function answerForShown({ value, dataset }) {
    for (const input of all(`tbody.file:not([hidden]) [name$="-${dataset.forAll}"]`)) {
      input.value = value || initial(input);
      input.classList.toggle("from-name", !value && "fromName" in input.dataset);
    }
  }

  const initial = (input) => input.defaultValue ?? input.querySelector("[selected]")?.value ?? "";
  const showRadius = (shift) => shift?.form.classList.toggle("shifted", shift.checked);

  for (const input of all(".files .from-name")) input.dataset.fromName = "";
  showRadius(document.getElementById("shift"));

  document.addEventListener("click", ({ target }) => target.matches(".opener") && toggleCurves(target));
  document.addEventListener("input", ({ target }) => {
    document.getElementById("refusal")?.replaceChildren();
    if (target.id === "file-filter") filterFiles(target.value);
    else if (target.id === "shift") showRadius(target);
    else if (target.dataset.forAll) answerForShown(target);
    else if (target.dataset.tickAll) for (const box of all(target.dataset.tickAll)) box.checked = target.checked;
    else target.classList.remove("from-name");
  });
  // Enter in the table must not confirm a set that is half reviewed.
  document.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches(".files input")) event.preventDefault();
  });
  for (const failure of ["htmx:responseError", "htmx:sendError"]) {
    document.addEventListener(failure, () => {
      const textContent = "The server did not take that. Try again, or reload the page.";
      const alert = Object.assign(document.createElement("div"), { className: "alert alert-danger", textContent });
      document.getElementById("refusal")?.replaceChildren(alert);
    });
  }
})();
