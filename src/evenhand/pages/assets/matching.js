// Which rows a filter keeps. It matches words, so "male" does not keep "female".
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|\d+(?:[.,]\d+)+|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}])+|[+&=#]/gu;
const wordsOf = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().match(WORD) ?? [];
const spaced = (text) => ` ${wordsOf(text).join(" ")} `;

// The search, cut into terms. Words that together make a whole cell, such as a team's name, are one term.
function termsOf(search, cells) {
  const pieces = search.split(/\s+/).filter((piece) => wordsOf(piece).length);
  const terms = [];
  while (pieces.length) {
    let length = pieces.length;
    while (length > 1 && !cells.has(spaced(pieces.slice(0, length).join(" ")))) length -= 1;
    terms.push(spaced(pieces.splice(0, length).join(" ")));
  }
  return terms;
}

function matching(rows, columns, search) {
  if (!search.trim()) return rows;
  for (const column of columns) column.words ??= column.levels.map(spaced);
  const holding = (test, among = columns) => {
    const hits = among.map(({ words }) => words.map(test));
    return new Set(rows.filter((row) => among.some(({ codes }, at) => hits[at][codes[row]])));
  };
  const terms = termsOf(search, new Set(columns.flatMap(({ words }) => words)));

  // The names of several teams ask for their rows, or for the row that compares them.
  const teams = columns.filter(({ name }) => ["team", "better", "worse"].includes(name));
  const ofTeams = terms.length > 1 && terms.every((term) => teams.some(({ words }) => words.includes(term)));
  if (ofTeams) {
    return rows.filter((row) => teams.every(({ words, codes }) => terms.includes(words[codes[row]])));
  }

  // A word that no cell holds is taken as the start of one that is still being typed.
  const found = terms.map((term) => {
    const known = columns.some(({ words }) => words.some((cell) => cell.includes(term)));
    return holding((cell) => cell.includes(known ? term : term.trimEnd()));
  });
  return rows.filter((row) => found.every((kept) => kept.has(row)));
}
