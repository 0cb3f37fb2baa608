// The page as a whole: first drawing, contents, resizing and printing.
const tables = [...document.querySelectorAll("figure.table")].map(setUpTable);
const figures = [...document.querySelectorAll("figure.chart")];
const charts = figures.map(setUpChart);
onChoice.push(...tables, ...charts);
tables.forEach((update) => update());

let printing = false;
const distance = (figure) => (figure.closest("details:not([open])") ? 1e9 : Math.abs(figure.getBoundingClientRect().top));
// One at a time and the nearest first, so that the page answers the reader while it draws.
async function drawCharts() {
  const waiting = [...figures.keys()];
  while (waiting.length && !printing) {
    waiting.sort((a, b) => distance(figures[a]) - distance(figures[b]));
    await charts[waiting.shift()]();
    await new Promise((resolve) => setTimeout(resolve));
  }
}

const target = (hash) => document.getElementById(hash.slice(1));
drawCharts().then(() => { document.body.dataset.state = "drawn"; });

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
  const here = links.findLast((link) => target(link.getAttribute("href")).getBoundingClientRect().top < 120) ?? links[0];
  // A heading's section is marked with it.
  links.forEach((link) => link.setAttribute("aria-current", link.parentElement.contains(here)));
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
