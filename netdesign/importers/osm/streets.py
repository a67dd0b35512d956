"""A street network as tables, with quickest times on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np
import osmnx
import pandas as pd
import shapely
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from netdesign.arrays import Floats, Ints, sum_by
from netdesign.errors import InputError
from netdesign.graph.topology import cheapest_arcs
from netdesign.importers.osm.ways import FALLBACK_KMH, OTHER_KMH, is_wanted, speed_kmh, values_of
from netdesign.model.drawing import link_ends, node_points, to_degrees


@dataclass(frozen=True)
class Streets:
    """node.csv and link.csv: degrees, kilometres and minutes."""

    nodes: pd.DataFrame
    links: pd.DataFrame

    @cached_property
    def points(self) -> Floats:
        return node_points(self.nodes)

    @cached_property
    def ends(self) -> tuple[Ints, Ints]:
        return link_ends(self.nodes, self.links)

    @cached_property
    def minutes(self) -> sparse.csr_array:
        return cheapest_arcs(*self.ends, self.links["travel_time"].to_numpy(), len(self.nodes))

    @cached_property
    def core(self) -> Ints:
        """The largest set of nodes that can all reach each other, or, with one-way streets only, that are joined."""
        for connection in ("strong", "weak"):
            part = connected_components(self.minutes, connection=connection)[1]
            members = np.flatnonzero(part == np.bincount(part).argmax())
            if len(members) > 1:
                break
        return members

    @cached_property
    def street_km(self) -> Floats:
        """The length of street around each node. A two-way street counts once."""
        start, end = self.ends
        directions = 1 + np.isin(end * len(self.nodes) + start, start * len(self.nodes) + end)
        half = self.links["length"].to_numpy() / directions / 2
        return sum_by(start, half, len(self.nodes)) + sum_by(end, half, len(self.nodes))


def _timed(graph: nx.MultiDiGraph, kinds: Sequence[str], notes: list[str]) -> nx.MultiDiGraph:
    """A copy with the chosen edges only, each with its time. Edges without tags were chosen by the user."""
    timed = nx.MultiDiGraph(crs=graph.graph["crs"], simplified=graph.graph.get("simplified", False))
    directed = graph if graph.is_directed() else graph.to_directed()
    for start, end, tags in directed.edges(data=True):
        is_tagged = {"highway", "railway", "osmid"} & tags.keys()
        if (not is_tagged or is_wanted(tags, kinds)) and "length" in tags:
            speed, assumed = speed_kmh(tags)
            kept = {name: tags[name] for name in ("geometry", "length") if name in tags}
            minutes, name = 0.06 * float(tags["length"]) / speed, " / ".join(values_of(tags.get("name")))
            timed.add_edge(start, end, **kept, name=name, travel_time=minutes, assumed=assumed)
    if dropped := directed.number_of_edges() - timed.number_of_edges():
        notes.append(f"Dropped {dropped:,} edges that are private, or not of the kinds: {', '.join(kinds)}.")
    for node, data in timed.nodes(data=True):
        data.update(x=float(graph.nodes[node]["x"]), y=float(graph.nodes[node]["y"]))
    return timed


def streets_of(graph: nx.MultiDiGraph, kinds: Sequence[str], keep: set[str], notes: list[str]) -> Streets:
    """Chains of edges become one link each, except at the nodes in `keep`."""
    if "crs" not in graph.graph or not all({"x", "y"} <= data.keys() for _, data in graph.nodes(data=True)):
        raise InputError("The graph is not one of OSMnx's: it needs a crs, and x and y on every node.")
    timed, crs = _timed(graph, kinds, notes), str(graph.graph["crs"])
    if not timed.graph["simplified"] and len(timed):
        nx.set_node_attributes(timed, {node: True for node in timed if str(node) in keep}, "keep")
        timed = osmnx.simplify_graph(timed, node_attrs_include=["keep"], remove_rings=False)
    edges = [edge for edge in timed.edges(data=True) if edge[0] != edge[1]]
    if not edges:
        raise InputError(f"There are no ways of the kinds: {', '.join(kinds)}. Choose others with --ways.")
    place = {node: (data["x"], data["y"]) for node, data in timed.nodes(data=True)}
    shapes = [data.get("geometry") or shapely.LineString([place[start], place[end]]) for start, end, data in edges]
    points = to_degrees(np.array(list(place.values())), crs)
    links = {
        "link_id": np.arange(len(edges)) + 1,
        "from_node_id": [str(start) for start, _, _ in edges],
        "to_node_id": [str(end) for _, end, _ in edges],
        "name": [" / ".join(filter(None, values_of(data["name"]))) for *_, data in edges],
        "length": np.round([float(data["length"]) / 1000 for *_, data in edges], 6),
        "travel_time": np.round([data["travel_time"] for *_, data in edges], 6),
        "geometry": shapely.transform(shapes, lambda xy: to_degrees(xy, crs).round(7)),
    }
    nodes = pd.DataFrame({"node_id": list(map(str, place)), "x_coord": points[:, 0], "y_coord": points[:, 1]})
    streets = Streets(nodes, pd.DataFrame(links))
    notes.append(f"The street network has {len(edges):,} one-way links. Map data © OpenStreetMap contributors, ODbL.")
    if loops := timed.number_of_edges() - len(edges):
        notes.append(f"Dropped {loops:,} loops, which end where they start.")
    if assumed := sum("True" in values_of(data["assumed"]) for *_, data in edges):
        speeds = ", ".join(f"{kind} {speed}" for kind, speed in FALLBACK_KMH.items())
        notes.append(
            f"Assumed a fallback speed on {assumed:,} links with no clear maxspeed: {speeds}, others {OTHER_KMH} km/h."
        )
    if outside := len(nodes) - len(streets.core):
        notes.append(
            f"{outside:,} street nodes are cut off from the main network in one direction or both, and get no zone."
        )
    return streets
