"""The price search: a small population of prices, bred by Adam runs and polished by annealing."""

from collections.abc import Callable
from functools import partial

import numpy as np

from netdesign.arrays import Floats
from netdesign.capacity.candidates import Candidate, appraise, closed_prices, from_prices, leaders, note_best
from netdesign.capacity.network import Network
from netdesign.capacity.price_moves import PriceMoves, Recipe
from netdesign.capacity.regions import differing_region, neighbourhood
from netdesign.kernels.prices import DETERRING_PRICE
from netdesign.search.effort import Effort, Stint

# The first starts. Which suits a city cannot be told beforehand.
FIRST_RECIPES = (Recipe(0.1, 0.3), Recipe(0.1, 0.06), Recipe(1.0, 0.3), Recipe(0.25, 0.15))
TRIAL_STEPS = 22  # times the square root of the number of arcs
FRESH_SHARE = 0.15  # of the generations, which start from no parent
HOT, COLD = 0.014, 3e-5  # first temperatures of annealing
MOVES_PER_ARC_TO_MELT = 100  # annealing that starts hot needs about this many to settle again

Task = Callable[[Stint], Candidate]


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


class _Search:
    def __init__(self, network: Network, effort: Effort, rng: np.random.Generator) -> None:
        self.network, self.effort, self.rng = network, effort, rng
        self.moves = PriceMoves(network)
        self.never_open = closed_prices(network, network.limits.ceiling)
        self.population: list[Candidate] = []
        self.tried: list[tuple[Candidate, Recipe]] = []

    def run(self, tasks: list[Task], seconds: float) -> list[Candidate]:
        found = self.effort.run(tasks, seconds)
        self.population = leaders(self.population + found, 8)
        note_best(self.network, self.effort, self.population)
        return found

    def _candidate(self, price: Floats, stint: Stint, averaged: Floats | None = None) -> Candidate:
        network = self.network
        found = from_prices(network, price)
        if self.moves.exact and (found.excess == 0 or network.top_price == 0):
            return found
        # Where limits split riders between routes, no single loading shows the capacities; an average does.
        level = found.level
        if averaged is not None and np.abs(averaged - level).sum() > 0.01 * level.sum():
            level = averaged
        return appraise(network, network.limits.project(level), price, stint)

    def _scoring_share(self) -> float:
        return 0.0 if self.moves.exact else 0.25

    def _within_delay_limit(self, price: Floats, rng: np.random.Generator) -> Floats:
        """Close the links that need more delay than is allowed and carry little, and cap the others."""
        network, (arc, twin) = self.network, self.network.group_arcs
        capped = np.where(np.isinf(self.never_open), np.inf, np.minimum(price, network.top_price))
        wanted, coming = (network.group_peak(network.load(network.routing_time + p).load) for p in (price, capped))
        close = (wanted <= _between(rng, 0.02, 0.7) * coming) & (network.limits.floor == 0)
        capped[arc[close]] = capped[twin[close]] = np.inf
        return capped

    def trial(self, price: Floats, recipe: Recipe, rng: np.random.Generator, stint: Stint) -> Candidate:
        work, top = stint.part(1 - self._scoring_share()), self.network.top_price
        if top < np.inf:
            price = self._within_delay_limit(self.moves.descend(price, recipe, work.part(0.4), capped=False)[0], rng)
            if top > 0:
                price = self.moves.descend(price, Recipe(1.0, 0.05), work.part(0.5))[0]
            return self._candidate(self.moves.anneal(price, 1e-3, work.part(1.0), rng), stint.part(1.0))
        price, averaged = self.moves.descend(price, recipe, work)
        return self._candidate(price, stint.part(1.0), averaged)

    def polish(self, start: Candidate, heat: float, rng: np.random.Generator, stint: Stint) -> Candidate:
        work = stint.part(1 - self._scoring_share())
        price = np.where(np.isinf(closed_prices(self.network, start.level)), np.inf, start.price)
        price = start.price if self.network.top_price == np.inf and self.moves.exact else price
        return self._candidate(self.moves.anneal(price, heat, work, rng), stint.part(1.0))

    def combine(self, donors: list[Candidate], rng: np.random.Generator, stint: Stint) -> Candidate:
        """Give the leader the prices of other plans, a region at a time, wherever that improves it."""
        best = donors[0]
        while stint.spend(self.moves.round_seconds + 4e-4):
            donor = donors[rng.integers(1, len(donors))]
            region = differing_region(self.network, best, donor, rng)
            price = np.where(region, donor.price, best.price)
            level = np.where(region[self.network.group_arcs[0]], donor.level, best.level)
            best = min(best, self._candidate(price, stint, level), key=lambda found: found.rank)
        return best

    def recombine(self, seconds: float) -> None:
        if len(self.population) > 1 and self.effort.remaining > 0:
            self.run(
                [partial(self.combine, self.population, rng) for rng in self.rng.spawn(self.effort.cores)], seconds
            )

    def fresh(self, number: int) -> tuple[Floats, Recipe]:
        rng, price = self.rng, self.never_open.copy()
        if number < len(FIRST_RECIPES):
            return price, FIRST_RECIPES[number]
        for arcs in self.network.group_arcs:
            price[arcs] += 0.3 * self.network.price_scale * rng.random(len(arcs))
        return price, Recipe(
            _between(rng, 0.05, 3), _between(rng, 0.05, 0.4), _between(rng, 0.1, 1), _between(rng, 0.02, 0.2)
        )

    def child(self) -> tuple[Floats, Recipe]:
        """A leader with a few links opened or shut, and a recipe near one that has worked."""
        rng, (arc, twin) = self.rng, self.network.group_arcs
        parent = self.population[int(len(self.population) * rng.random() ** 3)]
        price = np.minimum(parent.price, DETERRING_PRICE)
        shut = parent.level - self.network.limits.floor < 0.01 * self.network.load_scale
        # The links that matter are the barriers, and those whose delay already deters many.
        barrier = shut * (self.network.group_peak(price) > self.network.price_scale)
        rent = ~shut * self.network.group_peak(price) * np.sqrt(parent.level)
        odds = sum(weight / (weight.sum() or 1) for weight in (barrier, rent, np.ones(len(arc))))
        changes = rng.integers(2 + round(0.2 * np.sqrt(len(arc))))
        for group in rng.choice(len(arc), size=changes, p=odds / np.sum(odds)):
            price[arc[group]] = price[twin[group]] = 0.0 if shut[group] else DETERRING_PRICE / 2
        if rng.random() < 0.5:
            price[neighbourhood(self.network, rng)] = 0.0
        self.tried.sort(key=lambda tried: tried[0].rank)
        proven = self.tried[int(min(len(self.tried), 12) * rng.random() ** 3)][1]
        recipe = Recipe(
            gamma=float(np.clip(proven.gamma * _between(rng, 0.5, 3), 0.05, 5)),
            step=float(np.clip(proven.step * _between(rng, 0.3, 2), 0.02, 0.4)),
            firmness=_between(rng, 0.1, 1),
            decay=_between(rng, 0.02, 0.2),
        )
        return price + self.never_open, recipe

    def breed(self, seconds: float) -> None:
        effort, end = self.effort, self.effort.remaining - seconds
        width = effort.cores * -(-len(FIRST_RECIPES) // effort.cores)
        # Prices take about as many steps to settle as the network is wide.
        steps = TRIAL_STEPS * np.sqrt(len(self.network.time))
        trial_seconds = max(2 * steps * self.moves.round_seconds / (1 - self._scoring_share()), 0.004)
        generations = max(2, round(seconds * effort.cores / (width * trial_seconds)))
        for generation in range(generations):
            is_fresh = generation <= generations * FRESH_SHARE
            starts = [self.fresh(len(self.tried) + i) if is_fresh else self.child() for i in range(width)]
            tasks: list[Task] = [partial(self.trial, *start, self.rng.spawn(1)[0]) for start in starts]
            found = self.run(tasks, (effort.remaining - end) / (generations - generation))
            self.tried += [(candidate, recipe) for candidate, (_, recipe) in zip(found, starts, strict=True)]
            if effort.remaining <= max(end, 0):
                break

    def anneal(self, heat: float, seconds: float, waves: int, among: int) -> None:
        end = self.effort.remaining - seconds
        for wave in range(waves):
            if self.effort.remaining <= max(end, 0):
                break
            best = self.population[:among]
            starts = [best[(wave * self.effort.cores + i) % len(best)] for i in range(self.effort.cores)]
            tasks: list[Task] = [partial(self.polish, start, heat, self.rng.spawn(1)[0]) for start in starts]
            self.run(tasks, (self.effort.remaining - end) / (waves - wave))


def _melt_seconds(search: _Search) -> float:
    return MOVES_PER_ARC_TO_MELT * len(search.network.time) * search.moves.round_seconds


def _from_scratch(search: _Search, seconds: float) -> None:
    effort, end = search.effort, search.effort.remaining - seconds
    can_melt = 0.25 * seconds > _melt_seconds(search)
    effort.stage = "searching prices"
    search.breed(seconds * (0.35 if can_melt else 0.85) * (0.5 if search.network.top_price == 0 else 1.0))
    effort.stage = "polishing"
    if can_melt:
        hot = 0.75 * (effort.remaining - end)
        search.anneal(HOT, hot, waves=max(1, int(hot / max(_melt_seconds(search), 0.01))), among=8)
    _finish(search, effort.remaining - end)


def _finish(search: _Search, seconds: float) -> None:
    end = search.effort.remaining - seconds
    search.recombine(0.4 * seconds)
    search.anneal(COLD, search.effort.remaining - end, waves=2, among=1)


def search_prices(network: Network, effort: Effort, seconds: float, rng: np.random.Generator) -> list[Candidate]:
    """The best few candidates found in `seconds`."""
    search, end = _Search(network, effort, rng), effort.remaining - seconds
    # A population settles on one shape of plan, so plenty of time is better spent on several that start afresh.
    restarts = int(seconds / max(40 * _melt_seconds(search), 3.0)) if effort.timed else 1
    if restarts < 2:
        _from_scratch(search, seconds)
        return search.population
    for left in range(restarts, 0, -1):
        afresh = _Search(network, effort, rng)
        _from_scratch(afresh, (effort.remaining - end) / (left + 0.5))
        search.population = leaders(search.population + afresh.population, 8)
        if effort.remaining <= max(end, 0):
            break
    _finish(search, effort.remaining - end)
    return search.population


def tidy(network: Network, candidate: Candidate) -> Candidate:
    """Close the links of an exact plan that carry next to nobody, unless that costs something."""
    arc, twin = network.group_arcs
    for sliver in (1e-3, 1e-5, 1e-7):
        closed, found = candidate.price.copy(), candidate
        for _ in range(3):
            small = (found.level < sliver * network.load_scale) & (network.limits.floor == 0)
            closed[arc[small]] = closed[twin[small]] = np.inf
            found = from_prices(network, closed)
        if found.excess <= candidate.excess and found.utility >= candidate.utility - 1e-6 * abs(candidate.utility):
            return found
    return candidate
