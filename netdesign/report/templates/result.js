const RAMP = [[43, 123, 186], [63, 167, 150], [227, 181, 5], [232, 112, 42], [181, 23, 47]];
const percent = share => `${Math.round(100 * share)}%`;
const columns = [
  ...TEXT_COLUMNS,
  {key: "capacity", title: "Capacity"},
  {key: "added_capacity", title: "Added"},
  {key: "flow", title: "Riders"},
  {key: "load_factor", title: "Load", format: percent},
  {key: "delay", title: "Delay, min", format: minutes => minutes.toFixed(2)},
  {key: "cost", title: "Cost"},
];
const sized = drawn.filter(link => link.capacity > 0 && link.capacity < Infinity);
const most = largest(sized.map(link => link.capacity)) || 1;
const widthOf = capacity => (drawn.length > 1000 ? 0.6 : 1.5) + (widest - 1) * capacity / most;
const existing = link => 1 - link.added_capacity / link.capacity;

function ramp(fraction) {
  const place = Math.min(fraction, 1) * (RAMP.length - 1), i = Math.min(Math.floor(place), RAMP.length - 2);
  return `rgb(${RAMP[i].map((value, c) => Math.round(value + (RAMP[i + 1][c] - value) * (place - i)))})`;
}

function colourBy(measure) {
  // A few extreme delays must not wash out the rest.
  const delays = sized.map(link => link.delay).sort((a, b) => a - b);
  const top = measure === "delay" ? Math.max(delays[Math.floor(0.97 * delays.length)] ?? 0, 0.5) : 1;
  for (const link of sized) link.shape.setStyle({color: ramp(link[measure] / top)});
  const gradient = `linear-gradient(to right, ${RAMP.map(colour => `rgb(${colour})`)})`;
  const hasExisting = sized.some(link => existing(link) > 1e-6);
  setLegend(
    measure === "delay" ? key(gradient, 10, "Delay 0", `${number(top)} min or more`, 110)
      : key(gradient, 10, "Load 0%", "100%", 110),
    ...(sized.length ? [most, most / 4] : []).map(c => key("#56626e", widthOf(c), "", `capacity ${number(c)}`)),
    hasExisting && key("#2b7bba", 8, "", "added"),
    hasExisting && key("repeating-linear-gradient(to right, #111 0 2px, #2b7bba 2px 5px)", 8, "", "existing"),
    drawn.some(link => link.capacity === 0) && key(GREY, 1.5, "", "not opened"),
    drawn.some(link => link.capacity === Infinity) &&
      key("repeating-linear-gradient(to right, #56626e 0 2px, #fff 2px 6px)", 1.5, "", "unlimited, such as a walk"),
  );
}

for (const link of drawn.filter(link => link.capacity === 0 || link.capacity === Infinity)) {
  link.width = 1;
  drawLink(link, columns, link.capacity ? {color: "#56626e", dashArray: "2 4"} : {color: GREY});
}
for (const link of sized.sort((a, b) => a.capacity - b.capacity)) {
  link.width = widthOf(link.capacity);
  drawLink(link, columns, {});
  if (existing(link) > 1e-6) {
    const weight = link.width * existing(link);
    sideLine(link, {className: "existing", color: "#111", dashArray: "2 3", weight, offset: weight / 2 + 0.5, interactive: false});
  }
}
drawZones();
for (const choice of document.getElementsByName("colour")) choice.onchange = () => colourBy(choice.value);
colourBy(document.querySelector("[name=colour]:checked").value);
startTable(columns, "added_capacity");
