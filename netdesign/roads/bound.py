"""A proved floor under the total cost of every plan.

A planner who could also route the drivers would face a convex problem, and no plan does better than its optimum.
That optimum is approached by turns: a round under marginal costs, then a Newton step on the capacities. The proof
does not depend on how near that gets. It is the Lagrangian dual, which is a floor at any prices on the arcs.
"""

from dataclasses import dataclass

import numpy as np

from netdesign.arrays import Floats
from netdesign.roads.equilibrium import ROUGH, Balancing, Drivers, Watch
from netdesign.roads.network import Roads
from netdesign.roads.sizes import Sizes, least_multiplier


@dataclass(frozen=True)
class Relaxing:
    """How far the convex problem is solved."""

    tolerance: float = 2e-5  # between the floor and the optimum, which is itself a percent or so from the best plan
    most_rounds: int = 80
    steps_per_round: int = 4  # on the routes in hand, which costs little beside finding new ones
    largest_move: float = 0.5  # of a capacity, in one step
    balancing: Balancing = ROUGH


@dataclass(frozen=True)
class Capital:
    """The capital budget, with each group's capital cost spread over the capacity that it may gain."""

    rate: Floats  # (G,)
    spare: float


@dataclass(frozen=True)
class Bound:
    total_cost: float  # no plan has less
    level: Floats  # near the best, were drivers routed for the common good


class _Relaxation:
    def __init__(self, roads: Roads, sizes: Sizes, capital: Capital, drivers: Drivers, relaxing: Relaxing) -> None:
        self.roads, self.sizes, self.capital, self.drivers, self.relaxing = roads, sizes, capital, drivers, relaxing
        self.least = sizes.clip(np.full(len(sizes.link), roads.sliver))  # a closed road would have no price
        self.level = np.where(sizes.floor > 0, sizes.floor, sizes.clip(np.full(len(sizes.link), roads.most_trips)))
        self.budget_price, self.capital_price = 0.0, 0.0
        lowest = np.full(roads.link_count, np.inf)
        np.minimum.at(lowest, roads.arc_link, np.where(roads.delay > 0, roads.power, np.inf))
        self.lowest_power = np.minimum(lowest[sizes.link], lowest[sizes.partner])

    def _route_for_all(self, level: Floats) -> None:
        self.drivers.set_costs(self.roads.costs(self.sizes.on_links(level), own=0.0, social=1.0))

    def _relief(self, level: Floats) -> Floats:
        return self.roads.relief(self.sizes.on_links(level), self.drivers.load)

    def step(self) -> float:
        """Balance the routes, then move the capacities. Returns the modelled seconds."""
        roads, sizes, capital, level = self.roads, self.sizes, self.capital, self.level
        self._route_for_all(level)
        seconds = self.drivers.balance(self.relaxing.balancing)
        relief = self._relief(level)
        gradient = sizes.marginal_cost(level) - sizes.total(roads.on_links(relief))
        pull = gradient + self.budget_price * sizes.marginal_cost(level) + self.capital_price * capital.rate
        size = sizes.newton_step(level, roads.on_links(relief * (roads.power + 1)), pull, self.relaxing.largest_move)

        def moved(capital_price: float) -> tuple[Floats, float]:
            return sizes.project(level - size * (gradient + capital_price * capital.rate), size)

        if capital.spare < np.inf:
            self.capital_price = least_multiplier(
                lambda price: capital.rate @ (moved(price)[0] - sizes.floor) - capital.spare, self.capital_price
            )
        following, self.budget_price = moved(self.capital_price)
        self.level = np.maximum(following, self.least)
        return seconds + sizes.step_seconds

    def prove(self) -> tuple[float, float]:
        """Seek routes at the present prices. Returns the dual's value there, and the modelled seconds.

        At a price p, the least of V v t(v) − p v over an arc's flow v is −relief × capacity, with the relief at the
        load that has the marginal cost p. So each group's part is a parabola in its level.
        """
        roads, sizes = self.roads, self.sizes
        unit = (1 + self.budget_price) * sizes.unit_cost + self.capital_price * self.capital.rate
        square = (1 + self.budget_price) * sizes.square_cost
        # Where capacity has no ceiling, the prices must not make it worth more than it costs.
        relief = sizes.total(roads.on_links(self._relief(self.level)))
        endless = np.isinf(sizes.ceiling) & (square == 0) & (relief > unit * (1 - 1e-9))
        with np.errstate(divide="ignore", invalid="ignore"):
            wider = self.level * (relief / unit * (1 + 1e-9)) ** (1 / (self.lowest_power + 1))
        level = np.where(endless & (relief > 0), wider, self.level)
        self._route_for_all(level)
        seconds = self.drivers.seek_routes()
        if not self.drivers.all_arrive:
            return np.inf, seconds
        if self.drivers.gap == np.inf:  # the loads have changed since the prices were set
            return -np.inf, seconds

        link_relief = roads.on_links(self._relief(level))
        surplus = np.maximum(sizes.total(link_relief) - unit, 0.0)
        with np.errstate(divide="ignore", invalid="ignore"):
            added = np.where(surplus > 0, np.minimum(surplus / (2 * square), sizes.ceiling - sizes.floor), 0.0)
        at_floor = float(link_relief @ np.nan_to_num(sizes.on_links(sizes.floor), posinf=0.0))
        travel = sum(case.trips.weight * float(case.trips.volume @ case.pair_cost) for case in self.drivers.cases)
        value = roads.minute_value * travel - at_floor - float(added @ (surplus - square * added)) + sizes.floor_cost
        value -= self.budget_price * sizes.spare_budget if self.budget_price else 0.0
        value -= self.capital_price * self.capital.spare if self.capital_price else 0.0
        return value, seconds

    def total_cost(self) -> float:
        capacity = self.sizes.on_links(self.level)
        return self.roads.time_cost(capacity, self.drivers.load) + self.sizes.cost(self.level)


def least_total_cost(
    roads: Roads,
    sizes: Sizes,
    drivers: Drivers,
    watch: Watch,
    capital: Capital | None = None,
    relaxing: Relaxing = Relaxing(),
) -> Bound:
    """The floor for plans within `sizes`: inf if even the widest leaves trips without a road. It moves `drivers`."""
    capital = capital or Capital(np.zeros(len(sizes.link)), np.inf)
    relaxation, best = _Relaxation(roads, sizes, capital, drivers, relaxing), sizes.floor_cost
    for rounds in range(relaxing.most_rounds):
        value, seconds = relaxation.prove()
        best = max(best, value)
        is_near = rounds > 1 and abs(relaxation.total_cost() - best) <= relaxing.tolerance * best
        if not watch(seconds) or is_near or best == np.inf:
            break
        watch(sum(relaxation.step() for _ in range(1 if sizes.is_rigid else relaxing.steps_per_round)))
    return Bound(best, relaxation.level)
