// Finds rows by name or id, whatever their case and accents.
const folded = text => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();
const searchable = new Map();

function termsOf(sheet) {
  if (!searchable.has(sheet)) {
    const texts = sheet.columns.filter(column => column.style === "text").map(column => column.values);
    const lists = [sheet.names, sheet.subtitles, ...sheet.terms, ...texts].filter(Boolean);
    searchable.set(sheet, sheet.names.map((_, row) => lists.map(list => folded(list[row]))));
  }
  return searchable.get(sheet);
}

// A whole name or id finds only what has it, so that "17" is not also 117 and 170. Otherwise any part will do.
function matching(sheet, query) {
  const wanted = folded(query), rows = sheet.names.map((_, row) => row);
  if (!wanted) return rows;
  const terms = termsOf(sheet), words = wanted.split(/\s+/);
  const exact = rows.filter(row => terms[row].includes(wanted));
  if (exact.length && /\d/.test(wanted)) return exact;
  return rows.filter(row => words.every(word => terms[row].some(term => term.includes(word))));
}
