// Two teams side by side, and what their test says.
function setUpLookup(figure) {
  const { teams, pairs, verdicts, untested } = payload.lookups[figure.dataset.index];
  const controls = figure.querySelector(".controls");
  const choose = chooser(controls, teams);
  const [offerFirst, offerSecond] = [choiceList(controls, "team"), choiceList(controls, "against")];
  const columns = teams.columns.map(unpacked);
  const names = columns.find(({ name }) => name === "team");
  const [better, worse, verdict, ...figures] = pairs.columns.map(unpacked);

  function finding(picked, two) {
    const row = chosenRows(pairs, picked).find((row) => two.includes(valueAt(better, row)) && two.includes(valueAt(worse, row)));
    if (row === undefined) return [untested];
    const sides = { better, worse };
    const sentence = verdicts[valueAt(verdict, row)].replace(/\{(better|worse)\}/g, (_, side) => valueAt(sides[side], row));
    const known = figures.filter((column) => !["", "–"].includes(valueAt(column, row)));
    return [element("strong", {}, sentence), ...known.map((column) => ` ${column.heading}: ${valueAt(column, row)}.`)];
  }

  function update() {
    const picked = choose(), rows = chosenRows(teams, picked);
    const everyone = rows.map((row) => valueAt(names, row));
    const first = offerFirst(everyone);
    const two = [first, offerSecond(everyone.filter((name) => name !== first))];
    figure.querySelector("[role=status]").replaceChildren(...finding(picked, two));
    figure.querySelector("tbody").replaceChildren(...rows.filter((row) => two.includes(valueAt(names, row))).map((row) => tableLine(columns, row)));
  }

  onChange.push(update);
  update();
}

document.querySelectorAll("figure.lookup").forEach(setUpLookup);
