"""The capacities that a continuous search may choose: a box, cut by a budget whose costs may be quadratic."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq

from netdesign.arrays import Floats, Ints


def least_multiplier(excess: Callable[[float], float], guess: float = 1.0) -> float:
    """The least m from 0 up at which `excess`, which falls with m, is not above 0. Huge if there is none."""
    if excess(0.0) <= 0:
        return 0.0
    low, high = 0.0, guess or 1.0
    while excess(high) > 0:
        if high > 1e30:
            return high
        low, high = high, 8 * high
    return float(brentq(excess, low, high, xtol=1e-300, rtol=1e-10, disp=False))


@dataclass(frozen=True)
class Sizes:
    """A group is a link, or two opposite links of one capacity. Its level is that capacity."""

    existing: Floats  # (L,)
    link: Ints  # (G,)
    partner: Ints  # the link again where there is one
    floor: Floats
    ceiling: Floats
    unit_cost: Floats  # x above the floor costs unit_cost x + square_cost x²
    square_cost: Floats
    floor_cost: float  # of the plan with every group at its floor
    spare_budget: float  # what is left after that

    @cached_property
    def is_rigid(self) -> bool:
        return bool((self.ceiling <= self.floor).all())

    @cached_property
    def step_seconds(self) -> float:
        """A model of numpy's time to price the arcs and move the levels once. A budget takes a dozen tries."""
        return (1e-4 + 1e-7 * len(self.existing)) * (1 if self.spare_budget == np.inf else 2)

    def on_links(self, level: Floats) -> Floats:
        capacity = self.existing.copy()
        capacity[self.link] = capacity[self.partner] = level
        return capacity

    def total(self, link_values: Floats) -> Floats:
        """Each group's sum."""
        return link_values[self.link] + np.where(self.link == self.partner, 0.0, link_values[self.partner])

    def spending(self, level: Floats) -> Floats:
        added = level - self.floor
        return added * (self.unit_cost + self.square_cost * added)

    def cost(self, level: Floats) -> float:
        return self.floor_cost + float(self.spending(level).sum())

    def marginal_cost(self, level: Floats) -> Floats:
        return self.unit_cost + 2 * self.square_cost * (level - self.floor)

    def clip(self, level: Floats) -> Floats:
        return np.minimum(np.maximum(level, self.floor), self.ceiling)

    def newton_step(self, level: Floats, bend: Floats, pull: Floats, largest_move: float) -> Floats:
        """1 / curvature, but so that `pull` moves no level by more than a share of itself.

        `bend` is each link's curvature of the cost of time, times its capacity.
        """
        size = np.where(level > 0, level, 1.0)
        resistance = np.maximum(self.total(bend) / size + 2 * self.square_cost, np.abs(pull) / (largest_move * size))
        return np.divide(1.0, resistance, out=np.zeros(len(level)), where=resistance > 1e-200)

    def project(self, level: Floats, metric: Floats | float = 1.0) -> tuple[Floats, float]:
        """The nearest levels within the budget, in the norm Σ difference² / metric, and the budget's multiplier."""
        if self.spare_budget == np.inf:
            return self.clip(level), 0.0
        added, pace, damping = level - self.floor, metric * self.unit_cost, 2 * metric * self.square_cost

        def at(multiplier: float) -> Floats:
            return self.clip(self.floor + (added - multiplier * pace) / (1 + multiplier * damping))

        multiplier = least_multiplier(lambda m: self.spending(at(m)).sum() - self.spare_budget)
        return self.shrink(at(multiplier)), multiplier

    def shrink(self, level: Floats) -> Floats:
        """Scale what is bought down to the budget, a hair under it so that any order of adding up fits."""
        spending, allowed = self.spending(level), max(self.spare_budget, 0.0) * (1 - 1e-13)
        if spending.sum() <= allowed:
            return level
        return np.where(spending > 0, self.floor + (level - self.floor) * (allowed / spending.sum()), level)
