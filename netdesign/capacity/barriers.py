"""Moving a barrier as a whole cut.

A good plan keeps out trips that lose money by shutting every link across some cut. Opening one of those links lets
them all back in, and shutting part of another cut only sends them round, so no change of one link moves a barrier.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from netdesign.arrays import Flags, Floats, Ints, sum_by
from netdesign.capacity.network import Network
from netdesign.kernels.prices import DETERRING_PRICE

WHOLE = 1e6  # what the weights add up to, as the maximum flow takes integers
LEAST_WEIGHT = 1  # so that of equal cuts the one with fewest links is taken
PENALTY = (1.0, 30.0)  # range of what leaving a losing trip's end on the wrong side costs, per unit of its loss


def _cheapest_cut(tail: Ints, head: Ints, weight: Floats, leaving: Floats, arriving: Floats) -> Flags:
    """The arcs to cut between the nodes' `leaving` and `arriving` weights, where each may be given up instead."""
    count, scale = len(leaving), WHOLE / (weight.sum() + leaving.sum() + arriving.sum())
    nodes, source, sink = np.arange(count), count, count + 1
    rows = np.concatenate([tail, np.full(count, source), nodes]).astype(np.int32)
    columns = np.concatenate([head, nodes, np.full(count, sink)]).astype(np.int32)
    room = np.concatenate([weight * scale + LEAST_WEIGHT, leaving * scale, arriving * scale]).astype(np.int32)
    graph = sparse.csr_array((room, (rows, columns)), shape=(count + 2, count + 2))
    near = np.zeros(count + 2, dtype=bool)
    near[breadth_first_order(graph - maximum_flow(graph, source, sink).flow > 0, source, return_predecessors=False)] = (
        True
    )
    return near[tail] & ~near[head]


def moved_barrier(network: Network, price: Floats, group: int, rng: np.random.Generator) -> Floats:
    """The prices with one shut group opened, and the least profitable cut shut in front of its losing riders."""
    topology, opened = network.topology, price.copy()
    opened[network.members[group]] = 0.0
    before = network.load(network.routing_time + price)
    arc_cost = topology.on_arcs(network.limits.link_cost) * network.case_weight[network.arc_case]
    after, route_cost = network.load_and_sum(network.routing_time + opened, arc_cost)
    profit = network.worth + network.time_worth - route_cost
    loss = np.maximum(after.riders - before.riders, 0.0) * np.maximum(-profit, 0.0)
    if not loss.any():
        return opened
    is_open = opened < DETERRING_PRICE / 2
    earned = network.carried(network.routing_time + opened, after.riders * np.maximum(profit, 0.0))
    earned[network.members[group]] = earned.sum() + loss.sum()  # or the cut would be the old one
    loss *= PENALTY[0] * (PENALTY[1] / PENALTY[0]) ** rng.random()
    ends = (sum_by(nodes, loss, topology.node_count) for nodes in (topology.origin, topology.destination))
    weight = np.where(np.isin(np.arange(len(price)), network.members), earned, earned.sum())
    cut = _cheapest_cut(topology.tail[is_open], topology.head[is_open], weight[is_open], *ends)
    opened[np.flatnonzero(is_open)[cut & np.isin(np.flatnonzero(is_open), network.members)]] = DETERRING_PRICE
    return opened
