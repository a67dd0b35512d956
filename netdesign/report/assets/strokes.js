// Where each row is drawn: on its right-hand side, and beside the rows that share its street.
const HAIRLINE = 1, THINNEST = 1.6, GAP = 0.6;
const WIDEST_BUNDLE = 14;  // pixels; more rows than fit in it overlap
const FINEST = 4;          // pixels; closer points would only make a shifted line ragged
const widest = Math.max(5, Math.min(11, 150 / Math.sqrt(rowPoints.length)));
const widthOf = size => size ? THINNEST + (widest - THINNEST) * size : HAIRLINE;

// Each row's stretches between two points, numbered so that rows on the same stretch have the same number.
const stretchNumbers = new Map();
const rowStretches = rowPoints.map(points => points.slice(1).map((point, i) => {
  const key = `${points[i].id} ${point.id}`;
  if (!stretchNumbers.has(key)) stretchNumbers.set(key, stretchNumbers.size);
  return stretchNumbers.get(key);
}));

// For each row, how far to the right each of its stretches lies. Hairlines stay in the middle of a crowd.
function offsetsIn(layer) {
  const taken = new Float32Array(stretchNumbers.size), offsets = [];
  const rows = layer.sizes.map((_, row) => row).sort((a, b) => Boolean(layer.sizes[a]) - Boolean(layer.sizes[b]));
  for (const row of rows) {
    const room = widthOf(layer.sizes[row]) + GAP;
    offsets[row] = rowStretches[row].map(stretch => {
      if (layer.sizes[row] || taken[stretch] < 2 * room) taken[stretch] += room;
      return taken[stretch] - room / 2;
    });
  }
  return offsets.map((own, row) => own.map((offset, i) => {
    const squeeze = Math.min(1, WIDEST_BUNDLE / taken[rowStretches[row][i]]);
    return Math.max(offset * squeeze, (widthOf(layer.sizes[row]) + GAP) / 2);
  }));
}

// A row's points on the screen; none if it is out of `view`.
function stroke(row, offsets, toScreen, view) {
  const all = rowPoints[row].map(toScreen), kept = [];
  if (!all.length || !view.intersects(L.bounds(all))) return [];
  all.forEach((point, i) => {
    if (i === 0 || i === all.length - 1 || point.distanceTo(all[kept.at(-1)]) >= FINEST) kept.push(i);
  });
  return kept.map((i, k) => {
    const along = all[kept[k + 1] ?? i].subtract(all[kept[k - 1] ?? i]);
    const shift = (offsets[i] ?? offsets.at(-1) ?? 0) / (Math.hypot(along.x, along.y) || 1);
    return L.point(all[i].x - along.y * shift, all[i].y + along.x * shift);
  });
}

const pathOf = points => points.length ? `M${points.map(p => `${p.x.toFixed(1)} ${p.y.toFixed(1)}`).join("L")}` : "";
