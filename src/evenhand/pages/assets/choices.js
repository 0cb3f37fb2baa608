// The page's data, and the reader's choices of task, team, metric and so on, which all charts and tables share.
// Users' text is only ever set as text, and looked up in Maps.
const payload = JSON.parse(document.getElementById("payload").textContent);
const LONGEST_OPTION = 28; // characters that a closed list has room for

const unpacked = ({ codes, levels, ...rest }) => ({ codes: payload.lists[codes], levels: payload.lists[levels], ...rest });
const valueAt = ({ codes, levels }, row) => levels[codes[row]];
const textAt = (column, row) => String(valueAt(column, row) ?? "");
const everyRow = (height) => Array.from({ length: height }, (_, row) => row);
const worded = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function labelled(text, control) {
  control.setAttribute("aria-label", text);
  control.setAttribute("autocomplete", "off");
  return element("label", {}, text, control);
}

// A list whose value is the setting `name`. Returns a function that offers texts, and gives the chosen one.
function choiceList(controls, name, label = worded(name)) {
  const select = element("select"), written = element("span");
  const field = labelled(label, select);
  let offered = [];
  field.append(written);
  controls.append(field);
  select.addEventListener("change", () => {
    const before = controls.getBoundingClientRect().top;
    address.set(name, offered[select.selectedIndex]);
    // Figures further up may change height; keep this one where the reader has it.
    refresh().then(() => scrollBy(0, controls.getBoundingClientRect().top - before));
  });
  return (texts) => {
    if (texts.length !== offered.length || texts.some((text, at) => text !== offered[at])) {
      select.replaceChildren(...texts.map((text) => new Option(text || "(none)")));
    }
    offered = texts;
    select.selectedIndex = Math.max(0, texts.indexOf(address.get(name) ?? (name === "team" ? payload.team : null)));
    const chosen = texts[select.selectedIndex] ?? "";
    written.textContent = chosen;
    select.classList.toggle("cut", chosen.length > LONGEST_OPTION);
    select.hidden = texts.length < 2;
    field.hidden = select.hidden && !chosen;
    return chosen;
  };
}

// Returns a function that gives the choices as a Map. Each list offers only what those before it leave.
function chooser(controls, { height, choices }) {
  const lists = choices.map((column) => [unpacked(column), choiceList(controls, column.name)]);
  return () => {
    const picked = new Map();
    let rows = everyRow(height);
    for (const [column, offer] of lists) {
      const chosen = offer([...new Set(rows.map((row) => textAt(column, row)))]);
      picked.set(column.name, chosen);
      rows = rows.filter((row) => textAt(column, row) === chosen);
    }
    return picked;
  };
}

function chosenRows({ height, choices }, picked) {
  const columns = choices.map(unpacked);
  return everyRow(height).filter((row) => columns.every((column) => textAt(column, row) === picked.get(column.name)));
}
