// On paper, a chart with more rows than a page holds is cut between its rows. Each piece repeats the axes and legend.
const PRINT_WIDTH = 680;
const PRINT_HEIGHT = 812; // as in print.css
const LEAST_SCALE = 0.8; // a chart that fits a page at this size is shrunk instead

function strip(svg, from, to) {
  const piece = svg.cloneNode(true), { width } = svg.viewBox.baseVal;
  piece.setAttribute("viewBox", `0 ${from} ${width} ${to - from}`);
  piece.setAttribute("height", to - from);
  piece.setAttribute("width", width);
  return piece;
}

function cutIntoPages(canvas, view) {
  const svg = canvas.querySelector("svg"), { width, height } = svg.viewBox.baseVal;
  const page = PRINT_HEIGHT * Math.max(1, width / PRINT_WIDTH);
  const { signals } = view.getState({ signals: (name) => name === "y_step", data: () => false, recurse: false });
  if (!signals?.y_step || height * LEAST_SCALE <= page) return;
  const top = view.origin()[1] + view.padding().top, bottom = top + view.height();
  const rows = view.scale("y").domain().length, step = view.height() / rows;
  const pages = Math.ceil(rows / Math.max(1, Math.floor((page - (height - view.height())) / step)));
  const cuts = everyRow(pages + 1).map((at) => top + step * Math.round((rows * at) / pages));
  canvas.replaceChildren(...cuts.slice(1).map((to, at) => element(
    "div", { className: "piece" }, strip(svg, 0, top), strip(svg, cuts[at], to), strip(svg, bottom, height),
  )));
}
