"""The node, link and demand tables: their columns, and the checks on each cell."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from netdesign.arrays import Texts
from netdesign.errors import some_of
from netdesign.model.table import Columns, Table, as_text, texts

ZONES_ARE_NODES = 'They are node ids: set zones = "node_id".'
COORDINATE_ALIASES = {
    "x_coord": ("x", "lon", "lng", "long", "longitude"),
    "y_coord": ("y", "lat", "latitude"),
}
NODE_COLUMNS = Columns(
    ["node_id"],
    ["x_coord", "y_coord", "name", "zone_id", "node_type"],
    {"node_id": ("id", "node", "stop_id"), "zone_id": ("zone",), **COORDINATE_ALIASES},
)
LINK_COLUMNS = Columns(
    ["from_node_id", "to_node_id"],
    [
        *("link_id", "directed", "travel_time", "capacity_cost", "length", "free_speed"),
        *("existing_capacity", "max_capacity", "name", "geometry", "geometry_id"),
    ],
    {
        "from_node_id": ("from", "from_node", "from_id", "source", "origin", "a_node", "init_node"),
        "to_node_id": ("to", "to_node", "to_id", "target", "destination", "b_node", "term_node"),
        "link_id": ("id", "link"),
        "travel_time": ("time", "minutes"),
        "geometry": ("wkt",),
    },
)
DEMAND_COLUMNS = Columns(
    ["o_zone_id", "d_zone_id", "volume"],
    ["fare", "alt_time"],
    {
        "o_zone_id": ("origin", "from", "o", "o_zone", "orig", "orig_taz", "origin_id", "origin_zone", "from_zone"),
        "d_zone_id": (
            *("destination", "to", "d", "d_zone", "dest", "dest_taz"),
            *("destination_id", "destination_zone", "to_zone"),
        ),
        "volume": ("trips", "demand", "total", "flow", "passengers"),
    },
)


@dataclass(frozen=True)
class Tables:
    """Typed tables as the user gave them: NaN marks a cell that `[defaults]` must fill."""

    nodes: pd.DataFrame
    links: pd.DataFrame
    demand: pd.DataFrame
    link_source: str
    demand_source: str
    notes: tuple[str, ...] = ()  # from reading them


def _frame(table: Table, typed: dict[str, np.ndarray]) -> pd.DataFrame:
    others = {name: cells for name, cells in table.cells.items() if name and name not in typed}
    columns = {name: pd.Series(values, dtype=values.dtype) for name, values in (typed | others).items()}
    return pd.DataFrame(columns).set_axis(pd.Index(table.rows))


def _parse_nodes(table: Table) -> pd.DataFrame:
    x, y = table.numbers("x_coord", signed=True), table.numbers("y_coord", signed=True)
    for column, other in (("x_coord", y), ("y_coord", x)):
        table.complain(column, (table.text(column) == "") & ~np.isnan(other), "give both coordinates or neither.")
    typed = {"node_id": table.ids("node_id"), "x_coord": x, "y_coord": y}
    return _frame(table, typed | {name: table.text(name) for name in ("name", "zone_id", "node_type")})


def _parse_geometry(table: Table) -> Texts:
    cells = table.cells.get("geometry", np.full(len(table), None))
    given = np.array([cell is not None and cell != "" and cell == cell for cell in cells], dtype=bool)
    lines = np.full(len(table), None)
    if given.any():
        import shapely

        shapes = texts(
            cell if isinstance(cell, shapely.Geometry) else shapely.from_wkt(as_text(cell), on_invalid="ignore")
            for cell in cells[given]
        )
        in_parts = shapely.get_type_id(shapes) == shapely.GeometryType.MULTILINESTRING
        shapes[in_parts] = shapely.line_merge(shapes[in_parts])
        lines[given] = shapes
        is_line = (shapely.get_type_id(lines) == shapely.GeometryType.LINESTRING) & ~shapely.is_empty(lines)
        table.complain("geometry", given & ~is_line, "{} is not one line. Write LINESTRING (x y, x y), or nothing.")
    return lines


def _parse_links(table: Table) -> pd.DataFrame:
    given_ids = table.text("link_id")
    table.cells["link_id"] = texts(given or str(row) for row, given in enumerate(given_ids, 1))
    typed: dict[str, np.ndarray] = {
        "link_id": table.ids("link_id"),
        "from_node_id": table.text("from_node_id", required=True),
        "to_node_id": table.text("to_node_id", required=True),
        "directed": table.flags("directed", blank=True),
        "name": table.text("name"),
        **{name: table.numbers(name) for name in ("travel_time", "capacity_cost", "length", "free_speed")},
        **{name: table.numbers(name, infinite=True) for name in ("existing_capacity", "max_capacity")},
        "geometry": _parse_geometry(table),
    }
    too_low = (typed["max_capacity"] < typed["existing_capacity"]) & (typed["max_capacity"] >= 0)
    table.complain("max_capacity", too_low, "{} is below existing_capacity. It limits the total, so raise it.")
    return _frame(table, typed)


def _parse_demand(table: Table) -> pd.DataFrame:
    ends = {name: table.text(name, required=True) for name in ("o_zone_id", "d_zone_id")}
    numbers = {name: table.numbers(name, required=name == "volume") for name in ("volume", "fare", "alt_time")}
    return _frame(table, ends | numbers)


def node_zones(nodes: pd.DataFrame, zones: str | None) -> Texts:
    """The zone of each node, empty where it has none."""
    by_zone = zones == "zone_id" or (zones is None and (nodes["zone_id"] != "").any())
    return np.asarray(nodes["zone_id" if by_zone else "node_id"].to_numpy(object))


def _check_zones(table: Table, demand: pd.DataFrame, nodes: pd.DataFrame, zones: str | None) -> None:
    known = {*node_zones(nodes, zones), ""}
    unknown = sorted({*demand["o_zone_id"].unique(), *demand["d_zone_id"].unique()} - known)
    if not unknown:
        return
    for column in ("o_zone_id", "d_zone_id"):
        table.complain(column, demand[column].isin(unknown).to_numpy(), "{} is not a zone of the network.")
    are_nodes = set(unknown) <= set(nodes["node_id"])
    advice = ZONES_ARE_NODES if are_nodes else "Correct them, or give them to nodes."
    table.faults.append(f"{table.source}: these zones match no node's zone: {some_of(unknown, 30)}. {advice}")


def parse_tables(
    node_table: Table | None,
    link_table: Table | None,
    demand_table: Table | None,
    zones: str | None,
    whole: bool = True,
) -> tuple[Tables, list[str]]:
    """Typed tables, and every fault in them. `whole` is false if a table could not be read."""
    if link_table is not None and not len(link_table):
        link_table.faults.append(f"{link_table.source}: there are no links. Add a row for each.")
    link_table = Table("links", {}, []) if link_table is None else link_table
    demand_table = Table("demand", {}, []) if demand_table is None else demand_table
    links, demand = _parse_links(link_table), _parse_demand(demand_table)
    nodes_are_known = whole or node_table is not None
    if node_table is None:
        named = pd.unique(links[["from_node_id", "to_node_id"]].to_numpy(object).ravel())
        node_table = Table("nodes", {"node_id": named[named != ""]}, range(np.count_nonzero(named != "")))
    nodes = _parse_nodes(node_table)
    if nodes_are_known and "node_id" in node_table.cells and len(nodes):
        for column in ("from_node_id", "to_node_id"):
            unknown = ~links[column].isin([*nodes["node_id"], ""]).to_numpy()
            link_table.complain(column, unknown, f"{{}} is not a node. Correct it, or add it to {node_table.source}.")
        _check_zones(demand_table, demand, nodes, zones)
    elif "node_id" in node_table.cells and len(links) and not len(nodes):
        node_table.faults.append(f"{node_table.source}: there are no nodes. Add a row for each.")
    faults = node_table.faults + link_table.faults + demand_table.faults
    if whole and not faults and not ((demand["volume"] > 0) & (demand["o_zone_id"] != demand["d_zone_id"])).any():
        faults.append(f"{demand_table.source}, column volume: no trips go between different zones. Add some.")
    notes = (*node_table.notes, *link_table.notes, *demand_table.notes)
    return Tables(nodes, links, demand, link_table.source, demand_table.source, notes), faults
