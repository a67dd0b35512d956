"""A result's tables as a GIS or a spreadsheet takes them: with the user's own columns, and with the zones."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from netdesign.model.drawing import LONGITUDE_LATITUDE
from netdesign.model.outcome import Outcome
from netdesign.model.table import as_text

if TYPE_CHECKING:
    import geopandas

RESERVED = ("fid", "geom", "geometry", "attribution")  # by GeoPackage, GeoPandas and our CSV files
OWN_PREFIX = "input_"
# No leading zeros and at most 15 digits, so that a code is not mistaken for a number.
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")


@dataclass(frozen=True)
class Layer:
    """A table with a shape for each row, in GeoJSON's terms."""

    table: pd.DataFrame
    shape_type: str
    coordinates: list[Any]  # None for a row with no position

    def shapes(self) -> list[dict[str, Any] | None]:
        return [{"type": self.shape_type, "coordinates": points} if points else None for points in self.coordinates]


def _plain(column: pd.Series) -> pd.Series:
    """Numbers if every cell is one, and else text."""
    if column.dtype.kind in "fiub":
        return column
    texts = pd.Series(list(map(as_text, column)), column.index, dtype=object)
    if all(_NUMBER.fullmatch(text) for text in texts.unique() if text):
        return pd.to_numeric(texts.where(texts != ""))
    return texts.where(texts != "", None)


def plan_layer(outcome: Outcome) -> Layer:
    """An own column whose name is taken, in any case, is renamed: `capacity` becomes `input_capacity`."""
    plan, own = outcome.tables["plan"], {}
    taken = {*RESERVED, *map(str.casefold, plan.columns)}
    for heading, column in () if outcome.own_columns is None else outcome.own_columns.items():
        name = str(heading)
        while name.casefold() in taken:
            name = OWN_PREFIX + name
        taken.add(name.casefold())
        own[name] = column if name == "project_id" else _plain(column)
    table = pd.concat([plan, pd.DataFrame(own).set_axis(plan.index)], axis=1) if own else plan.copy()
    return Layer(table, "LineString", list(outcome.shapes))


def zone_layer(outcome: Outcome) -> Layer:
    zones = outcome.zones.assign(demand_source="modelled") if outcome.settings.modelled_demand else outcome.zones
    return Layer(zones, "Point", [outcome.drawing.zones.get(zone) for zone in zones["zone_id"]])


def geodataframe(outcome: Outcome, layer: Layer) -> "geopandas.GeoDataFrame":
    import geopandas
    from shapely.geometry import shape

    shapes = [given and shape(given) for given in layer.shapes()]
    crs = LONGITUDE_LATITUDE if outcome.drawing.geographic else None
    frame = geopandas.GeoDataFrame(layer.table.copy(), geometry=shapes, crs=crs)
    if outcome.settings.attribution:
        frame.attrs["attribution"] = outcome.settings.attribution
    return frame
