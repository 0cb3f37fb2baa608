// Waits for a run to end. Then it keeps the choices made in the report in this page's own address.
const running = document.querySelector("[data-state]");
let report = document.querySelector("iframe");
const ownTab = document.querySelector("a[target=_blank]");

async function wait() {
  const state = await (await fetch(running.dataset.state)).text();
  if (state === "running") setTimeout(wait, 400);
  else location.reload();
}

if (running) wait();
if (report && location.hash) {
  // A new frame, as one that is still loading may ignore a change of address, and that would be a step for Back.
  const fresh = Object.assign(report.cloneNode(), { src: report.src + location.hash });
  report.replaceWith(fresh);
  report = fresh;
  ownTab.hash = location.hash;
}
addEventListener("message", ({ source, data }) => {
  if (source !== report?.contentWindow || typeof data.fragment !== "string") return;
  history.replaceState(null, "", `#${data.fragment}`);
  ownTab.hash = location.hash;
});
