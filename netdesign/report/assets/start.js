// Ties the parts together.
const tables = data.sheets.map(sheet => new Table(sheet));
// The change, unless there is none: then the view after it, which is today's.
const firstLayer = data.layers[0].sizes.some(Boolean) || !data.layers[1].sizes.some(Boolean) ? 0 : 1;
showLegend(data.layers[firstLayer]);  // first, since it takes room from the map
frame(opening);
showLayer(firstLayer);
map.on("moveend viewreset", draw);
map.on("zoom", event => event.pinch && draw());
selection.listeners.push(showDetails, () => byId("chosen").replaceWith(highlight()));
selection.listeners.push(...tables.map(table => () => table.follow()));
[...byId("views").children].forEach((choice, position) => { choice.onclick = () => showLayer(position); });
byId("reset").onclick = () => frame(everything);
if (data.geographic) startBackground(byId("background"));
startPrinting(tables);
