"""The passengers' response on the routes in use, for networks of any size."""

import numpy as np

from netdesign.arrays import Floats
from netdesign.capacity.network import Network
from netdesign.graph.hierarchy import new_workspace
from netdesign.graph.routes import Routes, room_for_routes
from netdesign.kernels.routes import Arcs, run_rounds

MOST_URGENT = 30.0  # how much faster a price may move while its link stays over or under capacity
SMALLEST = 1e-4  # capacity, in usual loads, that a price's step is scaled to


def route_round_seconds(network: Network) -> float:
    """A model of one round's time on one core, at the usual three routes to two pairs."""
    return network.round_work + 1e-9 * len(network.volume) * (70 + 14 * network.arcs_per_trip)


class RouteSolver:
    """Starts with everyone on a cheapest route under `price`, and keeps its state as capacities change.

    With `top_price`, no price exceeds it: a link is overloaded instead, which shows what it would need.
    With `tracking`, it follows capacities that move a little at a time. Links without capacity then stay in,
    and their prices say what opening them is worth.
    """

    def __init__(
        self, network: Network, capacity: Floats, price: Floats, top_price: float = np.inf, tracking: bool = False
    ) -> None:
        self.network, self.appeal, self.top_price = network, network.appeal, top_price
        self.step_seconds = route_round_seconds(network)
        self._tracking, self._total_volume = tracking, network.volume.sum()
        self._work = new_workspace(network.hierarchy)
        self._stack = np.zeros(network.topology.node_count + 2, np.uint32)
        pairs, arcs = len(network.volume), len(price)
        size = pairs, 2 * pairs + 8, int(2 * pairs * network.arcs_per_trip) + 64
        self._buffers = room_for_routes(*size), room_for_routes(*size)
        self.price, self.load = np.where(np.isfinite(price), np.minimum(price, top_price), 0.0), np.zeros(arcs)
        self._arcs = Arcs(
            time=np.where(network.arc_capacity(network.limits.maximum) > 0, network.routing_time, np.inf),
            capacity=np.zeros(arcs),
            price=self.price,
            load=self.load,
            urgency=np.ones(arcs),
            ceiling=top_price,
            smallest=network.load_scale * (0.05 if tracking else SMALLEST),
            most_urgent=1.0 if tracking else MOST_URGENT,
            pressure=np.zeros(arcs),
            stiffness=np.zeros(arcs),
            cost=np.zeros(arcs),
            mark=np.zeros(arcs),
        )
        self.set_capacity(capacity)
        self._run(1, fresh=True)

    def set_capacity(self, capacity: Floats) -> None:
        arc_capacity = self.network.arc_capacity(capacity)
        limited = arc_capacity < self._total_volume
        if not self._tracking:
            self._arcs.time[:] = np.where(arc_capacity > 0, self.network.routing_time, np.inf)
            limited &= arc_capacity > 0
        self._arcs.capacity[:] = np.where(limited, arc_capacity, np.inf)
        self.price *= limited

    def set_appeal(self, appeal: Floats) -> None:
        self.appeal = appeal

    def advance(self, steps: int) -> None:
        self._run(steps, fresh=False)

    def _run(self, rounds: int, fresh: bool) -> None:
        graph, demand = self.network.hierarchy, (self.appeal, self.network.volume)
        while True:
            done, change = run_rounds(graph, self._work, self._buffers, self._stack, self._arcs, demand, rounds, fresh)
            held, spare = self._buffers[done % 2], self._buffers[1 - done % 2]
            rounds -= done
            if rounds:
                spare = room_for_routes(len(self.appeal), len(spare.flow) * 3 // 2, len(spare.arcs) * 3 // 2)
            self._buffers = held, spare
            if not rounds:
                self.last_change = change  # the largest in any price
                return

    def routes(self) -> Routes:
        """A view that the next round overwrites."""
        return Routes.held_in(self._buffers[0])
