// Tables that sort, filter and show more on request. On paper they hold every row that the filters keep.
const MORE_ROWS = 500;
const FEW_ROWS = 12; // these need no filter
const counted = (number) => number.toLocaleString("en");

let printing = false;
const unfolded = [];
addEventListener("beforeprint", () => {
  printing = true;
  unfolded.push(...document.querySelectorAll("main details:not([open], .inputs)"));
  unfolded.forEach((details) => { details.open = true; });
  refresh();
});
addEventListener("afterprint", () => {
  printing = false;
  unfolded.splice(0).forEach((details) => { details.open = false; });
  refresh();
});

function tableLine(columns, row) {
  return element("tr", {}, ...columns.map((column) => {
    const text = valueAt(column, row);
    const href = column.links && valueAt(unpacked(column.links), row);
    const className = column.numeric ? "n" : text.length > 40 ? "long" : text.length > 14 ? "medium" : "short";
    return element("td", { className }, href ? element("a", { href, rel: "noopener noreferrer" }, text) : text);
  }));
}

// Each of the next three returns a step: a function of the rows that gives those it keeps, and says what it did.
function searchStep(controls, columns, setting, update) {
  const search = element("input", { type: "search" });
  const field = Object.assign(labelled("Filter", search), { className: "filter" });
  let typing = false;
  controls.append(field);
  search.addEventListener("blur", () => { typing = false; });
  search.addEventListener("input", () => {
    address.set(setting, search.value || null, { amend: typing });
    typing = true;
    update();
  });
  return (rows, say) => {
    const text = address.get(setting) ?? "";
    if (search.value !== text) search.value = text;
    field.hidden = rows.length <= FEW_ROWS && !text && !typing;
    if (text.trim()) say(`“${text.trim()}”`);
    return matching(rows, columns, text);
  };
}

function facetStep(controls, column, setting, update) {
  const values = column.levels.map((text) => text.split("; "));
  const offered = inOrder([...new Set(values.flat())].filter(Boolean));
  const select = element("select", {}, new Option("all", ""), ...offered.map((text) => new Option(text, text)));
  controls.append(Object.assign(labelled(column.heading, select), { className: "filter" }));
  select.addEventListener("change", () => {
    address.set(setting, select.value || null);
    update();
  });
  return (rows, say) => {
    const wanted = offered.includes(address.get(setting)) ? address.get(setting) : "";
    select.value = wanted;
    if (!wanted) return rows;
    say(`${column.heading}: ${wanted}`);
    return rows.filter((row) => values[column.codes[row]].includes(wanted));
  };
}

function sortStep(table, columns, setting, update) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, at) => {
    const button = element("button", {}, ...heading.childNodes);
    heading.append(button);
    button.addEventListener("click", () => {
      const { name } = columns[at];
      address.set(setting, address.get(setting) === name ? `-${name}` : name);
      update();
    });
  });
  return (rows) => columns.reduce((arranged, column, at) => {
    const sign = (address.get(setting) === column.name) - (address.get(setting) === `-${column.name}`);
    if (sign) headings[at].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    else headings[at].removeAttribute("aria-sort");
    return sign ? sorted(arranged, column, sign) : arranged;
  }, rows);
}

// `box` holds the table, `id` names its settings in the address, and `choose` gives the reader's choices.
function setUpTable(box, id, data, choose) {
  const columns = data.columns.map(unpacked);
  const [controls, narrowed, scroll, status] = [".controls", ".narrowed", ".scroll", "[role=status]"].map((part) => box.querySelector(part));
  const table = box.querySelector("table");
  const more = element("button", { className: "action" });
  const emphasised = new Set(data.marked);
  const teams = data.choices.some(({ name }) => name === "team") ? null : columns.find(({ name }) => name === "team");
  const steps = [
    searchStep(controls, columns, `${id}.filter`, update),
    ...columns.filter(({ facet }) => facet).map((column) => facetStep(controls, column, `${id}.${column.name}`, update)),
    sortStep(table, columns, `${id}.sort`, update),
  ];
  const ownSettings = () => [...address.settings].filter(([name]) => name.startsWith(`${id}.`));
  let limit = Number(scroll.dataset.rows), drawn;

  function line(row) {
    const made = tableLine(columns, row);
    made.classList.toggle("emphasis", emphasised.has(row));
    made.classList.toggle("own", Boolean(teams) && valueAt(teams, row) === payload.team);
    return made;
  }

  function update() {
    const picked = choose(), wanted = JSON.stringify([printing, limit, ...picked, ...ownSettings()]);
    if (wanted === drawn) return;
    drawn = wanted;
    const chosen = chosenRows(data, picked), filters = [];
    const rows = steps.reduce((left, step) => step(left, (filter) => filters.push(filter)), chosen);
    const shown = printing || rows.length <= limit + 5 ? rows : rows.slice(0, limit);
    const hidden = rows.length - shown.length;
    table.tBodies[0].replaceChildren();
    shown.forEach((row) => table.tBodies[0].append(line(row)));
    narrowed.hidden = !filters.length;
    narrowed.textContent = filters.length ? `Filtered by ${filters.join(", ")}: ${counted(rows.length)} of ${counted(chosen.length)} rows.` : "";
    status.textContent = !rows.length ? "No rows." : hidden ? `${counted(shown.length)} of ${counted(rows.length)} rows.` : "";
    more.hidden = !hidden;
    more.textContent = hidden > MORE_ROWS ? `Show ${MORE_ROWS} more` : "Show all";
  }

  more.addEventListener("click", () => {
    limit += MORE_ROWS;
    update();
    if (more.hidden) scroll.focus({ preventScroll: true });
  });
  status.after(more);
  // A link that filters or sorts a folded table is meant to show it.
  if (ownSettings().length) {
    for (let at = box.closest("details"); at; at = at.parentElement.closest("details")) at.open = true;
  }
  // On a return to this page, the browser may refill its fields, so they must be set again.
  addEventListener("pagehide", () => { drawn = null; });
  onChange.push(update);
  update();
}

for (const figure of document.querySelectorAll("figure.table")) {
  const data = payload.tables[figure.dataset.index];
  setUpTable(figure, figure.id, data, chooser(figure.querySelector(".controls"), data));
}
