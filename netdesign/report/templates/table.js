const PAGE = 15;
const table = {columns: [], sortedBy: null, sign: -1, shown: PAGE, chosen: null};
const filter = document.getElementById("filter");
const byText = new Intl.Collator("en", {numeric: true}).compare;
const TEXT_COLUMNS = [
  {key: "id", title: "Link", text: true},
  ...(links.some(link => link.name) ? [{key: "name", title: "Name", text: true}] : []),
  {key: "ends", title: "From → to", text: true},
];

function cellText(link, column) {
  const value = link[column.key];
  return column.text ? value : value === null ? "–" : (column.format ?? number)(value);
}

function fillTable() {
  const {columns, sortedBy, sign} = table, wanted = filter.value.trim().toLowerCase(), name = sortedBy.key;
  const rows = links.filter(link => `${link.id} ${link.name} ${link.ends}`.toLowerCase().includes(wanted));
  rows.sort((a, b) => (a[name] === null) - (b[name] === null) ||
    sign * (sortedBy.text ? byText(a[name], b[name]) : (a[name] > b[name]) - (a[name] < b[name])));
  const visible = rows.slice(0, table.shown);
  if (table.chosen && !visible.includes(table.chosen)) visible.unshift(table.chosen);
  document.querySelector("#links tbody").replaceChildren(...visible.map(link => {
    const row = element("tr", ...columns.map(column =>
      Object.assign(element("td", cellText(link, column)), {className: column.text ? "" : "n"})));
    row.classList.toggle("chosen", link === table.chosen);
    row.onmouseenter = () => highlight(link);
    row.onclick = () => showOnMap(link);
    return row;
  }));
  for (const column of columns) {
    column.heading.ariaSort = column !== sortedBy ? "none" : sign > 0 ? "ascending" : "descending";
  }
  document.getElementById("count").textContent = `Showing ${number(visible.length)} of ${number(rows.length)}.`;
  document.getElementById("more").hidden = rows.length <= table.shown;
}

function showRow(link) {
  table.chosen = link;
  fillTable();
}

function showOnMap(link) {
  if (!link.shape) return;
  map.fitBounds(link.shape.getBounds().pad(1), {animate: false, maxZoom: data.geographic ? 17 : 6});
  highlight(link);
  link.shape.openTooltip(link.shape.getCenter());
  map.getContainer().scrollIntoView({block: "nearest"});
}

function startTable(columns, sortedBy) {
  Object.assign(table, {columns, sortedBy: columns.find(column => column.key === sortedBy)});
  for (const column of columns) {
    column.heading = Object.assign(element("th", column.title), {className: column.text ? "" : "n", tabIndex: 0});
    column.heading.onclick = () => {
      const sign = column === table.sortedBy ? -table.sign : column.text ? 1 : -1;
      Object.assign(table, {sortedBy: column, sign, chosen: null});
      fillTable();
    };
    column.heading.onkeydown = event => { if (event.key === "Enter") column.heading.click(); };
  }
  document.querySelector("#links thead").append(element("tr", ...columns.map(column => column.heading)));
  filter.oninput = () => showRow(null);
  document.getElementById("more").onclick = () => { table.shown = table.shown * 4 + 40; fillTable(); };
  fillTable();
}
