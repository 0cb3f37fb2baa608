// Charts. `standalone` in figures.py prepares a specification in the same way for export.
const SAVED_WIDTH = 760;
const NARROWEST = 320;
const DRAWING = { actions: false, renderer: "svg" };

// Vega-Lite warns that it drops "fit-y" even where only "fit-x" was asked for, and takes no logger here.
const warn = console.warn;
console.warn = (...words) => String(words).includes('Dropping "fit-y"') || warn(...words);

// Vega looks text up in plain objects, where a name such as "constructor" is already taken.
function drawable(spec) {
  const taken = (value) => typeof value === "string" && value in Object.prototype;
  return JSON.parse(JSON.stringify(spec), (_, value) => (taken(value) ? `${value}\u200b` : value));
}

// A folded chart has no width of its own, but is drawn all the same, to be ready for printing.
function roomFor(figure) {
  let outer = figure;
  for (let at = figure.parentElement; at; at = at.parentElement) {
    if (at.matches("details:not([open])")) outer = at;
  }
  return Math.max(NARROWEST, outer.clientWidth - (outer === figure ? 0 : 32));
}

function specFor(chart, picked, room) {
  const columns = chart.columns.map(unpacked);
  const values = chosenRows(chart, picked).map((row) => Object.fromEntries(columns.map((column) => [column.name, valueAt(column, row)])));
  const layout = (room < payload.narrowWidth && chart.narrowSpec) || chart.spec;
  const named = JSON.parse(JSON.stringify(layout), (_, value) => (value === payload.chosenMetric && picked.get("metric")) || value);
  const width = Math.max(room, layout.usermeta.minWidth);
  const spec = drawable({ ...named, data: { values } });
  if (spec.width === "container") Object.assign(spec, { width, autosize: { type: "fit-x", contains: "padding" } });
  if (spec.projection) spec.height = Math.min(spec.height, Math.round(width / 2));
  return spec;
}

// Vega clips a legend that is wider than its chart.
function unclip(svg) {
  const box = svg.getBBox(), { width, height } = svg.viewBox.baseVal;
  const needed = Math.ceil(box.x + box.width);
  if (needed <= width + 4) return;
  svg.setAttribute("viewBox", `0 0 ${needed} ${height}`);
  if (needed > 1.2 * width) svg.setAttribute("width", needed);
}

// A saved figure leaves the page behind, so it carries its title and choices.
async function saveFigure(figure, chart, picked) {
  const made = [...picked].filter(([, value]) => value);
  const title = {
    text: figure.querySelector(".title").textContent,
    subtitle: made.map(([name, value]) => `${worded(name)}: ${value}`),
    anchor: "start",
    frame: "bounds",
    offset: 12,
  };
  const sheet = element("div");
  const drawn = await vegaEmbed(sheet, { ...specFor(chart, picked, SAVED_WIDTH), title: drawable(title) }, DRAWING);
  document.body.append(sheet); // only what is in the page can be measured
  unclip(sheet.querySelector("svg"));
  const text = new XMLSerializer().serializeToString(sheet.querySelector("svg")).replaceAll("\u200b", "");
  sheet.remove();
  drawn.finalize();
  const name = [figure.id.replace("chart-", ""), ...made.map(([, value]) => wordsOf(value).join("-").slice(0, 40))].join("--");
  element("a", { href: URL.createObjectURL(new Blob([text], { type: "image/svg+xml" })), download: `${name}.svg` }).click();
}

// Returns a function that draws the chart again if its choices or its room have changed.
function setUpChart(figure) {
  const chart = payload.charts[figure.dataset.index];
  const controls = figure.querySelector(".controls"), canvas = figure.querySelector(".canvas");
  const choose = chooser(controls, chart);
  const save = element("button", { className: "action save" }, "Save SVG");
  let shown, drawing = Promise.resolve();
  save.addEventListener("click", () => saveFigure(figure, chart, choose()));
  controls.append(save);
  setUpTable(figure.querySelector(".numbers"), figure.id, chart.numbers, choose);
  return () => {
    const picked = choose(), room = printing ? PRINT_WIDTH : roomFor(figure);
    const wanted = JSON.stringify([printing, room, ...picked]);
    if (wanted === shown) return drawing;
    shown = wanted;
    figure.dataset.state = "drawing";
    drawing = drawing.then(async (earlier) => {
      earlier?.finalize();
      canvas.style.minHeight = `${canvas.offsetHeight}px`;
      const drawn = await vegaEmbed(canvas, specFor(chart, picked, room), DRAWING);
      unclip(canvas.querySelector("svg"));
      if (printing) cutIntoPages(canvas, drawn.view);
      canvas.style.minHeight = "";
      if (wanted === shown) figure.dataset.state = "drawn";
      return drawn;
    }).catch((error) => {
      figure.dataset.state = "failed";
      canvas.textContent = figure.querySelector(".scroll").getAttribute("aria-label");
      console.error(error);
    });
    return drawing;
  };
}
