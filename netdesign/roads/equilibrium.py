"""The flows at which no driver has a cheaper route, kept up to date as the roads change."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from netdesign.arrays import Floats
from netdesign.graph.hierarchy import new_workspace
from netdesign.kernels.roads import Forks, Traffic, balance, find_forks, renew
from netdesign.kernels.routes import RouteSet
from netdesign.roads.network import ArcCosts, Roads, Trips

Watch = Callable[[float], bool]  # told the modelled seconds of each round; answers whether to go on

# Modelled seconds on one core, fitted to Sioux Falls, Anaheim and Chicago.
CALL_SECONDS = 2.5e-5
ROUTE_SECONDS = 4.5e-8
ROUTE_ARC_SECONDS = 3e-9
FORK_VISIT_SECONDS = 1.6e-7


@dataclass(frozen=True)
class Balancing:
    """How long a round works on the routes in hand before it looks for new ones."""

    sweeps: int  # at most
    fall: float  # it stops once a sweep gains this share of what the first did


THOROUGH = Balancing(sweeps=100, fall=1e-4)  # the least time to a gap of 1e-10, within a factor of ten in each
TRACKING = Balancing(sweeps=25, fall=1e-3)  # enough to follow capacities that move a tenth at a time
ROUGH = Balancing(sweeps=13, fall=1e-2)
MOST_ROUNDS = 2000  # cities take under 30; this ends a run that rounding keeps from its gap


def _room_for_routes(pairs: int, routes: int, arcs: int) -> RouteSet:
    return RouteSet(
        np.zeros(pairs + 1, np.uint32), np.zeros(routes + 1, np.uint32), np.zeros(arcs, np.uint32), np.zeros(routes)
    )


def _room_for_forks(count: int) -> Forks:
    """`count` is a power of two. The other sizes are in their usual proportion to it, with room to spare."""
    return Forks(
        side_start=np.zeros(2 * count + 1, np.uint32),
        arcs=np.zeros(32 * count, np.uint32),
        key=np.zeros(count, np.int64),
        first_member=np.zeros(count, np.uint32),
        next_member=np.zeros(8 * count, np.uint32),
        member_route=np.zeros(16 * count, np.uint32),
        slots=np.zeros(2 * count, np.uint32),
        moving=np.zeros(count, np.uint32),
        route_key=np.zeros(count, np.uint64),
    )


class Equilibrium:
    """One demand on its routes. Each round starts from the last, so small changes in cost are cheap to follow."""

    def __init__(self, trips: Trips) -> None:
        self.trips, self.gap = trips, np.inf
        arcs, pairs = len(trips.topology.tail), len(trips.volume)
        self._work = new_workspace(trips.hierarchy)
        self._stack = np.zeros(trips.topology.node_count + 2, np.uint32)
        size = pairs, 2 * pairs + 8, int(2 * pairs * trips.arcs_per_route) + 64
        self._held, self._spare = _room_for_routes(*size), _room_for_routes(*size)
        self._forks, self._fork_count = _room_for_forks(1 << (6 + pairs.bit_length() // 2)), 0
        base, scale, power, per_capacity, self.load, self.cost, slope, mark = np.zeros((8, arcs))
        key = np.random.default_rng(0).integers(2**64, size=arcs, dtype=np.uint64)
        self._traffic = Traffic(base, scale, power, per_capacity, self.load, self.cost, slope, key, mark)

    @property
    def routes(self) -> RouteSet:
        """A view that later rounds overwrite."""
        return self._held

    @property
    def pair_cost(self) -> Floats:
        """Each pair's cheapest cost when routes were last sought; inf without a route."""
        return self._work.pair_cost

    def set_costs(self, costs: ArcCosts) -> None:
        """Arcs beyond those in `costs` lead in and out of zones, and are free."""
        traffic, count = self._traffic, len(costs.base)
        traffic.base[:count], traffic.scale[:count] = costs.base, costs.scale
        traffic.power[:count], traffic.per_capacity[:count] = costs.power, costs.per_capacity
        traffic.power[count:] = 1.0

    def copy_flows(self, other: "Equilibrium") -> None:
        self._held = RouteSet(*(part.copy() for part in other.routes))
        self.load[:], self._fork_count = other.load, -1

    def seek_routes(self) -> float:
        """Give each pair its cheapest route, and measure the gap. Returns the modelled seconds."""
        trips = self.trips
        while np.isnan(
            gap := renew(trips.hierarchy, self._work, self._held, self._spare, self._stack, self._traffic, trips.volume)
        ):
            spare = self._spare
            self._spare = _room_for_routes(len(trips.volume), len(spare.flow) * 3 // 2, len(spare.arcs) * 3 // 2)
        self.gap, self._held, self._spare, self._fork_count = max(gap, 0.0), self._spare, self._held, -1
        routes = int(self._held.pair_start[-1])
        walked = int(self._held.arc_start[routes])
        return CALL_SECONDS + trips.path_seconds + ROUTE_SECONDS * routes + ROUTE_ARC_SECONDS * walked

    def balance(self, balancing: Balancing) -> float:
        """Move drivers between the routes in hand. Returns the modelled seconds."""
        while self._fork_count < 0:
            self._fork_count = find_forks(self._held, self._traffic, self._forks)
            if self._fork_count < 0:
                self._forks = _room_for_forks(2 * len(self._forks.key))
        visits = balance(
            self._held.flow, self._traffic, self._forks, self._fork_count, balancing.sweeps, balancing.fall
        )
        return CALL_SECONDS + FORK_VISIT_SECONDS * visits


class Drivers:
    """An equilibrium for each case, all on the same roads."""

    def __init__(self, roads: Roads, like: "Drivers | None" = None) -> None:
        """They start on the routes of `like`, or on none."""
        self.roads, self.cases = roads, [Equilibrium(trips) for trips in roads.cases]
        if like:
            self.copy_flows(like)

    @property
    def load(self) -> Floats:
        """(cases, arcs)"""
        return np.array([case.load[: len(self.roads.arc_link)] for case in self.cases])

    @property
    def gap(self) -> float:
        return max(case.gap for case in self.cases)

    @property
    def all_arrive(self) -> bool:
        return all(np.isfinite(case.pair_cost).all() for case in self.cases)

    def copy_flows(self, other: "Drivers") -> None:
        for case, source in zip(self.cases, other.cases, strict=True):
            case.copy_flows(source)

    def set_costs(self, costs: ArcCosts) -> None:
        for case in self.cases:
            case.set_costs(costs)

    def seek_routes(self) -> float:
        return sum(case.seek_routes() for case in self.cases)

    def balance(self, balancing: Balancing) -> float:
        return sum(case.balance(balancing) for case in self.cases)

    def settle(self, gap: float, watch: Watch) -> None:
        """Run rounds until the relative gap is `gap` or `watch` says stop. `self.gap` is true of the flows left."""
        unsettled, seconds = self.cases, 0.0
        for rounds_left in reversed(range(MOST_ROUNDS)):
            go_on = watch(seconds + sum(case.seek_routes() for case in unsettled)) and rounds_left > 0
            unsettled = [case for case in unsettled if case.gap > gap and (go_on or case.gap == np.inf)]
            if not unsettled:
                return
            seconds = sum(case.balance(THOROUGH) for case in unsettled)
