"""Roads and the trips on them, as the arrays that solvers use. Times are in minutes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netdesign.arrays import Floats, Ints, floats, sum_by
from netdesign.graph.hierarchy import build_hierarchy, round_seconds
from netdesign.graph.topology import Topology
from netdesign.kernels.paths import Hierarchy

LEAST_TIME = 1e-12  # in mean times; routes then never go round a loop of links that take no time
SLIVER = 1e-3  # in a pair's mean trips


@dataclass(frozen=True)
class Trips:
    """One case's demand, and the graph that it is routed on."""

    topology: Topology
    volume: Floats  # (K,)
    weight: float

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return build_hierarchy(self.topology)

    @cached_property
    def path_seconds(self) -> float:
        return round_seconds(self.hierarchy)

    @property
    def arcs_per_route(self) -> float:
        """A guess, as on a square grid. It sizes buffers, which grow when it is too low."""
        return float(np.sqrt(self.topology.node_count)) / 2 + 1


@dataclass(frozen=True)
class ArcCosts:
    """What drivers choose by: base + scale (load × per_capacity)^power."""

    base: Floats  # inf where closed
    scale: Floats
    power: Floats
    per_capacity: Floats


@dataclass(frozen=True)
class Roads:
    """An arc is a link in one direction, and has the link's whole capacity. It takes time + delay (v / K)^power."""

    cases: list[Trips]
    arc_link: Ints  # (A,)
    time: Floats
    delay: Floats  # at capacity
    power: Floats  # above 0
    toll_minutes: Floats
    minute_value: float

    @cached_property
    def link_count(self) -> int:
        return self.cases[0].topology.link_count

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

    def costs(self, capacity: Floats, own: float = 1.0, social: float = 0.0) -> ArcCosts:
        """`own` times what a driver bears, tolls included, plus `social` times the minutes that a trip costs all."""
        room = capacity[self.arc_link]
        return ArcCosts(
            base=np.where(room > 0, (own + social) * self.routing_time + own * self.toll_minutes, np.inf),
            scale=self.delay * (own + social * (self.power + 1)),
            power=self.power,
            per_capacity=1 / np.where(room > 0, room, np.inf),
        )

    def ratios(self, capacity: Floats, load: Floats) -> Floats:
        """Load over capacity, for each case and arc; 0 where closed."""
        room = capacity[self.arc_link]
        return np.maximum(load, 0.0) / np.where(room > 0, room, np.inf)

    def delays(self, capacity: Floats, load: Floats) -> Floats:
        return self.delay * self.ratios(capacity, load) ** self.power

    def vehicle_minutes(self, capacity: Floats, load: Floats) -> Floats:
        """For each case."""
        return np.asarray((load * (self.time + self.delays(capacity, load))).sum(axis=1))

    def time_cost(self, capacity: Floats, load: Floats) -> float:
        return self.minute_value * float(self.weights @ self.vehicle_minutes(capacity, load))

    def relief(self, capacity: Floats, load: Floats) -> Floats:
        """The money that a unit more capacity would save on each arc, if no driver changed route."""
        return self.weights @ self.ratios(capacity, load) ** (self.power + 1) * self._relief_at_capacity

    @cached_property
    def _relief_at_capacity(self) -> Floats:
        return self.minute_value * self.delay * self.power

    def on_links(self, arc_values: Floats) -> Floats:
        return sum_by(self.arc_link, arc_values, self.link_count)


def build_roads(
    cases: list[Trips], time: Floats, alpha: Floats, beta: Floats, toll: Floats, minute_value: float
) -> Roads:
    """From the links' columns. A power of 0 makes the time constant."""
    topology = cases[0].topology
    link = topology.arc_link[topology.is_real]
    time, delay, beta = time[link], (time * alpha)[link], beta[link]
    return Roads(
        cases=cases,
        arc_link=link,
        time=floats(np.where(beta > 0, time, time + delay)),
        delay=floats(np.where(beta > 0, delay, 0.0)),
        power=floats(np.where((beta > 0) & (delay > 0), beta, 1.0)),
        toll_minutes=floats(toll[link] / minute_value),
        minute_value=minute_value,
    )
