"use strict";

// A dropped folder's files keep their paths, since those name the teams.
async function filesIn(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = entry.createReader(), files = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return files;
    for (const child of batch) files.push(...await filesIn(child));
  }
}

function showChosen(zone) {
  const names = [...zone.querySelectorAll("input")]
    .flatMap((input) => [...input.files])
    .map((file) => file.webkitRelativePath || file.name);
  const more = names.length > 4 ? ` and ${names.length - 4} more` : "";
  zone.querySelector(".chosen").textContent = names.slice(0, 4).join(", ") + more;
}

for (const zone of document.querySelectorAll(".zone")) {
  const input = zone.querySelector("input");
  zone.addEventListener("change", () => showChosen(zone));
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", async (event) => {
    zone.classList.remove("over");
    const dropped = [...event.dataTransfer.items]
      .filter((item) => item.kind === "file")
      .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    const files = await Promise.all(dropped.map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : [file])));
    const all = new DataTransfer();
    for (const file of [...input.files, ...files.flat()]) all.items.add(file);
    input.files = all.files;
    showChosen(zone);
  });
}

// Otherwise the browser would leave the page to show a dropped file.
for (const name of ["dragover", "drop"]) window.addEventListener(name, (event) => event.preventDefault());

for (const status of document.querySelectorAll(".busy")) {
  status.closest("form").addEventListener("submit", () => { status.textContent = status.dataset.text; });
  window.addEventListener("pageshow", () => { status.textContent = ""; });
}
window.addEventListener("pageshow", () => document.querySelectorAll(".zone").forEach(showChosen));
