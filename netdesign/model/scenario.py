"""A scenario: a network, its demand and its settings, checked and complete."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from netdesign.errors import InputError
from netdesign.model.defaults import complete
from netdesign.model.drawing import Drawing, coordinate_faults, draw
from netdesign.model.limits import build_limits
from netdesign.model.schema import DEMAND_COLUMNS, LINK_COLUMNS, NODE_COLUMNS, Tables, node_zones, parse_tables
from netdesign.model.settings import Settings, parse_settings, with_changes
from netdesign.model.table import Table, as_text

if TYPE_CHECKING:
    import networkx as nx

MAX_LINKS = 1_000_000
MAX_PAIRS = 10_000_000


class Scenario:
    """A network, the demand on it, and the economics.

    `graph` is any networkx graph, OSMnx's included. Its nodes and edges carry the columns of node.csv and
    link.csv as attributes. `demand` has the columns of demand.csv, and `settings` is scenario.toml as a
    mapping, whose keys may be dotted: `{"choice.time_sensitivity": 0.25}`. Bad input raises `InputError`.
    """

    def __init__(self, graph: "nx.Graph", demand: pd.DataFrame, settings: Mapping[str, Any]) -> None:
        inherited = {"crs": str(graph.graph["crs"])} if graph.graph.get("crs") else {}
        inherited |= graph.graph.get("units", {})
        if str(graph.graph.get("created_with", "")).startswith("OSMnx"):
            inherited["length_unit"] = "m"
        parsed = parse_settings(with_changes(inherited, settings), "settings")
        node_table, link_table = _graph_tables(graph, in_seconds="created_with" in graph.graph)
        demand_table = Table.from_frame(demand, "demand", DEMAND_COLUMNS)
        tables, faults = parse_tables(node_table, link_table, demand_table, parsed.zones)
        if faults:
            raise InputError(*faults)
        self._complete(tables, parsed, list(graph))

    @classmethod
    def _from_tables(cls, tables: Tables, settings: Settings, node_keys: list[Hashable] | None = None) -> "Scenario":
        scenario = cls.__new__(cls)
        scenario._complete(tables, settings, node_keys or tables.nodes["node_id"].tolist())
        return scenario

    def _complete(self, tables: Tables, settings: Settings, node_keys: list[Hashable]) -> None:
        if len(tables.links) > MAX_LINKS or len(tables.demand) > MAX_PAIRS:
            raise InputError(
                f"The scenario has {len(tables.links):,} links and {len(tables.demand):,} demand rows; the limits "
                f"are {MAX_LINKS:,} and {MAX_PAIRS:,}. Merge zones, or keep only the main roads."
            )
        if faults := coordinate_faults(tables.nodes, settings.crs):
            raise InputError(*faults)
        self._tables, self._settings, self._node_keys = tables, settings, node_keys
        self._links, self._pairs, self._topology, self._notes = complete(tables, settings)
        self._limits = build_limits(self._links, settings.limits)

    def __repr__(self) -> str:
        sizes = f"{len(self._node_keys):,} nodes, {len(self._links):,} links, {len(self._pairs):,} pairs"
        return f"<Scenario {self._settings.name}: {sizes}>"

    @property
    def settings(self) -> dict[str, Any]:
        """The settings, as scenario.toml would hold them."""
        return self._settings.model_dump(exclude_none=True)

    @property
    def nodes(self) -> pd.DataFrame:
        """A copy of the node table."""
        return self._tables.nodes.reset_index(drop=True)

    @property
    def links(self) -> pd.DataFrame:
        """A copy of the link table, with defaults filled in."""
        return self._links.copy()

    @property
    def demand(self) -> pd.DataFrame:
        """A copy of the pairs: those with trips between different zones, with defaults filled in."""
        return self._pairs.copy()

    @cached_property
    def graph(self) -> "nx.MultiDiGraph":
        """The network, an edge per link, keyed by link id. To change it, edit a copy and make a new scenario."""
        import networkx as nx

        return nx.freeze(self._graph_with(self._links))

    def with_settings(self, changes: Mapping[str, Any]) -> "Scenario":
        """The same tables under other settings, such as `{"limits.budget": 300}`. None removes a limit."""
        settings = parse_settings(with_changes(self._settings.model_dump(), changes), "settings")
        if reread := [
            n for n in ("encoding", "decimal", "zones", "files") if getattr(settings, n) != getattr(self._settings, n)
        ]:
            raise InputError(f"settings: {reread[0]} says how the tables are read. Set it in scenario.toml.")
        return Scenario._from_tables(self._tables, settings, self._node_keys)

    @cached_property
    def _drawing(self) -> Drawing:
        nodes = self._tables.nodes
        return draw(nodes, self._links, node_zones(nodes, self._settings.zones), self._settings.crs)

    def _graph_with(self, edges: pd.DataFrame) -> "nx.MultiDiGraph":
        import networkx as nx

        units = self._settings.model_dump(include={"length_unit", "speed_unit"}, exclude_none=True)
        graph = nx.MultiDiGraph(name=self._settings.name, crs=self._settings.crs, units=units)
        nodes = self._tables.nodes
        key = dict(zip(nodes["node_id"], self._node_keys, strict=True))
        graph.add_nodes_from(zip(self._node_keys, map(_filled, nodes.to_dict("records")), strict=True))
        for edge in edges.to_dict("records"):
            graph.add_edges_from([(key[edge["from_node_id"]], key[edge["to_node_id"]], edge["link_id"], _filled(edge))])
        return graph


def _filled(record: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in record.items() if value is not None and value == value and value != ""}


def _graph_tables(graph: "nx.Graph", in_seconds: bool) -> tuple[Table, Table]:
    """`in_seconds` is for OSMnx's graphs, whose travel_time is not in minutes."""
    nodes = pd.DataFrame([{**data, "node_id": as_text(node)} for node, data in graph.nodes(data=True)], dtype=object)
    nodes.index = [f"node {node!r}" for node in graph]
    edges = [
        {"directed": graph.is_directed(), **data, "from_node_id": as_text(start), "to_node_id": as_text(end)}
        for start, end, data in graph.edges(data=True)
    ]
    for edge in edges:
        if isinstance(edge.get("name"), list):  # OSMnx merges the names of merged ways
            edge["name"] = " / ".join(sorted(map(str, edge["name"])))
    links = pd.DataFrame(edges, dtype=object)
    links.index = [f"edge {edge['from_node_id']} → {edge['to_node_id']}" for edge in edges]
    link_table = Table.from_frame(links, "graph", LINK_COLUMNS)
    if in_seconds and "travel_time" in link_table.cells:
        link_table.cells["travel_time"] = np.asarray(link_table.numbers("travel_time") / 60, dtype=object)
    if in_seconds and "speed_kph" in link_table.cells:
        link_table.cells.setdefault("free_speed", link_table.cells["speed_kph"])
    return Table.from_frame(nodes, "graph", NODE_COLUMNS), link_table
