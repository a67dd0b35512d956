"""Routes, and a plan whose worth has been certified."""

from dataclasses import dataclass

import numpy as np

from netdesign.arrays import Flags, Floats, Ints, offsets, sum_by


@dataclass(frozen=True)
class Routes:
    """Riders on routes, ordered by pair. Each route lists its arcs from the last to the first."""

    pair: Ints  # (R,)
    start: Ints  # (R + 1,) into arcs
    arcs: Ints
    flow: Floats  # (R,)

    def load(self, arc_count: int) -> Floats:
        return sum_by(self.arcs, np.repeat(self.flow, np.diff(self.start)), arc_count)

    def along(self, combine: np.ufunc, arc_values: Floats) -> Floats:
        """Each route's sum, or minimum, of its arcs' values."""
        return np.asarray(combine.reduceat(arc_values[self.arcs], self.start[:-1].astype(np.int64)))

    def select(self, kept: Flags) -> "Routes":
        length = np.diff(self.start)
        return Routes(self.pair[kept], offsets(length[kept]), self.arcs[np.repeat(kept, length)], self.flow[kept])


@dataclass(frozen=True)
class Plan:
    """Capacities and the passengers' response. The true utility is within `utility_error` of `utility`."""

    capacity: Floats  # (L,)
    routes: Routes  # they fit the capacities
    load: Floats  # (A,)
    price: Floats  # (A,) delay in logit units; inf where closed
    riders: Floats  # (K,)
    pair_cost: Floats  # (K,) inf without an open route
    income: float  # fares and rider value
    cost: float
    utility_error: float
    income_at_prices: float  # what the prices alone imply; it meets `income` at equilibrium

    @property
    def utility(self) -> float:
        return self.income - self.cost
