"""Simulated annealing over the routes of new lines, with every line's frequency following along.

The new lines come last, each with two patterns that have room for the longest route.
"""

from typing import NamedTuple

import numpy as np

from netdesign.arrays import Floats, Ints
from netdesign.kernels.jit import helper, kernel, signed
from netdesign.kernels.line_moves import DROP, REPLACE, SWAP_TAILS, Streets, draw, propose, round_trip, saving
from netdesign.kernels.strategies import FARES, SURPLUS, Service, Tally, Trips, Workspace, assign

FREQUENCY, VEHICLES, YIELD, NEXT, UTILITY = range(5)  # the rows of Plan.values
_HALVINGS = 24  # in the search for a limit's price
_MOST_STEPS = 3  # on the frequencies, for one move
_OPTIMISM = 2.0  # further steps may give this many times what the next one promises
_CROWDING_RAMP = 5.0  # relief counts from 10% below capacity, and in full from 10% above


class Plan(NamedTuple):
    routes: Ints  # (new lines, longest + 1)
    values: Floats  # (5, L): VEHICLES are per departure, YIELD is one more vehicle's benefit, UTILITY is in cell 0


class Terms(NamedTuple):
    line: Ints  # (P,)
    share: Floats  # (P,)
    places: Floats  # (P,) per period for one departure an hour; 0 for no limit
    least: Floats  # (L,)
    most: Floats
    vehicle_cost: Floats  # (L,) per period
    use: Floats  # (limits, L) what a vehicle takes of each limit
    room: Floats  # (limits,)
    price: Floats  # (L,) scratch
    vehicles_per_minute: float  # of a round trip, for one departure an hour
    least_vehicles: float  # of a new line
    penalty: float  # for boarding
    value_of_time: float
    minute_worth: float  # what saving a rider a minute brings, with the fares that it attracts
    crowding_cost: float


class Screen(NamedTuple):
    """Variants of one move are priced against the present plan, and only the best is scored."""

    moves: Ints  # each kind of move, as often as it should be tried
    variants: float  # the most; the number is drawn so that few are as likely as many
    routes: Ints  # (4, longest + 1) one or two new routes, each followed by the one that it replaces
    frequency: Floats  # (4,)
    sums: Floats
    labels: Floats  # the present plan's


@helper
def _copy(plan: Plan, to: Plan) -> None:
    for route in range(len(plan.routes)):
        for position in range(plan.routes.shape[1]):
            to.routes[route, position] = plan.routes[route, position]
    for row in range(len(plan.values)):
        for line in range(plan.values.shape[1]):
            to.values[row, line] = plan.values[row, line]


