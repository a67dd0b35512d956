"""Random changes to the route of a new line, and an estimate of what each would save the passengers.

A route is a row of stops, with its length in the last cell. Only stops on links count here; they come first.
"""

from typing import NamedTuple

import numpy as np

from netdesign.arrays import Floats, Ints
from netdesign.kernels.jit import helper, signed
from netdesign.kernels.lane_math import filled, greatest, least, total, where
from netdesign.kernels.lanes import load_row, store_row
from netdesign.kernels.strategies import ARRIVE, ATTRACTIVE, LABELS, WAIT, WAITERS

CHANGE_END, SHIFT, REROUTE, NEW_TAIL, SWAP_TAILS, REPLACE, DROP = range(7)
_LONGEST_WAIT = 1e6  # minutes, in place of inf at a stop with no service and so no riders
_NEAR = 3  # stops: how much of a route a local move takes away, and how far it strays
_LEAST_SERVICE_LEFT = 0.3  # of a stop's frequency: riders who lose more than this find another way


class Streets(NamedTuple):
    start: Ints  # (N + 1,) into neighbour
    neighbour: Ints
    minutes: Floats  # (N, N) of the link, or inf
    toward: Ints  # (N, N) [b, a] follows a on the quickest way to b, and is a itself if there is none
    busy: Ints  # (pairs, 2) stops near the ends of trips, listed in proportion to the trips
    most_minutes: float  # one way


@helper
def draw(count: int) -> int:
    return signed(np.random.random() * count)  # noqa: NPY002  (numba keeps one such generator for each thread)


@helper
def copy_route(route: Ints, to: Ints) -> None:
    to[-1] = route[-1]
    for position in range(route[-1]):
        to[position] = route[position]


@helper
def fingerprint(route: Ints) -> float:
    """The same for a route in either direction, and hardly ever for two routes."""
    found = 0.0
    for position in range(1, route[-1]):
        found += ((route[position - 1] + 1.0) * (route[position] + 1.0)) ** 2
    return found


@helper
def _go(streets: Streets, route: Ints, goal: int) -> None:
    """Extend the route to `goal`, by its link if there is one. Coming back to a stop erases the loop."""
    length = signed(route[-1])
    while length < len(route) - 1:
        step = goal
        if length:
            last = route[length - 1]
            step = goal if streets.minutes[last, goal] < np.inf else signed(streets.toward[goal, last])
            if step == last:
                break
        for position in range(length):
            if route[position] == step:
                length = position
                break
        route[length] = step
        length += 1
    route[-1] = length


@helper
def _follow(streets: Streets, route: Ints, other: Ints, backwards: int, first: int, end: int) -> None:
    """Go on along a stretch of another route."""
    for position in range(max(first, 0), min(end, other[-1])):
        _go(streets, route, signed(other[other[-1] - 1 - position if backwards else position]))


@helper
def _stray(streets: Streets, at: int, steps: int) -> int:
    for _ in range(steps):
        at = signed(streets.neighbour[streets.start[at] + draw(signed(streets.start[at + 1] - streets.start[at]))])
    return at


@helper
def round_trip(streets: Streets, route: Ints) -> float:
    """The minutes out and back, once the route is cut to the longest that is allowed."""
    out = back = 0.0
    for position in range(1, route[-1]):
        there, here = route[position - 1], route[position]
        if max(out + streets.minutes[there, here], back + streets.minutes[here, there]) > streets.most_minutes:
            route[-1] = position
            break
        out, back = out + streets.minutes[there, here], back + streets.minutes[here, there]
    return out + back


@helper
def propose(streets: Streets, move: int, route: Ints, other: Ints, changed: Ints, other_changed: Ints) -> None:
    """Write a variant of `route` in `changed`. Only SWAP_TAILS looks at `other`. A failed move leaves no stops."""
    length, backwards, pair = signed(route[-1]), draw(signed(2)), draw(len(streets.busy))
    changed[-1] = other_changed[-1] = 0
    first, cut, rejoin = signed(0), length - draw(signed(_NEAR)), length
    if move == REPLACE:
        _go(streets, changed, signed(streets.busy[pair, 0]))
        cut = 0
    elif move == SHIFT:
        first, cut = 1 + draw(signed(_NEAR)), length
    elif move != CHANGE_END:
        cut = 1 + draw(length)
    _follow(streets, changed, route, backwards, first, cut)
    if not changed[-1]:
        return
    last = signed(changed[changed[-1] - 1])
    if move == SWAP_TAILS:
        other_length, other_backwards = signed(other[-1]), draw(signed(2))
        for position in range(other_length):
            if other[other_length - 1 - position if other_backwards else position] == last:
                _follow(streets, changed, other, other_backwards, position, other_length)
                _follow(streets, other_changed, other, other_backwards, first, position + 1)
                _follow(streets, other_changed, route, backwards, cut, length)
        return
    if move == REROUTE:
        rejoin = cut + draw(signed(_NEAR + 1))
    for _ in range(draw(signed(_NEAR))):
        last = _stray(streets, last, 1 + draw(signed(2)) * draw(signed(_NEAR)))
        _go(streets, changed, last)
    if move == REPLACE or move == NEW_TAIL:  # noqa: SIM109
        _go(streets, changed, signed(streets.busy[pair, 1]))
    _follow(streets, changed, route, backwards, rejoin, length)


@helper
def saving(
    streets: Streets, labels: Floats, blocks: int, routes: Ints, frequency: Floats, penalty: float, sums: Floats
) -> float:
    """The felt minutes saved by adding each of `routes` at its frequency, which is negative to take it away.

    Each stop's wait is worked out again, while the onward times and the riders who wait there stay as they are.
    `sums` has two rows of zeros for each stop, and is left so.
    """
    stops, none = len(streets.minutes), filled(labels, 0.0)
    saved = none
    for block in range(blocks):
        for way in range(2 * len(routes)):
            route, best = routes[way // 2], filled(none, np.inf)
            length, departures, onward = signed(route[-1]), filled(none, frequency[way // 2]), route[0]
            for position in range(length):
                at = route[length - 1 - position if way % 2 else position]
                row, best = (block * stops + at) * LABELS, best + streets.minutes[at, onward]
                advantage = greatest(load_row(labels, row + WAIT) - (best + penalty), 0.0)
                store_row(sums, 2 * at, load_row(sums, 2 * at) + least(advantage, _LONGEST_WAIT) * departures)
                store_row(sums, 2 * at + 1, load_row(sums, 2 * at + 1) + where(none < advantage, departures, 0.0))
                best, onward = least(load_row(labels, row + ARRIVE), best), at
        for number in range(len(routes)):
            for position in range(routes[number, -1]):
                at = routes[number, position]
                row = (block * stops + at) * LABELS
                before = load_row(labels, row + ATTRACTIVE)
                after = greatest(before + load_row(sums, 2 * at + 1), before * _LEAST_SERVICE_LEFT + 1e-9)
                saved = saved + load_row(labels, row + WAITERS) * load_row(sums, 2 * at) / after
                store_row(sums, 2 * at, none)
                store_row(sums, 2 * at + 1, none)
    return float(total(saved))
