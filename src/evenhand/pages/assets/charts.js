// Charts. `standalone` in figures.py prepares a specification in the same way for export.
const PRINT_WIDTH = 680;
const NARROWEST = 320;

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

function specFor(chart, rows, room) {
  const columns = Object.entries(payload.frames[chart.frame].columns);
  const values = rows.map((row) => Object.fromEntries(columns.map(([name, column]) => [name, valueAt(column, row)])));
  const width = Math.max(room, chart.spec.usermeta?.minWidth ?? 0);
  const spec = drawable({ ...fitted(chart.spec, width), data: { values } });
  if (spec.width === "container") Object.assign(spec, { width, autosize: { type: "fit-x", contains: "padding" } });
  if (spec.projection) spec.height = Math.min(spec.height, Math.round(width / 2));
  return spec;
}

// Labels get a share of the width, and on a phone a legend runs downwards.
function fitted(spec, width) {
  return JSON.parse(JSON.stringify(spec), (key, value) => {
    if (key === "labelLimit" && value) return Math.round(width >= 640 ? Math.max(value, 0.28 * width) : Math.min(value, 0.42 * width));
    if (key === "legend" && value && width < 560) return { ...value, columns: 1, labelLimit: 200 };
    return value;
  });
}

// Vega clips a legend that is wider than its chart.
function unclip(svg) {
  const box = svg.getBBox(), { width, height } = svg.viewBox.baseVal;
  const needed = Math.ceil(box.x + box.width);
  if (needed <= width + 4) return;
  svg.setAttribute("viewBox", `0 0 ${needed} ${height}`);
  if (needed > 1.2 * width) svg.setAttribute("width", needed);
}

function saveButton(figure, drawn) {
  const button = element("button", { className: "action" }, "Save SVG");
  button.addEventListener("click", async () => {
    const svg = new Blob([await (await drawn()).view.toSVG()], { type: "image/svg+xml" });
    element("a", { href: URL.createObjectURL(svg), download: `${figure.id.replace("chart-", "")}.svg` }).click();
  });
  return button;
}

// Returns a function that draws the chart again if its rows or its room have changed.
function setUpChart(figure) {
  const chart = payload.charts[figure.dataset.index];
  const choose = chooser(figure, chart.choices, payload.frames[chart.frame]);
  const canvas = figure.querySelector(".canvas");
  let shown, drawing = Promise.resolve();
  figure.querySelector(".controls").append(saveButton(figure, () => drawing));
  return (room = roomFor(figure)) => {
    const rows = choose();
    const wanted = `${rows[0]} ${room}`;
    if (wanted === shown) return drawing;
    shown = wanted;
    figure.dataset.state = "drawing";
    drawing = drawing.then(async (earlier) => {
      earlier?.finalize();
      canvas.style.minHeight = `${canvas.offsetHeight}px`;
      const drawn = await vegaEmbed(canvas, specFor(chart, rows, room), { actions: false, renderer: "svg" });
      unclip(canvas.querySelector("svg"));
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
