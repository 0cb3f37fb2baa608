"use strict";
(() => {
  const payload = JSON.parse(document.getElementById("payload").textContent);
  const preferred = new Map(); // the reader's choices, shared by every chart and table
  const views = [];
  const frames = new Map();

  function rowsOf(index) {
    if (!frames.has(index)) {
      const { height, columns } = payload.frames[index];
      const entries = Object.entries(columns);
      frames.set(index, Array.from({ length: height }, (_, at) => Object.fromEntries(
        entries.map(([name, { values, levels }]) => [name, levels ? levels[values[at]] : values[at]]))));
    }
    return frames.get(index);
  }

  function labelled(text, control) {
    const label = document.createElement("label");
    label.append(text[0].toUpperCase() + text.slice(1).replaceAll("_", " "), control);
    return label;
  }

  // Returns a function that narrows `rows` choice by choice; each list offers only what is left.
  function chooser(figure, names, rows, valueOf) {
    const selects = names.map((name) => {
      const select = document.createElement("select");
      select.addEventListener("change", () => {
        preferred.set(name, select.offered[select.selectedIndex]);
        views.forEach((update) => update());
      });
      figure.querySelector(".controls").append(labelled(name, select));
      return select;
    });
    return () => names.reduce((left, name, at) => {
      const select = selects[at];
      select.offered = [...new Set(left.map((row) => valueOf(row, name, at)))];
      const index = Math.max(0, select.offered.indexOf(preferred.get(name)));
      select.replaceChildren(...select.offered.map((value) => new Option(value === "" || value === null ? "(none)" : value)));
      select.selectedIndex = index;
      select.parentElement.hidden = select.offered.length < 2 && !select.offered[0];
      return left.filter((row) => valueOf(row, name, at) === select.offered[index]);
    }, rows);
  }

  function setUpChart(figure) {
    const chart = payload.charts[figure.dataset.chart];
    const choose = chooser(figure, chart.choices, rowsOf(chart.frame), (row, name) => row[name]);
    let shown, drawing = Promise.resolve();
    views.push(() => {
      const rows = choose();
      if (figure.closest("details:not([open])") || (shown && shown[0] === rows[0])) return;
      shown = rows;
      figure.dataset.state = "drawing";
      drawing = drawing.then(async (earlier) => {
        earlier?.finalize();
        const spec = { ...chart.spec, data: { values: rows.map((row) => ({ ...row })) } };
        const drawn = await vegaEmbed(figure.querySelector(".canvas"), spec, { actions: false, renderer: "svg" });
        figure.dataset.state = "drawn";
        return drawn;
      }).catch((error) => {
        figure.dataset.state = "failed";
        figure.querySelector(".canvas").textContent = figure.querySelector(".scroll").ariaLabel;
        console.error(error);
      });
    });
  }

  function makeSortable(table, rows) {
    const headings = [...table.tHead.rows[0].cells];
    headings.forEach((heading, at) => {
      const button = document.createElement("button");
      button.append(...heading.childNodes);
      heading.append(button);
      button.addEventListener("click", () => {
        const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
        headings.forEach((other) => other.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
        const number = (cell) => Number(cell.dataset.v.replace("inf", "Infinity"));
        table.tBodies[0].append(...[...rows].sort((first, second) => {
          const [a, b] = [first.cells[at], second.cells[at]];
          if (a.dataset.v === undefined) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
          return (a.dataset.v === "") - (b.dataset.v === "") || sign * (number(a) - number(b));
        }));
      });
    });
  }

  function setUpTable(figure) {
    const table = figure.querySelector("table");
    const rows = [...table.tBodies[0].rows];
    const names = figure.dataset.choices.split(",").filter(Boolean);
    const choose = chooser(figure, names, rows, (row, _, at) => JSON.parse(row.dataset.choice)[at]);
    const search = Object.assign(document.createElement("input"), { type: "search" });
    const update = () => {
      const chosen = new Set(choose());
      const words = search.value.toLowerCase().split(/\s+/);
      for (const row of rows) {
        const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
        row.hidden = !chosen.has(row) || !words.every((word) => text.includes(word));
      }
    };
    if (rows.length > 12) {
      search.addEventListener("input", update);
      figure.querySelector(".controls").append(Object.assign(labelled("filter", search), { className: "filter" }));
    }
    makeSortable(table, rows);
    views.push(update);
  }

  document.querySelectorAll("figure.chart").forEach(setUpChart);
  document.querySelectorAll("figure.table").forEach(setUpTable);
  const refresh = () => views.forEach((update) => update());
  document.querySelectorAll("details").forEach((details) => details.addEventListener("toggle", refresh));
  refresh();
})();