@helper
def _score(
    service: Service, trips: Trips, work: Workspace, tally: Tally, terms: Terms, streets: Streets, plan: Plan
) -> None:
    """One pass, for the plan's UTILITY and each line's YIELD."""
    values, patterns, load, minutes = plan.values, len(terms.line), tally.load, service.minutes
    for way in range(2 * len(plan.routes)):
        route, pattern = plan.routes[way // 2], patterns - 1 - (2 * len(plan.routes) - 1 - way)
        first, length = signed(service.first_call[pattern]), signed(route[-1])
        service.end_call[pattern], onward = first + length, route[0]
        for position in range(length - 1, -1, -1):
            at = route[length - 1 - position if way % 2 else position]
            service.stop[first + position], minutes[first + position], onward = at, streets.minutes[at, onward], at
    for pattern in range(patterns):
        service.frequency[pattern] = terms.share[pattern] * values[FREQUENCY, terms.line[pattern]]
        tally.gain[pattern] = values[YIELD, terms.line[pattern]] = 0.0
    tally.totals[FARES] = tally.totals[SURPLUS] = 0.0
    assign(service, trips, work, tally, signed(0), len(trips.row_start) - 1, np.float64(0.0))
    utility = tally.totals[FARES] + terms.value_of_time * tally.totals[SURPLUS]
    for pattern in range(patterns):
        line, frequency, benefit = (
            terms.line[pattern],
            service.frequency[pattern],
            tally.gain[pattern] * terms.minute_worth,
        )
        for call in range(service.first_call[pattern], service.end_call[pattern] if len(load) else np.uint32(0)):
            places = terms.places[pattern] * frequency
            if places > 0 and call + 1 < service.end_call[pattern]:
                utility -= terms.crowding_cost * minutes[call] * max(load[call] - places, 0.0)
                crowded = min(max(0.5 + _CROWDING_RAMP * (load[call] / places - 1), 0.0), 1.0)
                benefit += crowded * terms.crowding_cost * minutes[call] * terms.places[pattern]
            load[call] = 0.0
        if frequency > 0:
            values[YIELD, line] += terms.share[pattern] * benefit / values[VEHICLES, line]
    for line in range(len(terms.least)):
        utility -= terms.vehicle_cost[line] * values[VEHICLES, line] * values[FREQUENCY, line]
    values[UTILITY, 0] = utility


@helper
def _aim(terms: Terms, plan: Plan, limit: int, price: float) -> float:
    """Set NEXT as if this limit had this price too. Returns what it then takes of the limit."""
    values, used, first_new = plan.values, 0.0, len(terms.least) - len(plan.routes)
    for line in range(len(terms.least)):
        aim = values[FREQUENCY, line]
        if aim > 0:
            ratio = np.sqrt(
                (values[YIELD, line] + 1e-30) / (terms.price[line] + price * terms.use[limit, line] + 1e-30)
            )
            least = max(terms.least[line], terms.least_vehicles / values[VEHICLES, line] * (line >= first_new))
            aim = min(max(aim * min(ratio * np.sqrt(ratio), 4.0), least), terms.most[line])
        values[NEXT, line] = aim
        used += aim * values[VEHICLES, line] * terms.use[limit, line]
    return used


@helper
def _step(terms: Terms, plan: Plan) -> float:
    """Move each frequency by (yield / price) ^ ¾, within the limits, in NEXT. Returns the utility that this promises."""
    values, promise = plan.values, 0.0
    for line in range(len(terms.least)):
        terms.price[line] = terms.vehicle_cost[line]
    for limit in range(len(terms.room)):
        if _aim(terms, plan, limit, np.float64(0.0)) > terms.room[limit]:
            low, high = 0.0, 1.0
            while _aim(terms, plan, limit, high) > terms.room[limit]:
                low, high = high, 8 * high
                if high > 1e15:
                    return -np.inf
            for _ in range(_HALVINGS):
                middle = (low + high) / 2
                low, high = (middle, high) if _aim(terms, plan, limit, middle) > terms.room[limit] else (low, middle)
            _aim(terms, plan, limit, high)
            for line in range(len(terms.least)):
                terms.price[line] += high * terms.use[limit, line]
    for line in range(len(terms.least)):
        now, then = values[FREQUENCY, line], values[NEXT, line]
        if now > 0:  # waits fall as 1 / frequency
            promise += (
                (then - now) * values[VEHICLES, line] * (values[YIELD, line] * now / then - terms.vehicle_cost[line])
            )
    return promise


@helper
def _change(terms: Terms, streets: Streets, screen: Screen, blocks: int, plan: Plan, trial: Plan) -> bool:
    """Make `trial` the best of some variants of one move. A changed line keeps its vehicles."""
    values, routes, count = plan.values, screen.routes, len(plan.routes)
    first_new, number, move = len(terms.least) - count, draw(count), signed(screen.moves[draw(len(screen.moves))])
    running = vehicles = benefit = 1e-9
    for line in range(len(terms.least)):
        running += values[FREQUENCY, line] > 0
        vehicles += values[FREQUENCY, line] * values[VEHICLES, line]
        benefit += values[FREQUENCY, line] * values[VEHICLES, line] * values[YIELD, line]
    move = move if values[FREQUENCY, first_new + number] > 0 else REPLACE
    _copy(plan, trial)
    if move == DROP:
        trial.routes[number, -1] = trial.values[FREQUENCY, first_new + number] = 0
        return True
    variants, best, chosen = signed(screen.variants ** np.random.random()), -np.inf, number  # noqa: NPY002
    for _ in range(variants):
        other, changes = draw(count), 2 if move == SWAP_TAILS else 1
        propose(streets, move, plan.routes[number], plan.routes[other], routes[0], routes[2])
        valid, same = move != SWAP_TAILS or other != number, True
        for change in range(changes):
            which, new = other if change else number, routes[2 * change]
            old, line, needs = (
                plan.routes[which],
                first_new + which,
                round_trip(streets, new) * terms.vehicles_per_minute,
            )
            had = values[FREQUENCY, line] * values[VEHICLES, line] or max(vehicles / running, 1.0)
            screen.frequency[2 * change], screen.frequency[2 * change + 1] = had / needs, -values[FREQUENCY, line]
            valid, forwards, backwards = valid and needs > 0, new[-1] == old[-1], new[-1] == old[-1]
            routes[2 * change + 1, -1] = old[-1]
            for position in range(old[-1]):
                routes[2 * change + 1, position] = old[position]
                forwards &= new[position] == old[position]
                backwards &= new[old[-1] - 1 - position] == old[position]
            same &= forwards or backwards
        if valid and not same:
            saved = saving(
                streets,
                screen.labels,
                blocks * (variants > 1),
                routes,
                screen.frequency[: 2 * changes],
                terms.penalty,
                screen.sums,
            )
            if saved > best:
                best = saved
                for change in range(-1, changes):  # -1 puts back the partner of an earlier best
                    which = chosen if change < 0 else other if change else number
                    route, line = plan.routes[which] if change < 0 else routes[2 * change], first_new + which
                    for position in range(len(route)):
                        trial.routes[which, position] = route[position]
                    trial.values[VEHICLES, line] = round_trip(streets, route) * terms.vehicles_per_minute
                    trial.values[FREQUENCY, line] = (
                        values[FREQUENCY, line] if change < 0 else screen.frequency[2 * change]
                    )
                chosen = other
    if not values[FREQUENCY, first_new + number]:
        trial.values[YIELD, first_new + number] = max(benefit / vehicles, terms.vehicle_cost[-1])
    return best > -np.inf


@kernel
def anneal(
    service: Service,
    trips: Trips,
    work: Workspace,
    tally: Tally,
    terms: Terms,
    streets: Streets,
    screen: Screen,
    plans: tuple[Plan, Plan, Plan],
    passes: int,
    temperature: float,
    seed: int,
) -> int:
    """Make about `passes` passes. `plans` are the present one, a trial, and the best seen. Returns the passes made."""
    np.random.seed(seed)  # noqa: NPY002
    (plan, trial, best), made, tried = plans, 0, 0
    while made < passes and tried < 10 * passes:
        tried += 1
        fresh = plan.values[UTILITY, 0] == -np.inf  # not scored yet
        if fresh:
            _copy(plan, trial)
        elif (
            not _change(terms, streets, screen, len(trips.row_start) - 1, plan, trial) or _step(terms, trial) == -np.inf
        ):
            continue
        bar = plan.values[UTILITY, 0] + temperature * np.log(1 - np.random.random())  # noqa: NPY002
        for _ in range(1 if fresh else _MOST_STEPS):
            for line in range(0 if fresh else len(terms.least)):
                trial.values[FREQUENCY, line] = trial.values[NEXT, line]
            _score(service, trips, work, tally, terms, streets, trial)
            made += 1
            promise = _step(terms, trial)
            if trial.values[UTILITY, 0] + _OPTIMISM * promise < bar or promise < temperature / _OPTIMISM:
                break
        if trial.values[UTILITY, 0] > bar:
            _copy(trial, plan)
            for cell in range(len(tally.labels)):
                screen.labels[cell] = tally.labels[cell]
            if plan.values[UTILITY, 0] > best.values[UTILITY, 0]:
                _copy(plan, best)
    return made
