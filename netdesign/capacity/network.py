"""A scenario as the arrays that solvers use. Times and prices are in logit units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from netdesign.arrays import Floats, Ints, floats
from netdesign.graph.hierarchy import build_hierarchy, new_workspace, round_seconds
from netdesign.graph.topology import Topology
from netdesign.kernels.paths import Hierarchy, load_blocks, set_costs
from netdesign.model.limits import Limits
from netdesign.model.scenario import Scenario


@dataclass(frozen=True)
class Loading:
    """Everyone who wants to ride, on a cheapest route."""

    load: Floats  # (A,)
    riders: Floats  # (K,)
    pair_cost: Floats  # (K,) inf without a route


@dataclass(frozen=True)
class Network:
    topology: Topology
    hierarchy: Hierarchy
    limits: Limits
    time_sensitivity: float
    time: Floats  # (A,)
    volume: Floats  # (K,)
    appeal: Floats  # the network's advantage before its own time is counted
    worth: Floats  # of a rider: the fare and the rider value

    def with_demand(self, factor: float) -> "Network":
        return replace(self, volume=self.volume * factor)

    def load(self, cost: Floats) -> Loading:
        """One round of shortest paths under arc costs."""
        work, load = new_workspace(self.hierarchy), np.empty(len(cost))
        set_costs(self.hierarchy, work, cost)
        load_blocks(self.hierarchy, work, self.appeal, self.volume, (0, len(self.hierarchy.pair_start) - 1), load)
        return Loading(load, work.riders, work.pair_cost)

    def arc_capacity(self, capacity: Floats) -> Floats:
        return self.topology.on_arcs(capacity, np.inf)

    def group_peak(self, arc_values: Floats) -> Floats:
        """The larger value of each group's arcs."""
        arc, twin = self.group_arcs
        return np.asarray(np.maximum(arc_values[arc], arc_values[twin]))

    def group_sum(self, arc_values: Floats) -> Floats:
        arc, twin = self.group_arcs
        return arc_values[arc] + np.where(arc == twin, 0.0, arc_values[twin])

    @cached_property
    def group_arcs(self) -> tuple[Ints, Ints]:
        """The two arcs that share each group's capacity; the same arc twice where there is one."""
        last_arc = np.zeros(self.topology.link_count + 1, dtype=np.int64)
        np.maximum.at(last_arc, self.topology.arc_link, np.arange(len(self.time)))
        return self.limits.link, last_arc[self.limits.partner]

    @cached_property
    def routing_time(self) -> Floats:
        """Times with a trace of the building cost, so that of equal routes the cheapest to build is taken."""
        cost = self.topology.on_arcs(np.where(np.isinf(self.limits.existing), 0.0, self.limits.link_cost))
        return floats(self.time + 1e-11 * max(self.time.mean(), 0.01) * (0.1 + cost / (cost.mean() or 1.0)))

    @cached_property
    def free_flow(self) -> Loading:
        """The loading with every link open that may be, and no delay."""
        return self.load(np.where(self.arc_capacity(self.limits.maximum) > 0, self.routing_time, np.inf))

    @cached_property
    def top_price(self) -> float:
        delay = self.limits.settings.max_delay
        return np.inf if delay is None else self.time_sensitivity * delay

    @cached_property
    def arcs_per_trip(self) -> float:
        riders = self.free_flow.riders.sum()
        return float(self.free_flow.load.sum() / riders) if riders > 0 else 1.0

    @cached_property
    def price_scale(self) -> float:
        """A price that matters: a link's usual time, kept to where a trip's worth of them moves the logit."""
        return float(np.clip(self.time.mean(), 1 / self.arcs_per_trip, 4 / self.arcs_per_trip))

    @cached_property
    def money_scale(self) -> float:
        return float(self.volume @ self.worth / self.volume.sum()) or 1.0

    @cached_property
    def load_scale(self) -> float:
        return float(self.group_peak(self.free_flow.load).sum() / max(len(self.limits.link), 1)) or 1.0

    @cached_property
    def round_seconds(self) -> float:
        return round_seconds(self.hierarchy)


def compile_network(scenario: Scenario) -> Network:
    pairs, settings, topology = scenario._pairs, scenario._settings, scenario._topology
    choice, fare = settings.choice, pairs["fare"].to_numpy()
    return Network(
        topology=topology,
        hierarchy=build_hierarchy(topology),
        limits=scenario._limits,
        time_sensitivity=choice.time_sensitivity,
        time=floats(topology.on_arcs(choice.time_sensitivity * scenario._links["travel_time"].to_numpy())),
        volume=floats(pairs["volume"]),
        appeal=floats(choice.time_sensitivity * pairs["alt_time"] - choice.fare_sensitivity * fare + choice.constant),
        worth=floats(fare + settings.objective.rider_value),
    )
