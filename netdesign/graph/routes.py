"""Travellers on routes."""

from dataclasses import dataclass

import numpy as np

from netdesign.arrays import Flags, Floats, Ints, offsets, sum_by
from netdesign.kernels.routes import RouteSet


def room_for_routes(pairs: int, routes: int, arcs: int) -> RouteSet:
    return RouteSet(
        np.zeros(pairs + 1, np.uint32), np.zeros(routes + 1, np.uint32), np.zeros(arcs, np.uint32), np.zeros(routes)
    )


@dataclass(frozen=True)
class Routes:
    """Riders on routes, ordered by pair. Each route lists its arcs from the last to the first."""

    pair: Ints  # (R,)
    start: Ints  # (R + 1,) into arcs
    arcs: Ints
    flow: Floats  # (R,)

    @classmethod
    def held_in(cls, held: RouteSet) -> "Routes":
        """A view of a kernel's buffer, which its next round overwrites."""
        count = held.pair_start[-1]
        pair = np.repeat(np.arange(len(held.pair_start) - 1), np.diff(held.pair_start))
        return cls(pair, held.arc_start[: count + 1], held.arcs[: held.arc_start[count]], held.flow[:count])

    def load(self, arc_count: int) -> Floats:
        return sum_by(self.arcs, np.repeat(self.flow, np.diff(self.start)), arc_count)

    def along(self, combine: np.ufunc, arc_values: Floats) -> Floats:
        """Each route's sum, or minimum, of its arcs' values."""
        return np.asarray(combine.reduceat(arc_values[self.arcs], self.start[:-1].astype(np.int64)))

    def select(self, kept: Flags) -> "Routes":
        length = np.diff(self.start)
        return Routes(self.pair[kept], offsets(length[kept]), self.arcs[np.repeat(kept, length)], self.flow[kept])
