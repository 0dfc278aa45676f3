// Small improvements to pages that also work without them.
"use strict";

(() => {
  const on = (type, selector, handle) =>
    document.addEventListener(type, (event) => {
      const element = event.target.closest?.(selector);
      if (element) handle(element, event);
    });

  // Forms: ask first where a form says so, and send once however often the button is pressed.

  const DOUBLE_CLICK_GUARD_MS = 8000; // a form that answers with a file leaves the page open

  on("submit", "form[method=post]", (form, event) => {
    if (event.defaultPrevented) return;
    const declined = () => form.dataset.confirm && !confirm(form.dataset.confirm);
    if (form.querySelector("[aria-busy=true]") || declined()) return event.preventDefault();
    event.submitter?.setAttribute("aria-busy", "true");
    setTimeout(() => event.submitter?.removeAttribute("aria-busy"), DOUBLE_CLICK_GUARD_MS);
  });
  addEventListener("pageshow", () => {
    for (const button of document.querySelectorAll("[aria-busy]")) button.removeAttribute("aria-busy");
  });

  // A download that takes time to make shows that it is being made.

  on("click", "a[data-slow-download]", async (link, event) => {
    event.preventDefault();
    if (link.hasAttribute("aria-busy")) return;
    link.setAttribute("aria-busy", "true");
    // The server keeps what it made, so the second request is answered at once.
    await fetch(link.href, { method: "HEAD" }).catch(() => {});
    link.removeAttribute("aria-busy");
    location.assign(link.href);
  });

  // The account menu

  const closeMenus = (except) => {
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(except);
  };
  document.addEventListener("click", (event) => closeMenus(event.target));
  document.addEventListener("keydown", (event) => event.key === "Escape" && closeMenus(null));

  // Report sections

  const reveal = (hash) => {
    const section = document.getElementById(hash.slice(1));
    if (section instanceof HTMLDetailsElement) section.open = true;
  };
  reveal(location.hash);
  on("click", "a[href^='#']", (link) => reveal(link.hash));
  on("click", "[data-toggle-all]", (button) => {
    const sections = [...document.querySelectorAll(button.dataset.toggleAll)];
    const open = sections.some((section) => !section.open);
    for (const section of sections) section.open = open;
  });

  // The drop zone. Dropped files add to those already chosen, and folders are opened.

  async function filesUnder(entry) {
    if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
    const reader = entry.createReader();
    const files = [];
    for (;;) {
      const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
      if (!batch.length) return files;
      for (const child of batch) if (!child.name.startsWith(".")) files.push(...(await filesUnder(child)));
    }
  }

  on("dragover", ".drop-zone", (zone, event) => {
    event.preventDefault();
    zone.classList.add("dragging");
  });
  on("dragleave", ".drop-zone", (zone) => zone.classList.remove("dragging"));
  on("drop", ".drop-zone", async (zone, event) => {
    event.preventDefault();
    zone.classList.remove("dragging");
    const dropped = [...event.dataTransfer.items]
      .filter((item) => item.kind === "file")
      .map((item) => {
        const entry = item.webkitGetAsEntry();
        return entry?.isDirectory ? filesUnder(entry) : [item.getAsFile()];
      });
    const input = zone.querySelector("input");
    const chosen = new DataTransfer();
    for (const file of [...input.files, ...(await Promise.all(dropped)).flat()]) chosen.items.add(file);
    input.files = chosen.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  });
  on("change", ".drop-zone", (zone) => {
    const names = [...zone.querySelector("input").files].map((file) => file.name);
    const listed = names.slice(0, 4).join(", ") + (names.length > 4 ? ", …" : "");
    const count = names.length === 1 ? "1 file" : `${names.length} files`;
    zone.querySelector("output").textContent = names.length ? `${count}: ${listed}` : "";
  });

  // A poll that meets the login page, because the session has ended, goes there.
  document.addEventListener("htmx:beforeSwap", (event) => {
    if (!event.detail.xhr.responseURL.includes("/accounts/login/")) return;
    event.preventDefault();
    location.reload();
  });
})();
