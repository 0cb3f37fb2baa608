// The page as a whole: first drawing, contents, resizing and printing.
const tables = [...document.querySelectorAll("figure.table")].map(setUpTable);
const charts = [...document.querySelectorAll("figure.chart")].map(setUpChart);
onChoice.push(...tables, ...charts);
tables.forEach((update) => update());

let printing = false;
// One at a time, so that the page answers the reader while it draws.
async function drawCharts() {
  for (const draw of charts) {
    if (printing) return;
    await draw();
    await new Promise((resolve) => setTimeout(resolve));
  }
}

const target = (hash) => document.getElementById(hash.slice(1));
drawCharts().then(() => {
  document.body.dataset.state = "drawn";
  // Charts above a linked section have pushed it down.
  if (location.hash && scrollY === startedAt) target(location.hash)?.scrollIntoView();
});
const startedAt = scrollY;

let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(drawCharts, 150);
});

const unfolded = [];
addEventListener("beforeprint", () => {
  printing = true;
  unfolded.push(...document.querySelectorAll("details:not([open], .inputs)"));
  unfolded.forEach((details) => { details.open = true; });
  charts.forEach((draw) => draw(PRINT_WIDTH));
});
addEventListener("afterprint", () => {
  printing = false;
  unfolded.splice(0).forEach((details) => { details.open = false; });
  drawCharts();
});

const links = [...document.querySelectorAll("nav a")];
function markPlace() {
  const passed = links.filter((link) => link.offsetParent && target(link.getAttribute("href")).getBoundingClientRect().top < 120);
  links.forEach((link) => link.setAttribute("aria-current", link === (passed.at(-1) ?? links[0])));
}
addEventListener("scroll", markPlace, { passive: true });
markPlace();

// In a notebook's frame, a link to "#ranking" would load the notebook.
if (location.protocol === "about:") {
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='#']");
    if (!link) return;
    event.preventDefault();
    scrollBy(0, target(link.getAttribute("href")).getBoundingClientRect().top - 48);
  });
}
