// Every answer is kept as it is given, and one that changes the reading shows its effect at once.
import { fields, send } from "./live.js";

const form = document.querySelector("form");
const kept = () => fields({ name: "action", value: "keep" });
let saving = false;

form.addEventListener("input", ({ target }) => {
  if (!["text", "textarea"].includes(target.type) || saving) return;
  saving = true;
  send(() => {
    saving = false;
    return kept();
  });
});
form.addEventListener("change", ({ target }) => {
  if ("quiet" in target.dataset) send(kept);
  else send(fields, "Reading…");
});

// What still waits its turn would be lost with the page.
addEventListener("pagehide", () => form.ariaBusy === "true" && navigator.sendBeacon(form.getAttribute("action"), kept()));
