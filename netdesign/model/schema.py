"""The tables that kinds share: their columns, and the checks on each cell and between tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from netdesign.arrays import Flags, Texts
from netdesign.errors import some_of
from netdesign.model.settings import FORMAT_VERSION, SET_FORMAT_2, Reading
from netdesign.model.table import Columns, Table, Usage, as_text, texts

ZONES_ARE_NODES = 'They are node ids: set zones = "node_id".'
COORDINATE_ALIASES = {
    "x_coord": ("x", "lon", "lng", "long", "longitude"),
    "y_coord": ("y", "lat", "latitude"),
}

Reader = Callable[[Table, str], np.ndarray]
Typed = dict[str, np.ndarray]
TEXT: Reader = Table.text
NEEDED_TEXT: Reader = partial(Table.text, required=True)
ID: Reader = Table.ids
AMOUNT: Reader = Table.numbers
NEEDED_AMOUNT: Reader = partial(Table.numbers, required=True)
AMOUNT_OR_INF: Reader = partial(Table.numbers, infinite=True)
SIGNED: Reader = partial(Table.numbers, signed=True)
YES_OR_NO: Reader = partial(Table.flags, blank=False)


@dataclass(frozen=True)
class Column:
    name: str
    read: Reader | None  # None: it is known, and stays as given
    required: bool = False
    aliases: tuple[str, ...] = ()
    since: int = 1  # the format that added it


@dataclass(frozen=True)
class Schema:
    """A table of a scenario. A kind's tables are a mapping from the file's stem to one of these."""

    name: str  # the file's stem
    fields: tuple[Column, ...]
    required: bool = True
    since: int = 1
    check: Callable[[Table, Typed], None] | None = None  # of cells against others in their row

    def columns(self, version: int = FORMAT_VERSION) -> Columns:
        known = [column for column in self.fields if column.since <= version]
        return Columns(
            [column.name for column in known if column.required],
            [column.name for column in known if not column.required],
            {column.name: column.aliases for column in known if column.aliases},
            self.name,
        )

    def changed(self, *more: Column, without: tuple[str, ...] = ()) -> "Schema":
        return replace(self, fields=(*(column for column in self.fields if column.name not in without), *more))

    def parse(self, table: Table, version: int) -> pd.DataFrame:
        """Our columns, typed, then the user's own as given. The index is the rows as a spreadsheet numbers them."""
        typed = {c.name: c.read(table, c.name) for c in self.fields if c.read and c.since <= version}
        if self.check:
            self.check(table, typed)
        others = {name: cells for name, cells in table.cells.items() if name and name not in typed}
        columns = {name: pd.Series(values, dtype=values.dtype) for name, values in (typed | others).items()}
        return pd.DataFrame(columns).set_axis(pd.Index(table.rows))


def read_geometry(table: Table, column: str) -> Texts:
    cells = table.cells.get(column, np.full(len(table), None))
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
        table.complain(column, given & ~is_line, "{} is not one line. Write LINESTRING (x y, x y), or nothing.")
    return lines


def _numbered_ids(table: Table, column: str) -> Texts:
    table.cells[column] = texts(given or str(row) for row, given in enumerate(table.text(column), 1))
    return table.ids(column)


def _check_coordinates(table: Table, typed: Typed) -> None:
    for column, other in (("x_coord", "y_coord"), ("y_coord", "x_coord")):
        table.complain(
            column, (table.text(column) == "") & ~np.isnan(typed[other]), "give both coordinates or neither."
        )


def _check_capacities(table: Table, typed: Typed) -> None:
    most = typed["max_capacity"]
    for column in ("existing_capacity", "min_capacity"):
        if column in typed:
            problem = f"{{}} is below {column}. It limits the total, so raise it."
            table.complain("max_capacity", (most < typed[column]) & (most >= 0), problem)


