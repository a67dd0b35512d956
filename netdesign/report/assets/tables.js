// A sheet as a table that can be sorted, searched and chosen from.
const FIRST_ROWS = 12, FEW_ROWS = 30;
const byText = new Intl.Collator("en", {numeric: true}).compare;
const sortable = value => value === "unlimited" ? Infinity : typeof value === "number" ? value : -Infinity;

class Table {
  constructor(sheet) {
    this.sheet = sheet;
    this.section = byId(sheet.key);
    this.search = this.section.querySelector("input");
    this.body = this.section.querySelector("tbody");
    this.more = this.section.querySelector(".more");
    this.columns = [{label: sheet.noun, values: sheet.names, style: "text"}, ...sheet.columns.filter(c => !c.minor)];
    this.headings = this.columns.map(column => this.heading(column));
    this.sortedBy = null;
    this.descending = true;
    this.isShort = sheet.names.length <= FEW_ROWS;
    this.limit = this.isShort ? FEW_ROWS : FIRST_ROWS;
    this.section.querySelector("thead").append(element("tr", ...this.headings));
    this.search.hidden = sheet.names.length <= FIRST_ROWS;
    this.search.oninput = () => this.fill();
    this.more.onclick = () => { this.limit *= 4; this.fill(); };
    this.body.onkeydown = event => this.press(event);
    this.fill();
  }

  heading(column) {
    const sorter = button("button", element("span", column.label), () => {
      this.descending = column === this.sortedBy ? !this.descending : column.style !== "text";
      this.sortedBy = column;
      this.fill();
    });
    if (column.unit) sorter.append(element("small", column.unit));
    return element(column.style === "text" ? "th" : "th.n", sorter);
  }

  ordered(rows) {
    const values = this.sortedBy?.values ?? this.sheet.ranks, sign = this.descending ? -1 : 1;
    const compare = this.sortedBy?.style === "text" ? byText : (a, b) => sortable(a) - sortable(b) || 0;
    return rows.sort((a, b) => (values[a] === null) - (values[b] === null) || sign * compare(values[a], values[b]));
  }

  line(row) {
    const {names, subtitles, swatches} = this.sheet;
    const subtitle = subtitles?.[row] && element("small", subtitles[row]);
    const name = Object.assign(element("th", swatches && swatch(swatches[row]), names[row], subtitle), {scope: "row"});
    const cells = this.columns.slice(1).map(c => element(c.style === "text" ? "td" : "td.n", ...cellParts(c, row)));
    const line = element("tr", name, ...cells);
    line.dataset.row = row;
    line.onclick = () => select(this.sheet, row, {source: "table", y: line.getBoundingClientRect().top});
    return line;
  }

  // On paper, every row that matters. `pinned` goes first if it would not be shown otherwise.
  fill({onPaper = false, pinned = null} = {}) {
    const query = this.search.value.trim(), rows = this.ordered(matching(this.sheet, query));
    const matter = query || this.sortedBy || this.isShort ? rows.length : rows.filter(row => this.sheet.ranks[row]).length;
    const shown = rows.slice(0, onPaper ? Math.max(Math.min(matter, this.sheet.printed), this.limit) : this.limit);
    const isPinned = pinned !== null && !shown.includes(pinned);
    if (isPinned) shown.splice(0, shown.length, pinned, ...shown.slice(0, -1));
    this.body.replaceChildren(...shown.map(row => this.line(row)));
    this.columns.forEach((column, i) => {
      this.headings[i].ariaSort = column !== this.sortedBy ? "none" : this.descending ? "descending" : "ascending";
    });
    const isCut = shown.length < rows.length;
    this.section.querySelector(".count").textContent = [
      isCut ? `${number(shown.length)} of ${number(rows.length)}` : `${query ? "" : "All "}${number(rows.length)}`,
      query && ` found for “${query}”`,
      isPinned ? ": the chosen one, then " : ", ",
      this.sortedBy ? `in order of “${this.sortedBy.label}”.` : `${this.sheet.order}.`,
      isCut && this.sheet.file ? ` ${this.sheet.file} has them all.` : "",
    ].join("");
    this.more.hidden = !isCut;
    this.mark();
  }

  get chosen() {
    return chosenRows().find(chosen => chosen.sheet === this.sheet)?.row ?? null;
  }

  // The table is one stop for the Tab key: the chosen row, or the first.
  mark() {
    const lines = [...this.body.rows], wanted = String(this.chosen), chosen = lines.find(line => line.dataset.row === wanted);
    for (const line of lines) {
      line.ariaSelected = line === chosen;
      line.tabIndex = line === (chosen ?? lines[0]) ? 0 : -1;
    }
    return chosen;
  }

  // Only a choice on the map changes the rows, so that none moves under the pointer.
  follow() {
    const row = this.chosen;
    if (this.mark() || row === null || selection.origin.source !== "map") return;
    if (!matching(this.sheet, this.search.value).includes(row)) this.search.value = "";
    this.fill({pinned: row});
  }

  press(event) {
    const line = event.target, {firstChild, lastChild} = this.body;
    const moves = {ArrowDown: line.nextSibling, ArrowUp: line.previousSibling, Home: firstChild, End: lastChild};
    const target = {...moves, "Enter": line, " ": line}[event.key];
    if (target === undefined) return;
    event.preventDefault();
    target?.focus();
    if (target === line || selection.sheet === this.sheet) target?.click();
  }
}
