// Waits for a run to end. Then it keeps the choices made in the report in this page's own address.
const running = document.querySelector("[data-state]");
const report = document.querySelector("iframe");

async function wait() {
  const state = await (await fetch(running.dataset.state)).text();
  if (state === "running") setTimeout(wait, 400);
  else location.reload();
}

if (running) wait();
if (report && location.hash) report.contentWindow.location.replace(report.src + location.hash);
addEventListener("message", ({ source, data }) => {
  if (source === report?.contentWindow && typeof data.fragment === "string") history.replaceState(null, "", `#${data.fragment}`);
});