INVESTMENT_COLUMNS = (
    Column("fixed_cost", AMOUNT, since=2),
    Column("capital_cost", AMOUNT, since=2),
    Column("project_id", TEXT, since=2),
)
NODES = Schema(
    "node",
    (
        Column("node_id", ID, True, ("id", "node", "stop_id")),
        *(Column(name, SIGNED, aliases=aliases) for name, aliases in COORDINATE_ALIASES.items()),
        Column("name", TEXT),
        Column("zone_id", TEXT, aliases=("zone",)),
        Column("node_type", TEXT),
        Column("rider_value", AMOUNT, since=2),
    ),
    required=False,
    check=_check_coordinates,
)
LINKS = Schema(
    "link",
    (
        Column("link_id", _numbered_ids, aliases=("id", "link")),
        Column(
            "from_node_id",
            NEEDED_TEXT,
            True,
            ("from", "from_node", "from_id", "source", "origin", "a_node", "init_node"),
        ),
        Column(
            "to_node_id", NEEDED_TEXT, True, ("to", "to_node", "to_id", "target", "destination", "b_node", "term_node")
        ),
        Column("directed", partial(Table.flags, blank=True)),
        Column("name", TEXT),
        Column("travel_time", AMOUNT, aliases=("time", "minutes")),
        *(Column(name, AMOUNT) for name in ("capacity_cost", "length", "free_speed")),
        *(Column(name, AMOUNT_OR_INF) for name in ("existing_capacity", "max_capacity")),
        Column("geometry", read_geometry, aliases=("wkt",)),
        Column("geometry_id", None),
        Column("min_capacity", AMOUNT, since=2),
        *INVESTMENT_COLUMNS,
    ),
    check=_check_capacities,
)
_ORIGINS = "origin", "from", "o", "o_zone", "orig", "orig_taz", "origin_id", "origin_zone", "from_zone"
_DESTINATIONS = "destination", "to", "d", "d_zone", "dest", "dest_taz", "destination_id", "destination_zone", "to_zone"
DEMAND = Schema(
    "demand",
    (
        Column("o_zone_id", NEEDED_TEXT, True, _ORIGINS),
        Column("d_zone_id", NEEDED_TEXT, True, _DESTINATIONS),
        Column("volume", NEEDED_AMOUNT, True, ("trips", "demand", "total", "flow", "passengers")),
        Column("fare", AMOUNT),
        Column("alt_time", AMOUNT),
        Column("rider_value", AMOUNT, since=2),
        Column("period", TEXT, since=2),
    ),
)
PROJECTS = Schema(
    "project",
    (
        Column("project_id", ID, True, ("id", "project")),
        Column("name", TEXT),
        Column("fixed_cost", AMOUNT),
        Column("capital_cost", AMOUNT),
        Column("required", YES_OR_NO),
        Column("alternative", TEXT),
    ),
    required=False,
    since=2,
)
NODE_COLUMNS, LINK_COLUMNS, DEMAND_COLUMNS = NODES.columns(), LINKS.columns(), DEMAND.columns()


@dataclass(frozen=True)
class Tables:
    """Typed tables as the user gave them. NaN marks a cell that `[defaults]` must fill; an absent table is empty."""

    frames: Mapping[str, pd.DataFrame]  # by the file's stem
    sources: Mapping[str, str]
    notes: tuple[str, ...] = ()  # from reading them
    warnings: tuple[str, ...] = ()
    usage: tuple[Usage, ...] = ()

    @property
    def nodes(self) -> pd.DataFrame:
        return self.frames["node"]

    @property
    def links(self) -> pd.DataFrame:
        return self.frames["link"]

    @property
    def demand(self) -> pd.DataFrame:
        return self.frames["demand"]

    def complaints(self, name: str, column: str, where: Flags, problem: str) -> list[str]:
        """Faults that name the file, the marked rows and the column. `{}` in `problem` stands for the cell."""
        frame = self.frames[name]
        table = Table(self.sources[name], {column: frame[column].to_numpy(object)}, list(frame.index))
        table.complain(column, np.asarray(where), problem)
        return table.faults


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


def _left_for_format_2(table: Table, schema: Schema, version: int) -> list[str]:
    newer = {column.name for column in schema.fields if column.since > version}
    named = [name for name in schema.columns().candidates(list(table.cells)) if name in newer]
    return [f"{table.source}: column {name} has no effect in format 1. {SET_FORMAT_2}" for name in named]


def parse_tables(
    given: Mapping[str, Table], schemas: Mapping[str, Schema], reading: Reading, whole: bool = True
) -> tuple[Tables, list[str]]:
    """Typed tables, and every fault in them. `whole` is false if a table could not be read."""
    version = reading.format_version
    tables = {name: given[name] if name in given else Table(f"{name}.csv", {}, []) for name in schemas}
    for name, table in given.items():
        if not len(table) and (name == "node" or (schemas[name].required and name != "demand")):
            table.faults.append(f"{table.source}: there are no {name}s. Add a row for each.")
    frames = {name: schemas[name].parse(table, version) for name, table in tables.items()}
    ends = ["from_node_id", "to_node_id"]
    joining = [name for name, schema in schemas.items() if ends[0] in schema.columns().required]
    if "node" not in given:
        named = pd.unique(np.concatenate([frames[name][ends].to_numpy(object).ravel() for name in joining]))
        tables["node"] = Table("nodes", {"node_id": named[named != ""]}, range(np.count_nonzero(named != "")))
        frames["node"] = schemas["node"].parse(tables["node"], version)
    nodes, demand = frames["node"], frames["demand"]
    if (whole or "node" in given) and "node_id" in tables["node"].cells and len(nodes):
        for name, column in ((name, column) for name in joining for column in ends):
            unknown = ~frames[name][column].isin([*nodes["node_id"], ""]).to_numpy()
            problem = f"{{}} is not a node. Correct it, or add it to {tables['node'].source}."
            tables[name].complain(column, unknown, problem)
        _check_zones(tables["demand"], demand, nodes, reading.zones)
    faults = [fault for table in tables.values() for fault in table.faults]
    if whole and not faults and not ((demand["volume"] > 0) & (demand["o_zone_id"] != demand["d_zone_id"])).any():
        faults.append(f"{tables['demand'].source}, column volume: no trips go between different zones. Add some.")
    notes = tuple(note for table in tables.values() for note in table.notes)
    warnings = tuple(line for name in given for line in _left_for_format_2(given[name], schemas[name], version))
    warnings += tuple(line for table in tables.values() for line in table.warnings)
    usage = tuple(used for table in tables.values() for used in table.usage)
    return Tables(frames, {name: table.source for name, table in tables.items()}, notes, warnings, usage), faults
