"""Plans under consideration, and the quick scoring that ranks them."""

from dataclasses import dataclass

import numpy as np

from netdesign.arrays import Floats
from netdesign.capacity.certificate import certify
from netdesign.capacity.evaluate import overloaded
from netdesign.capacity.network import Network
from netdesign.capacity.route_solver import RouteSolver
from netdesign.search.effort import Effort, Stint

CERTIFY_ROUNDS = 3  # a certificate costs about as much as this many rounds


@dataclass(frozen=True)
class Candidate:
    level: Floats  # (G,) capacity of each group
    price: Floats  # (A,) near the equilibrium's
    utility: float  # an estimate, for ranking only
    excess: float = 0.0  # how far it is over the budget or the largest capacities, as a share

    @property
    def rank(self) -> tuple[float, float]:
        """Lower is better."""
        return self.excess, -self.utility


def prices_give_plans(network: Network) -> bool:
    """Whether the loads under any allowed prices obey the limits on single links, and so are exact plans."""
    limits, (arc, twin) = network.limits, network.group_arcs
    fixed = limits.ceiling == 0
    plain = (arc == twin) & (limits.floor == 0) & (limits.ceiling == np.inf)
    return network.top_price == 0 or bool((plain | fixed).all())


def _excess(network: Network, level: Floats) -> float:
    limits = network.limits
    spent = limits.spending(level)
    over_budget = 1 - limits.spare_budget / spent if spent > limits.spare_budget else 0.0
    return over_budget + float(np.maximum(level - limits.ceiling, 0).sum() / (level.sum() or 1.0))


def from_prices(network: Network, price: Floats) -> Candidate:
    """The capacities that carry everyone who rides at these prices."""
    limits, loading = network.limits, network.load(network.routing_time + price)
    level = network.group_peak(loading.load)
    level = limits.round_up(level) if network.top_price == 0 else np.maximum(level, limits.floor)
    utility = network.worth @ loading.riders - limits.link_costs(limits.on_links(level)).sum()
    return Candidate(level, price, float(utility), _excess(network, level))


def closed_prices(network: Network, level: Floats) -> Floats:
    return np.where(network.arc_capacity(network.limits.on_links(level)) > 0, 0.0, np.inf)


def _settle(solver: RouteSolver, stint: Stint, rounds: int) -> None:
    batch = int(np.clip(0.05 / solver.step_seconds, 1, 15))
    for _ in range(0, rounds, batch):
        solver.advance(batch)
        if not stint.spend(batch * solver.step_seconds + 2e-5) or solver.last_change < 1e-7:
            break


def appraise(network: Network, level: Floats, price: Floats, stint: Stint, whole: bool = False) -> Candidate:
    """Score group capacities roughly, after raising those whose delay would pass `max_delay`.

    With `whole`, capacities rise in whole vehicles, and vehicles that would run empty are taken off.
    """
    limits = network.limits
    if network.top_price == 0:
        stint.spend(network.round_work + 1e-4)
        return from_prices(network, closed_prices(network, level))
    solver = RouteSolver(network, limits.on_links(level), price, network.top_price)
    _settle(solver, stint, 300)
    for attempt in range(12):
        if not overloaded(solver, limits.on_links(level)):
            break
        # Each raise draws more riders to the next link, so overshoot more each time.
        at_top = network.group_peak(solver.price) >= network.top_price
        needed = network.group_peak(solver.load) * (1 + 1e-4 * 2**attempt)
        needed = np.where(at_top, np.maximum(level, needed), level)
        level = limits.round_up(needed) if whole else needed
        solver.set_capacity(limits.on_links(level))
        _settle(solver, stint, 150)
    plan = certify(network, limits.on_links(level), solver.routes(), solver.price)
    stint.spend(CERTIFY_ROUNDS * solver.step_seconds + 4e-4)
    if whole:
        idle = network.group_peak(solver.price) == 0
        level = np.where(idle, np.minimum(level, limits.round_up(network.group_peak(solver.load))), level)
    utility = plan.income - limits.link_costs(limits.on_links(level)).sum()
    return Candidate(level, solver.price, float(utility), _excess(network, level))


def leaders(candidates: list[Candidate], count: int) -> list[Candidate]:
    """The best few, leaving out those that only repeat a better one."""
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda found: found.rank):
        if len(kept) < count and all(
            np.abs(candidate.level - other.level).sum() > 0.01 * other.level.sum() for other in kept
        ):
            kept.append(candidate)
    return kept


def note_best(network: Network, effort: Effort, candidates: list[Candidate]) -> None:
    """Add the best candidate to the search's history, if it obeys the limits."""
    best = min(candidates, key=lambda found: found.rank)
    if not network.limits.broken(network.limits.on_links(best.level)):
        effort.found(best.utility)
