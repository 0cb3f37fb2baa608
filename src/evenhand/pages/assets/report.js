// The first drawing of the charts, and another whenever the window changes its size.
const figures = [...document.querySelectorAll("figure.chart")];
const charts = figures.map(setUpChart);
onChange.push(...charts);

const distance = (figure) => (figure.closest("details:not([open])") ? 1e9 : Math.abs(figure.getBoundingClientRect().top));
// One at a time and the nearest first, so that the page answers the reader while it draws.
async function drawCharts() {
  const waiting = [...figures.keys()];
  while (waiting.length) {
    waiting.sort((a, b) => distance(figures[a]) - distance(figures[b]));
    await charts[waiting.shift()]();
    await new Promise((resolve) => setTimeout(resolve));
  }
}

// After a reload or Back, the browser itself returns to where the reader was.
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") goToPlace();
drawCharts().then(() => { document.body.dataset.state = "drawn"; });

let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(drawCharts, 150);
});
