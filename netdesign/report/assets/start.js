// Ties the parts together.
const tables = data.sheets.map(sheet => new Table(sheet));
showLegend(data.layers[0]);  // first, since it takes room from the map
frame(opening);
showLayer(0);
map.on("moveend viewreset", draw);
map.on("zoom", event => event.pinch && draw());
selection.listeners.push(showDetails, () => byId("chosen").replaceWith(highlight()));
selection.listeners.push(...tables.map(table => () => table.follow()));
[...byId("views").children].forEach((choice, position) => { choice.onclick = () => showLayer(position); });
byId("reset").onclick = () => frame(everything);
if (data.geographic) startBackground(byId("background"));
startPrinting(tables);
