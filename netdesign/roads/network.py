"""Roads and the trips on them, as the arrays that solvers use. Times are in minutes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from netdesign.arrays import Floats, Ints, floats, sum_by
from netdesign.graph.hierarchy import build_hierarchy, round_work
from netdesign.kernels.paths import Hierarchy
from netdesign.roads.problem import Problem

LEAST_TIME = 1e-12  # in mean times; routes then never go round a loop of links that take no time
SLIVER = 1e-3  # in a pair's mean trips


@dataclass(frozen=True)
class Trips:
    """One case's demand, and the graph that it is routed on."""

    hierarchy: Hierarchy
    volume: Floats  # (K,)
    weight: float

    @cached_property
    def path_work(self) -> float:
        return round_work(self.hierarchy)

    @cached_property
    def arc_keys(self) -> Ints:
        return np.random.default_rng(0).integers(2**64, size=len(self.hierarchy.arc_step), dtype=np.uint64)


@dataclass(frozen=True)
class ArcCosts:
    """What drivers choose by: base + scale (load × per_capacity)^power."""

    base: Floats  # inf where closed
    scale: Floats
    power: Floats
    per_capacity: Floats


@dataclass(frozen=True)
class Roads:
    """An arc is a link in one direction, and has the link's whole capacity. It takes time + delay (v / K)^power.

    Capacities are given by link, and loads by case and arc.
    """

    cases: list[Trips]
    link_count: int
    arc_link: Ints  # (A,) one past the last link for the ways in and out of zones
    time: Floats
    delay: Floats  # at capacity
    power: Floats  # above 0
    toll_minutes: Floats
    minute_value: float

    @cached_property
    def weights(self) -> Floats:
        return floats([trips.weight for trips in self.cases])

    @cached_property
    def routing_time(self) -> Floats:
        return floats(np.maximum(self.time, LEAST_TIME * (self.time.mean() or 1.0)))

    @cached_property
    def most_trips(self) -> float:
        """No road carries more."""
        return max(float(trips.volume.sum()) for trips in self.cases)

    @cached_property
    def sliver(self) -> float:
        """A capacity that opens a road and is of no other use."""
        return SLIVER * min(float(trips.volume.mean()) for trips in self.cases)

    @cached_property
    def pricing_work(self) -> float:
        """A model of numpy's time to go from capacities to costs, and from loads to money."""
        return 1e-4 + 1e-7 * len(self.time) * (1 + len(self.cases)) / 2

    def _per_capacity(self, capacity: Floats) -> Floats:
        """0 where a road is closed or has no limit."""
        return np.append(1 / np.where(capacity > 0, capacity, np.inf), 0.0)[self.arc_link]

    def costs(self, capacity: Floats, own: float = 1.0, social: float = 0.0) -> ArcCosts:
        """`own` times what a driver bears, tolls included, plus `social` times the minutes that a trip costs all."""
        is_open = np.append(capacity > 0, True)[self.arc_link]
        return ArcCosts(
            base=np.where(is_open, (own + social) * self.routing_time + own * self.toll_minutes, np.inf),
            scale=self.delay * (own + social * (self.power + 1)),
            power=self.power,
            per_capacity=self._per_capacity(capacity),
        )

    def delays(self, capacity: Floats, load: Floats) -> Floats:
        return self.delay * (load * self._per_capacity(capacity)) ** self.power

    def vehicle_minutes(self, capacity: Floats, load: Floats) -> Floats:
        """For each case."""
        return np.asarray((load * (self.time + self.delays(capacity, load))).sum(axis=1))

    def time_cost(self, capacity: Floats, load: Floats) -> float:
        return self.minute_value * float(self.weights @ self.vehicle_minutes(capacity, load))

    def delay_costs(self, capacity: Floats, load: Floats) -> Floats:
        """The money lost to congestion on each link."""
        return self.minute_value * self.on_links(self.weights @ (load * self.delays(capacity, load)))

    def relief(self, capacity: Floats, load: Floats) -> Floats:
        """The money that a unit more capacity would save on each arc, if no driver changed route."""
        at_capacity = self.minute_value * self.delay * self.power
        return np.asarray(self.weights @ (load * self._per_capacity(capacity)) ** (self.power + 1) * at_capacity)

    def on_links(self, arc_values: Floats) -> Floats:
        return sum_by(self.arc_link, arc_values, self.link_count + 1)[:-1]


def _trips(problem: Problem, case: int) -> Trips:
    own, whole = problem.cases.of_pair == case, problem.topology
    topology = replace(whole, origin=whole.origin[own], destination=whole.destination[own])
    return Trips(build_hierarchy(topology), floats(problem.volume[own]), float(problem.cases.weights[case]))


def compile_roads(problem: Problem) -> Roads:
    """A power of 0 makes a link's time constant."""
    topology, minute_value = problem.topology, problem.settings.objective.value_of_time / 60
    time, alpha, beta, toll = (
        topology.on_arcs(problem.links[name].to_numpy()) for name in ("travel_time", "bpr_alpha", "bpr_beta", "toll")
    )
    delay = time * alpha
    return Roads(
        cases=[_trips(problem, case) for case in range(len(problem.cases))],
        link_count=topology.link_count,
        arc_link=topology.arc_link,
        time=floats(np.where(beta > 0, time, time + delay)),
        delay=floats(np.where(beta > 0, delay, 0.0)),
        power=floats(np.where((beta > 0) & (delay > 0), beta, 1.0)),
        toll_minutes=floats(toll / minute_value),
        minute_value=minute_value,
    )
