// Tables that sort, filter and show more on request.
const MORE_ROWS = 500;
const byText = new Intl.Collator("en", { numeric: true }).compare;

// Blank cells come last either way.
function sorted(rows, { values, levels, numeric, blank }, sign) {
  const order = numeric ? (a, b) => a - b : (a, b) => byText(levels[a], levels[b]);
  return [...rows].sort((first, second) => {
    const [a, b] = [values[first], values[second]];
    return (a === blank) - (b === blank) || sign * order(a, b);
  });
}

function matching(rows, columns, search) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return words.reduce((left, word) => {
    const hits = columns.map(({ levels }) => levels.map((text) => text.toLowerCase().includes(word)));
    return left.filter((row) => columns.some(({ values }, at) => hits[at][values[row]]));
  }, rows);
}

function makeSortable(table, sortBy) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, at) => {
    const button = element("button", {}, ...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      sortBy(at, sign);
    });
  });
}

// Returns a function that fills the table again.
function setUpTable(figure) {
  const { choices, frame, columns, marked } = payload.tables[figure.dataset.index];
  const table = figure.querySelector("table");
  const choose = chooser(figure, choices, frame);
  const search = element("input", { type: "search" });
  const filter = Object.assign(labelled("filter", search), { className: "filter" });
  const more = element("button", { className: "action" });
  const pageRows = Number(figure.dataset.rows);
  const emphasised = new Set(marked);
  const teams = columns.find(({ name }) => name === "team");
  let limit = pageRows, arrange = (rows) => rows;

  function line(row) {
    const cells = columns.map((column) => {
      const text = valueAt(column, row);
      return element("td", { className: column.numeric ? "n" : text.length > 40 ? "long" : text.length > 24 ? "" : "short" }, text);
    });
    const made = element("tr", {}, ...cells);
    made.classList.toggle("emphasis", emphasised.has(row));
    made.classList.toggle("own", Boolean(teams) && !choices.includes("team") && valueAt(teams, row) === payload.team);
    return made;
  }

  function update() {
    const chosen = choose();
    const rows = arrange(matching(chosen, columns, search.value));
    filter.hidden = chosen.length <= 12 && !search.value;
    const shown = rows.length <= limit + 5 ? rows : rows.slice(0, limit);
    const hidden = rows.length - shown.length;
    table.tBodies[0].replaceChildren(...shown.map(line));
    figure.querySelector("[role=status]").textContent =
      !rows.length ? "No rows." : hidden ? `${shown.length} of ${rows.length.toLocaleString("en")} rows.` : "";
    more.hidden = !hidden;
    more.textContent = hidden > MORE_ROWS ? `Show ${MORE_ROWS} more` : "Show all";
  }

  search.addEventListener("input", update);
  figure.querySelector(".controls").append(filter);
  more.addEventListener("click", () => {
    limit += MORE_ROWS;
    update();
    if (more.hidden) figure.querySelector(".scroll").focus({ preventScroll: true });
  });
  figure.querySelector(".more").append(more);
  makeSortable(table, (at, sign) => {
    arrange = (rows) => sorted(rows, columns[at], sign);
    update();
  });
  return update;
}
