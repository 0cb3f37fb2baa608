// The reader's choices of task, team, metric and so on, shared by every chart and table.
// Users' text is only ever set as text, and looked up in Maps.
const payload = JSON.parse(document.getElementById("payload").textContent);
const preferred = new Map(payload.team === null ? [] : [["team", payload.team]]);
const onChoice = [];

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function labelled(name, control) {
  const text = name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
  control.setAttribute("aria-label", text);
  return element("label", {}, text, control);
}

function valueAt({ values, levels }, row) {
  return levels ? levels[values[row]] ?? null : values[row];
}

// Returns a function that gives the chosen rows of a frame. Each list offers only what those before it leave.
function chooser(figure, names, frame) {
  const lists = names.map((name) => {
    const list = { name, select: element("select"), fixed: element("span"), offered: [] };
    list.select.addEventListener("change", () => {
      const before = figure.getBoundingClientRect().top;
      preferred.set(name, list.offered[list.select.selectedIndex]);
      // Figures further up may change height; keep this one where the reader has it.
      Promise.all(onChoice.map((update) => update()))
        .then(() => scrollBy(0, figure.getBoundingClientRect().top - before));
    });
    list.label = labelled(name, list.select);
    list.label.append(list.fixed);
    figure.querySelector(".controls").append(list.label);
    return list;
  });
  const every = Array.from({ length: frame.height }, (_, row) => row);
  return () => lists.reduce((rows, list) => {
    const column = frame.columns[list.name];
    const offered = [...new Set(rows.map((row) => valueAt(column, row)))];
    const texts = offered.map((value) => String(value ?? ""));
    if (JSON.stringify(offered) !== JSON.stringify(list.offered)) {
      list.select.replaceChildren(...texts.map((text) => new Option(text || "(none)")));
    }
    const index = Math.max(0, offered.indexOf(preferred.get(list.name)));
    list.offered = offered;
    list.select.selectedIndex = index;
    list.fixed.textContent = texts[index] ?? "";
    list.select.hidden = offered.length < 2;
    list.label.hidden = list.select.hidden && !texts[0];
    return rows.filter((row) => valueAt(column, row) === offered[index]);
  }, every);
}
