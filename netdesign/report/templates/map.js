const data = JSON.parse(document.getElementById("data").textContent);
const UNLIMITED = {"inf": Infinity, "-inf": -Infinity};
const links = data.rows.map(row =>
  Object.fromEntries(data.columns.map((name, i) => [name, i > 2 ? UNLIMITED[row[i]] ?? row[i] : row[i]])));
const drawn = links.filter(link => link.line);
const GREY = "#c3cad1";
const widest = Math.max(7, Math.min(13, 130 / Math.sqrt(drawn.length)));
const formats = [{maximumSignificantDigits: 3}, {maximumFractionDigits: 0}].map(o => new Intl.NumberFormat("en", o));

function number(value) {
  if (value === null) return "–";
  if (!Number.isFinite(value)) return value > 0 ? "unlimited" : "-unlimited";
  return formats[Math.abs(value) < 100 && Math.abs(value) > 1e-4 ? 0 : 1].format(value);
}

// Users' text only ever goes into the page as text nodes.
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function largest(values) {
  return values.reduce((most, value) => Number.isFinite(value) && value > most ? value : most, 0);
}

// A line moved to its right by `offset` pixels at every zoom, so that both directions show.
const SideLine = L.Polyline.extend({
  _projectLatlngs(latlngs, rings, bounds) {
    const points = L.LineUtil.simplify(latlngs.map(p => this._map.project(p).subtract(this._map.getPixelOrigin())), 1);
    rings.push(points.map((point, i) => {
      const along = points[Math.min(i + 1, points.length - 1)].subtract(points[Math.max(i - 1, 0)]);
      const shift = this.options.offset / (Math.hypot(along.x, along.y) || 1);
      const moved = L.point(point.x - along.y * shift, point.y + along.x * shift);
      bounds.extend(moved);
      return moved;
    }));
  },
});

const map = L.map("map", {
  crs: data.geographic ? L.CRS.EPSG3857 : L.CRS.Simple,
  renderer: drawn.length > 4000 ? L.canvas({tolerance: 3}) : L.svg(),
  zoomSnap: 0.1, minZoom: data.geographic ? 1 : -2, maxZoom: data.geographic ? 19 : 10, scrollWheelZoom: false,
});
map.attributionControl.setPrefix("Leaflet");
map.once("focus", () => map.scrollWheelZoom.enable());
const extent = L.latLngBounds(drawn.flatMap(link => link.line));
function showAll() {
  map.invalidateSize({animate: false});
  map.fitBounds(extent, {padding: [28, 28], animate: false});
}
showAll();
matchMedia("print").addEventListener("change", showAll);
if (data.geographic && navigator.onLine) {
  L.tileLayer("https://tile.openstreetmap.org/{z}/{x}/{y}.png", {
    attribution: '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors', maxZoom: 19,
  }).addTo(map);
}

let halo = null;
function highlight(link) {
  halo?.remove();
  halo = link?.shape && sideLine(link, {color: "#111", opacity: 0.35, weight: link.width + 7, interactive: false});
}

function sideLine(link, style) {
  return new SideLine(link.line, {offset: link.width / 2 + 0.5, weight: link.width, lineCap: "butt", ...style}).addTo(map);
}

function drawLink(link, columns, style) {
  link.shape = sideLine(link, {className: "link", ...style});
  link.shape.bindTooltip(() => element("div", element("b", link.name || link.ends), ...columns.map(
    column => element("div", `${column.title}: ${cellText(link, column)}`))), {sticky: true});
  link.shape.on({mouseover: () => highlight(link), mouseout: () => highlight(null), click: () => showRow(link)});
}

function drawZones() {
  const labels = data.zones.map(([name, point]) => {
    L.circleMarker(point, {radius: 4, color: "#222", weight: 1.5, fillColor: "#fff", fillOpacity: 1, interactive: false})
      .addTo(map);
    return L.tooltip(point, {permanent: true, direction: "right", className: "place"})
      .setContent(element("span", name)).addTo(map).getElement();
  });
  function hideOverlaps() {
    const shown = [];
    for (const label of labels) {
      const a = label.getBoundingClientRect();
      const clear = shown.every(b => a.left > b.right || b.left > a.right || a.top > b.bottom || b.top > a.bottom);
      label.style.visibility = clear ? "visible" : "hidden";
      if (clear) shown.push(a);
    }
  }
  hideOverlaps();
  map.on("moveend", hideOverlaps);
}

function key(background, height, before, after, width = 30) {
  const swatch = element("i");
  Object.assign(swatch.style, {background, height: `${height}px`, width: `${width}px`});
  return element("span", before, swatch, after);
}

function setLegend(...keys) {
  document.getElementById("legend").replaceChildren(...keys.filter(Boolean));
}
