"""Two results side by side."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netdesign.errors import InputError
from netdesign.io.atomic import replacing
from netdesign.io.exports import flattened, json_text
from netdesign.io.results import SavedResult, read_result
from netdesign.io.tables import write_csv
from netdesign.model.drawing import Drawing
from netdesign.report.pages import ZONES_SHOWN, map_data, render

COMPARISON_FILES = ("comparison.json", "links.csv", "zones.csv", "report.html")
FIGURES = {
    "utility": "Utility",
    "revenue": "Fare revenue",
    "rider_benefit": "Rider benefit",
    "cost": "Cost",
    "riders": "Riders",
    "passenger_minutes": "Passenger minutes",
    "trips_turned_away": "Trips that delays turn away",
}


def _warnings(a: SavedResult, b: SavedResult) -> list[str]:
    found = [
        f"The two results have different {what}, so their differences do not come from the plans alone."
        for column, what in (("volume", "demand"), ("alt_time", "competing times (alt_time)"))
        if a.summary["fingerprints"][column] != b.summary["fingerprints"][column]
    ]
    for name in ("currency", "period"):
        if a.summary["settings"].get(name) != b.summary["settings"].get(name):
            found.append(f"The two results state a different {name}.")
    if a.summary["modelled_demand"] or b.summary["modelled_demand"]:
        found.append("The demand is modelled, not counted.")
    return found


def _links(a: SavedResult, b: SavedResult) -> pd.DataFrame:
    keys = ["link_id", "direction", "from_node_id", "to_node_id"]
    both = a.links.merge(b.links, on=keys, how="outer", suffixes=("_a", "_b"))
    links = both[keys].assign(name=both["name_b"].fillna(both["name_a"]))
    for column in ("capacity", "flow", "cost"):
        before, after = both[f"{column}_a"].fillna(0.0), both[f"{column}_b"].fillna(0.0)
        links[f"{column}_a"], links[f"{column}_b"] = before, after
        links[f"{column}_change"] = (after - before).where(after != before, 0.0)
    return links


def _zones(a: SavedResult, b: SavedResult, names: dict[str, str]) -> pd.DataFrame:
    def by_origin(result: SavedResult) -> pd.DataFrame:
        pairs = result.pairs.assign(minutes=result.pairs["riders"] * result.pairs["travel_time"])
        zones = pairs.groupby("o_zone_id")[["volume", "riders", "minutes"]].sum()
        return zones.assign(minutes=zones["minutes"] / zones["riders"])

    zones = (
        by_origin(a)
        .add_suffix("_a")
        .join(by_origin(b).add_suffix("_b"), how="outer")
        .rename_axis("zone_id")
        .reset_index()
    )
    zones.insert(1, "name", [names.get(zone, zone) for zone in zones["zone_id"]])
    zones["riders_change"] = zones["riders_b"].fillna(0.0) - zones["riders_a"].fillna(0.0)
    return zones.sort_values("riders_change", ascending=False)


def _drawing(a: Drawing, b: Drawing) -> Drawing:
    if a.geographic != b.geographic:
        return a if a.geographic else b
    merged = {name: vars(a)[name] | value for name, value in vars(b).items() if isinstance(value, dict)}
    return Drawing(geographic=b.geographic, **merged)


def compare(first: Path, second: Path, out: Path) -> dict[str, Any]:
    """Write the comparison to `out`, and return its figures and warnings."""
    a, b = read_result(first), read_result(second)
    if (out / "summary.json").exists() or (out / "sweep.csv").exists():
        raise InputError(f"{out}: it holds a result, whose report would be lost. Name another folder.")
    drawing = _drawing(a.drawing, b.drawing)
    links, zones = _links(a, b), _zones(a, b, drawing.zone_names)
    figures = {
        key: {"a": a.summary[key], "b": b.summary[key], "change": b.summary[key] - a.summary[key]} for key in FIGURES
    }
    comparison = {
        "a": first.resolve().name,
        "b": second.resolve().name,
        "figures": figures,
        "warnings": _warnings(a, b),
    }
    settings_a, settings_b = (dict(flattened(result.summary["settings"])) for result in (a, b))
    moved = zones[np.abs(zones["riders_change"]) > 1e-6 * zones[["volume_a", "volume_b"]].max(axis=1)]
    lines = [drawing.line(link, way) for link, way in zip(links["link_id"], links["direction"], strict=True)]
    page = render(
        "comparison.html",
        **comparison,
        summary=b.summary,
        labels=FIGURES,
        settings=[
            (key, settings_a.get(key, "not set"), settings_b.get(key, "not set"))
            for key in settings_a | settings_b
            if settings_a.get(key) != settings_b.get(key) and key != "assumptions"
        ],
        gaining=moved[moved["riders_change"] > 0].to_dict("records"),
        losing=moved[moved["riders_change"] < 0][::-1].to_dict("records"),
        shown=2 * ZONES_SHOWN,
        data=map_data(
            drawing, links, lines, ["capacity_a", "capacity_b", "capacity_change", "flow_change", "cost_change"]
        ),
    )
    with replacing(out, COMPARISON_FILES) as stage:
        (stage / "comparison.json").write_text(json_text(comparison), "utf-8")
        write_csv(links, stage / "links.csv")
        write_csv(zones, stage / "zones.csv")
        (stage / "report.html").write_text(page, "utf-8")
    return comparison
