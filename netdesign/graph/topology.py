"""Labels turned into positions: the directed graph that routes run on."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from netdesign.arrays import Flags, Floats, Ints, Texts
from netdesign.model.schema import node_zones


@dataclass(frozen=True)
class Topology:
    """Arcs are the links, then the undirected links backwards, then the ways in and out of larger zones.

    A centroid is two nodes, one to leave and one to reach, so no route passes through it. A zone of several
    nodes gets a source and a sink of its own, whose arcs belong to the link one past the last.
    """

    node_count: int
    link_count: int
    tail: Ints
    head: Ints
    arc_link: Ints
    origin: Ints  # per pair
    destination: Ints

    @property
    def is_real(self) -> Flags:
        return self.arc_link < self.link_count

    def on_arcs(self, link_values: Floats, zone_arcs: float = 0.0) -> Floats:
        return np.append(link_values, zone_arcs)[self.arc_link]

    def shortest(self, link_values: Floats) -> Floats:
        """Each pair's least sum of `link_values` along a route; inf without one."""
        graph = cheapest_arcs(self.tail, self.head, self.on_arcs(link_values), self.node_count)
        origins, row = np.unique(self.origin, return_inverse=True)
        totals = np.empty(len(row))
        batch = max(1, 5_000_000 // self.node_count)
        for start in range(0, len(origins), batch):
            inside = (row >= start) & (row < start + batch)
            distances = dijkstra(graph, indices=origins[start : start + batch])
            totals[inside] = distances[row[inside] - start, self.destination[inside]]
        return totals


def cheapest_arcs(tail: Ints, head: Ints, cost: Floats, node_count: int) -> sparse.csr_array:
    """A matrix for scipy's graph routines. Parallel arcs give their least cost, and zeros are kept."""
    order = np.argsort(cost, kind="stable")
    kept = order[np.unique((tail.astype(np.int64) * node_count + head)[order], return_index=True)[1]]
    ends = tail[kept].astype(np.int32), head[kept].astype(np.int32)
    return sparse.csr_array((cost[kept], ends), shape=(node_count, node_count))


def build_topology(
    nodes: pd.DataFrame, links: pd.DataFrame, origins: Texts, destinations: Texts, zones: str | None
) -> Topology:
    position = pd.Index(nodes["node_id"]).get_indexer
    centroid = np.array([kind.casefold() == "centroid" for kind in nodes["node_type"]], dtype=bool)
    arrival = np.where(centroid, len(nodes) + np.cumsum(centroid) - 1, np.arange(len(nodes)))
    count = len(nodes) + int(centroid.sum())

    start, end = position(links["from_node_id"]), position(links["to_node_id"])
    both_ways = np.flatnonzero(~links["directed"].to_numpy())

    zone_of, zone_ids = pd.factorize(node_zones(nodes, zones))
    zone_position = pd.Index(zone_ids).get_indexer
    origin, destination = zone_position(origins), zone_position(destinations)
    source = np.unique(zone_of, return_index=True)[1]
    sink = arrival[source]
    large = (np.bincount(zone_of) > 1) & np.isin(np.arange(len(zone_ids)), np.concatenate([origin, destination]))
    source[large] = count + np.arange(large.sum())
    sink[large] = source[large] + large.sum()
    members = np.flatnonzero(large[zone_of])

    return Topology(
        node_count=count + 2 * int(large.sum()),
        link_count=len(links),
        tail=np.concatenate([start, end[both_ways], source[zone_of[members]], arrival[members]]),
        head=np.concatenate([arrival[end], arrival[start[both_ways]], members, sink[zone_of[members]]]),
        arc_link=np.concatenate([np.arange(len(links)), both_ways, np.full(2 * len(members), len(links))]),
        origin=source[origin],
        destination=sink[destination],
    )
