const MORE = "#2b7bba", LESS = "#e8702a";
const signed = value => (value > 1e-4 ? "+" : "") + number(value);
const columns = [
  ...TEXT_COLUMNS,
  {key: "capacity_a", title: "Capacity in A"},
  {key: "capacity_b", title: "Capacity in B"},
  {key: "capacity_change", title: "Change", format: signed},
  {key: "flow_change", title: "Change in riders", format: signed},
  {key: "cost_change", title: "Change in cost", format: signed},
];
const size = link => Math.abs(link.capacity_change);
const most = largest(drawn.map(size)) || 1;
for (const link of drawn.sort((a, b) => size(a) - size(b))) {
  const changed = size(link) > 1e-3 * most;
  link.width = changed ? 1.2 + widest * Math.min(size(link) / most, 1) : 1;
  drawLink(link, columns, {color: !changed ? GREY : link.capacity_change > 0 ? MORE : LESS});
}
drawZones();
setLegend(
  key(MORE, 6, "", "more capacity in B"),
  key(LESS, 6, "", "less capacity in B"),
  key(GREY, 1.5, "", "no change"),
  drawn.some(size) && key("#56626e", 1.2 + widest, "", `a change of ${number(most)}`),
);
startTable(columns, "capacity_change");
