// The streets behind the map. Nothing is fetched until the switch is on.
function startBackground(toggle) {
  const credit = element(data.background_is_own ? "span" : "a", data.background.credit);
  if (!data.background_is_own) credit.href = "https://www.openstreetmap.org/copyright";
  // A name in braces that the map library does not know would be an error.
  const address = data.background.tiles.replace(/\{(?![xyzsr]\}|-y\})[^}]*\}/g, encodeURIComponent);
  const tiles = L.tileLayer(address, {attribution: credit.outerHTML, maxZoom: 19, referrerPolicy: "origin"});
  const say = text => { byId("background-note").textContent = text; };
  const advice = "Another server can be named under [background] in scenario.toml.";
  tiles.on("tileerror", () => toggle.checked && say(`The streets did not load. The map is whole without them. ${advice}`));
  toggle.onchange = () => {
    const mayBeRefused = toggle.checked && !data.background_is_own && location.protocol === "file:";
    say(mayBeRefused ? `OpenStreetMap may refuse a page that is opened from a file. ${advice}` : "");
    if (toggle.checked) tiles.addTo(map);
    else tiles.remove();
  };
}
