// Files are sent as soon as they are chosen or dropped.
import { send } from "./live.js";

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

function upload(kind, files) {
  const body = new FormData();
  for (const file of files) body.append(kind, file, file.webkitRelativePath || file.name);
  send(() => body, "Taking the files in…");
}

for (const zone of document.querySelectorAll(".zone")) {
  zone.addEventListener("change", ({ target }) => {
    upload(zone.id, [...target.files]);
    target.value = "";
  });
  zone.addEventListener("dragover", () => zone.classList.add("over"));
  zone.addEventListener("dragleave", () => zone.classList.remove("over"));
  zone.addEventListener("drop", async (event) => {
    zone.classList.remove("over");
    const dropped = [...event.dataTransfer.items]
      .filter((item) => item.kind === "file")
      .map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
    const files = await Promise.all(dropped.map(([entry, file]) => (entry?.isDirectory ? filesIn(entry) : [file])));
    upload(zone.id, files.flat());
  });
}

// Otherwise the browser would leave the page to show a dropped file.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
