// The import form and the protocol editor.
"use strict";

(() => {
  const form = document.getElementById("import");
  if (!form) return;
  const input = form.querySelector("input[type=file]");
  const sending = form.querySelector(".sending");

  function choose(files) {
    const chosen = new DataTransfer();
    for (const file of files) chosen.items.add(file);
    input.files = chosen.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function refuse(text) {
    Object.assign(document.getElementById("refusal"), { textContent: text, hidden: !text });
  }

  form.querySelector("[data-clear-files]").addEventListener("click", () => choose([]));
  form.querySelector("[data-choose-folder]").addEventListener("click", () => {
    const picker = Object.assign(document.createElement("input"), { type: "file", webkitdirectory: true });
    const wanted = () => [...picker.files].filter((file) => !file.name.startsWith("."));
    picker.addEventListener("change", () => choose([...input.files, ...wanted()]));
    picker.click();
  });

  // The server would refuse these too, but only after a long wait.
  form.addEventListener("htmx:beforeRequest", (event) => {
    const { mostBytes, tooLarge, mostFiles, tooMany } = form.dataset;
    const bytes = [...input.files].reduce((sum, file) => sum + file.size, 0);
    const refusal = bytes > mostBytes ? tooLarge : input.files.length > mostFiles ? tooMany : "";
    refuse(refusal);
    if (refusal) event.preventDefault();
  });
  form.addEventListener("htmx:xhr:progress", ({ detail: { loaded, total } }) => {
    const bar = sending.querySelector("progress");
    const isSent = !(loaded < total);
    sending.hidden = false;
    if (isSent) bar.removeAttribute("value");
    else bar.value = loaded / total;
    const afterwards = form.elements.pseudonymise.checked ? "Pseudonymising…" : "Starting…";
    sending.lastElementChild.textContent = isSent ? afterwards : `Sending, ${Math.round((100 * loaded) / total)}%`;
  });
  form.addEventListener("htmx:afterRequest", ({ detail }) => {
    sending.hidden = true;
    if (detail.xhr.status !== 200) refuse("The files could not be sent, and nothing was stored. Reload the page and try again.");
  });
})();

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-remove-goal]")) {
    const row = target.closest("tr");
    for (const input of row.querySelectorAll("input")) input.value = "";
    row.hidden = true;
  } else if (target.matches("[data-add-goal]")) {
    const total = target.form.elements["form-TOTAL_FORMS"];
    const rows = document.querySelector("#goal-rows tbody");
    rows.insertAdjacentHTML("beforeend", document.getElementById("new-goal").innerHTML.replaceAll("__prefix__", total.value++));
    rows.lastElementChild.querySelector("input").focus();
  }
});
