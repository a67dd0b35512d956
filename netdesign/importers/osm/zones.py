"""The user's zones, and the walks that join them to the streets."""

import os
from pathlib import Path
from typing import Any, TypeAlias

import geopandas
import numpy as np
import pandas as pd
import pyogrio
import shapely
from scipy.spatial import KDTree

from netdesign.arrays import Floats, Ints
from netdesign.errors import InputError, some_of
from netdesign.importers.osm.streets import Streets
from netdesign.io.tables import read_table, require_size
from netdesign.model.drawing import LONGITUDE_LATITUDE, on_sphere, to_degrees
from netdesign.model.schema import COORDINATE_ALIASES
from netdesign.model.settings import Reading
from netdesign.model.table import Columns, Table

ZONE_COLUMNS = Columns(
    ["zone_id"],
    ["x_coord", "y_coord", "name", "population", "geometry"],
    {
        "zone_id": ("zone", "taz", "taz_id", "id", "geoid", "code", "node_id"),
        "population": ("pop", "residents", "inhabitants"),
        "geometry": ("wkt",),
        **COORDINATE_ALIASES,
    },
)
FARTHEST_KM = 10.0
WALK_KMH = 5.0
Zones: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def _read_layer(path: Path) -> geopandas.GeoDataFrame:
    require_size(path)
    try:
        layers = [name for name, kind in pyogrio.list_layers(path) if kind]
        layers = [name for name in layers if name.casefold() in ("zones", path.stem.casefold())][:1] or layers
        if len(layers) != 1:
            raise InputError(
                f"{path}: it must have one layer of shapes, or one named zones. It has: {some_of(layers)}."
            )
        return geopandas.read_file(path, layer=layers[0])
    except (RuntimeError, UnicodeError, shapely.errors.GEOSException):
        raise InputError(
            f"{path}: it is not CSV, xlsx, GeoJSON, a GeoPackage or a whole shapefile, or is damaged."
        ) from None


def _table(zones: Zones, encoding: str) -> tuple[Table, Any]:
    source = "zones" if isinstance(zones, pd.DataFrame) else os.fspath(zones)
    if not isinstance(zones, pd.DataFrame):
        if Path(zones).suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods"):
            return read_table(Path(zones), ZONE_COLUMNS, Reading(encoding=encoding)), None
        zones = _read_layer(Path(zones)).rename(index=lambda number: f"feature {number + 1}")
    return Table.from_frame(zones, source, ZONE_COLUMNS), getattr(zones, "crs", None)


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


def read_zones(zones: Zones, crs: str | None, encoding: str, streets: Streets) -> tuple[pd.DataFrame, Ints, Floats]:
    """The zones as points in degrees, each one's nearest street node, and the kilometres to it."""
    table, own_crs = _table(zones, encoding)
    frame = pd.DataFrame({"zone_id": table.ids("zone_id"), "name": table.text("name")}, dtype=object)
    frame["population"] = table.numbers("population", required=True)
    if len(table) < 2:
        table.faults.append(f"{table.source}: there must be two zones or more.")
    points = _points(table) if len(table) else np.empty((0, 2))
    if table.faults:
        raise InputError(*table.faults)
    try:
        points = to_degrees(points, str(crs or own_crs or LONGITUDE_LATITUDE))
    except RuntimeError:
        raise InputError(
            f"{table.source}: {crs!r} is not a coordinate system. Use a code such as EPSG:25830."
        ) from None
    if not (np.abs(points) <= 180).all():
        raise InputError(
            f"{table.source}: its coordinates are not degrees. Name their system with --zones-crs, such as EPSG:25830."
        )
    tree = KDTree(on_sphere(streets.points[streets.core]))
    km, nearest = tree.query(on_sphere(points))
    if (far := km > FARTHEST_KM).any():
        swapped = (tree.query(on_sphere(points[far, ::-1]))[0] <= FARTHEST_KM).all()
        cause = (
            "Their longitude and latitude are swapped."
            if swapped
            else "Remove them, use a larger map, or check --zones-crs."
        )
        raise InputError(
            f"{table.source}: these zones are up to {km.max():,.0f} km from the streets, and the limit is "
            f"{FARTHEST_KM:.0f} km: {some_of(frame['zone_id'][far].tolist())}. {cause}"
        )
    return frame.assign(x_coord=points[:, 0], y_coord=points[:, 1]), streets.core[nearest], km


def with_zones(streets: Streets, zones: pd.DataFrame, access: Ints, km: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The node and link tables with a centroid for each zone, and a free, unlimited walk to it and from it."""
    centroid = ("zone " if zones["zone_id"].isin(streets.nodes["node_id"]).any() else "") + zones["zone_id"]
    street = streets.nodes["node_id"].to_numpy()[access]
    walk: dict[str, Any] = {"name": "walk", "length": km.round(6), "travel_time": (60 * km / WALK_KMH).round(6)}
    walk |= {"existing_capacity": np.inf, "capacity_cost": 0.0}
    walks = [
        pd.DataFrame({"link_id": f"walk {way} " + zones["zone_id"], "from_node_id": start, "to_node_id": end, **walk})
        for way, start, end in (("from", centroid, street), ("to", street, centroid))
    ]
    nodes = pd.concat([streets.nodes, zones.assign(node_id=centroid, node_type="centroid")], ignore_index=True)
    return nodes, pd.concat([streets.links, *walks], ignore_index=True)
