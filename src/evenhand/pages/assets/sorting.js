// The order of a column. Numbers within text count by their value, so "under 20" comes before "20 to under 100".
const NUMBER = /((?:under |up to |[<≤]\s?)?(?:(?<![\p{L}\p{N}])[-−])?\d+(?:,\d{3}(?!\d))*(?:\.\d+)?(?:e[-+]?\d+)?)/u;
const byLetters = new Intl.Collator("en").compare;

// Text and numbers by turns. A range with no lower end comes just before the one that starts at its upper end.
function sortKey(text) {
  return text.replace(/[>≥]\s?(?=-?\d)/, "").split(NUMBER).flatMap((piece, at) => {
    if (at % 2 === 0) return [piece];
    return [Number(piece.replace("−", "-").replace(/^[^\d-]+|,/g, "")), /^[-−\d]/.test(piece) ? 1 : 0];
  });
}

function byKey(first, second) {
  for (let at = 0; at < Math.min(first.length, second.length); at += 1) {
    const order = typeof first[at] === "number" ? first[at] - second[at] : byLetters(first[at], second[at]);
    if (order) return order;
  }
  return first.length - second.length;
}

const inOrder = (texts) => texts.map((text) => [sortKey(text), text]).sort(([a], [b]) => byKey(a, b)).map(([, text]) => text);

// Blank cells come last either way. A numeric column's codes are in the order of its values.
function sorted(rows, { codes, levels, numeric, lastIsBlank }, sign) {
  const blank = lastIsBlank ? levels.length - 1 : null;
  const keys = numeric ? [] : levels.map(sortKey);
  return [...rows].sort((first, second) => {
    const [a, b] = [codes[first], codes[second]];
    return (a === blank) - (b === blank) || sign * (numeric ? a - b : byKey(keys[a], keys[b]));
  });
}
