// A layer's legend: a line for each title, with its keys at the sizes that the map gives them.
function legendKey({text, colour, size, is_dot: isDot}) {
  const sample = element(isDot ? "i.dot" : "i"), height = isDot ? 2 * radiusOf(size) + 2 : widthOf(size);
  Object.assign(sample.style, {background: colour, height: `${height}px`, width: `${isDot ? height : 20}px`});
  return element("span", sample, text);
}

function showLegend(layer) {
  const lines = [];
  for (const key of layer.legend) {
    if (key.colour) lines.at(-1).append(legendKey(key));
    else lines.push(element("div", element("b", key.text)));
  }
  byId("legend").replaceChildren(...lines);
}
