"""Reading the user's zones from a table, a GIS file or a frame."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import shapely

from netdesign.arrays import Floats
from netdesign.errors import InputError, some_of
from netdesign.importers.layers import read_zone_layer
from netdesign.importers.zones import SIZES, Zones
from netdesign.io.tables import read_table
from netdesign.model.drawing import LONGITUDE_LATITUDE, to_degrees
from netdesign.model.schema import COORDINATE_ALIASES
from netdesign.model.settings import Reading
from netdesign.model.table import Columns, Table

# The id has no aliases here: `_id_column` weighs them against the demand.
ZONE_COLUMNS = Columns(
    [],
    ["zone_id", "x_coord", "y_coord", "name", "population", "jobs", "geometry"],
    {
        "name": ("zone_name",),
        "population": ("pop", "residents", "inhabitants"),
        "jobs": ("employment", "emp", "workplaces"),
        "geometry": ("wkt", "boundary", "geom", "the_geom"),
        **COORDINATE_ALIASES,
    },
)
TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods"}
_ZONE_HEADING = re.compile(r"(zone|zona|taz|geoid|tract)(id|no|nr|num|number|code)?\d*")
_ID_HEADINGS = ("id", "code", "nodeid", "no")

ZoneSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame


@dataclass(frozen=True)
class ZoneOptions:
    crs: str | None = None
    layer: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # the user's heading, by our name for it
    encoding: str = "utf-8"


def _table(source: ZoneSource, options: ZoneOptions) -> tuple[Table, Any]:
    """The cells, and the coordinate system that the file states."""
    if isinstance(source, pd.DataFrame):
        return Table.from_frame(source, "zones", ZONE_COLUMNS), getattr(source, "crs", None)
    path = Path(source)
    if TABLE_SUFFIXES & {suffix.lower() for suffix in path.suffixes[-2:]}:
        return read_table(path, ZONE_COLUMNS, Reading(encoding=options.encoding)), None
    frame, notes = read_zone_layer(path, options.layer)
    return replace(Table.from_frame(frame, str(path), ZONE_COLUMNS), notes=notes), frame.crs


def _id_column(table: Table, trips: Table | None) -> str:
    """The column that the demand's zones are in. A heading that speaks of zones beats a plain `id`."""
    if "zone_id" in table.cells:
        return "zone_id"

    def rank(heading: str) -> int:
        plain = re.sub(r"[\s_-]+", "", heading.casefold())
        return 0 if _ZONE_HEADING.fullmatch(plain) else 1 if plain in _ID_HEADINGS else 2

    others = sorted((name for name in table.cells if name not in ZONE_COLUMNS.optional), key=rank)
    named = [] if trips is None else sorted({*trips.text("o_zone_id"), *trips.text("d_zone_id")} - {""})
    values = {name: pd.Index(table.text(name)) for name in others}
    rows = {name: tuple(ids.get_indexer(named)) for name, ids in values.items() if ids.is_unique}
    fitting = [name for name in rows if named and min(rows[name]) >= 0]
    likely = [name for name in others if rank(name) < 2]
    if not likely:
        raise InputError(
            f"{table.source}: column zone_id is missing. Name the column that holds the ids, such as "
            f"--zones-column zone_id={(fitting or list(rows) or ['CODE'])[0]}. "
            f"The columns are {some_of(list(table.cells))}."
        )
    best = next((name for name in likely if name in fitting), None) or min(likely, key=lambda name: name not in rows)
    rivals = [name for name in fitting if rows[name] != rows.get(best) and (rank(best) or not rank(name))]
    if rivals and best in fitting:
        raise InputError(
            f"{table.source}: the demand's zones are in column {best} and also in {some_of(rivals)}, where they "
            f"are other zones. Name the right one, such as --zones-column zone_id={rivals[0]}."
        )
    return best


def _points(table: Table) -> Floats:
    if "geometry" not in table.cells:
        if not {"x_coord", "y_coord"} <= table.cells.keys():
            table.faults.append(f"{table.source}: the columns lon and lat (or x and y) are missing. Add them.")
        return np.column_stack([table.numbers(name, required=True, signed=True) for name in ("x_coord", "y_coord")])
    shapes = [
        shapely.from_wkt(cell, on_invalid="ignore") if isinstance(cell, str) else cell
        for cell in table.cells["geometry"]
    ]
    missing = np.array([not isinstance(shape, shapely.Geometry) or shape.is_empty for shape in shapes], dtype=bool)
    table.complain("geometry", missing, "{} is not a point or a polygon. Give each zone one.")
    if missing.any():
        return np.empty((0, 2))
    centres = shapely.centroid(shapes)
    inside = np.where(shapely.intersects(shapes, centres), centres, shapely.point_on_surface(shapes))
    return np.asarray(shapely.get_coordinates(inside))


def _in_degrees(points: Floats, crs: str, source: str) -> Floats:
    try:
        points = to_degrees(points, crs)
    except RuntimeError:
        raise InputError(f"{source}: {crs!r} is not a coordinate system. Use a code such as EPSG:25830.") from None
    if not (np.abs(points) <= 180).all():
        raise InputError(
            f"{source}: its coordinates are not degrees. Name their system with --zones-crs, such as EPSG:25830."
        )
    return points


def read_zones(source: ZoneSource, options: ZoneOptions, trips: Table | None = None) -> Zones:
    """The zones as points in degrees. `trips`, the user's demand, helps to tell which column holds their ids."""
    table, own_crs = _table(source, options)
    if len(table) < 2:
        raise InputError(*table.faults, f"{table.source}: there must be two zones or more.")
    id_column, label = _id_column(table, trips), Path(table.source).name
    frame = pd.DataFrame({"zone_id": table.ids(id_column), "name": table.text("name")}, dtype=object)
    table.notes.append(f"{label}: took column {id_column} as zone_id.")
    for column in (column for column in SIZES if column in table.cells):
        values = table.numbers(column)
        frame[column] = np.nan_to_num(values)
        if blank := np.isnan(values).sum():
            table.notes.append(f"{label}: {column} is blank in {blank:,} of {len(table):,} zones, and taken as 0.")
    points = _points(table)
    if table.faults:
        raise InputError(*table.faults)
    points = _in_degrees(points, str(options.crs or own_crs or LONGITUDE_LATITUDE), table.source)
    return Zones(frame.assign(x_coord=points[:, 0], y_coord=points[:, 1]), table.source, tuple(table.notes))
