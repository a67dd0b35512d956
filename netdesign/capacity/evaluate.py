"""Scoring capacities: run a solver until its certificate is good enough."""

import numpy as np

from netdesign.arrays import Floats
from netdesign.capacity.certificate import certify
from netdesign.capacity.matrix_solver import MatrixSolver
from netdesign.capacity.network import Delays, Network
from netdesign.capacity.plan import Plan
from netdesign.capacity.route_solver import RouteSolver
from netdesign.model.investments import ROUNDING
from netdesign.search.effort import Watch

DEFAULT_TOLERANCE = 1e-4
SETTLED = 2e-5
PATIENCE_WORK = 0.4  # of modelled work, before a settled answer is taken without its certificate
OVERLOAD = 1e-5
MOST_STEPS = 100_000  # without a tolerance: small networks that have not settled by then never do


def negligible_income(network: Network) -> float:
    """Errors are measured against the income, or against this where there is next to none."""
    return 1e-6 * network.money_scale * float(network.volume.sum())


def _settled(plan: Plan, earlier: Plan) -> bool:
    """Whether the incomes that flows and prices imply agree, and have stopped moving."""
    moves = plan.income - plan.income_at_prices, plan.income_at_prices - earlier.income_at_prices
    return max(map(abs, moves)) <= SETTLED * plan.income


def converge(
    solver: RouteSolver | MatrixSolver, capacity: Floats, watch: Watch, tolerance: float | None = None
) -> tuple[Plan, bool]:
    """The best-certified plan, and whether it converged.

    A `tolerance` bounds `utility_error` as a share of income. The bound is often a hundred times the true
    error, so without one, a long run also ends when its answer has settled.
    """
    network = solver.network
    negligible = negligible_income(network)
    batch = int(np.clip(0.05 / solver.step_work, 1, 1000))
    plan = best = certify(network, capacity, solver.routes(), solver.price)
    done, going = 0, True
    while best.utility_error > (tolerance or DEFAULT_TOLERANCE) * max(best.income, negligible):
        if not going or (tolerance is None and done > MOST_STEPS):
            return best, False
        target = done + max(20, done // 4)
        while going and done < target:
            steps = min(batch, target - done)
            solver.advance(steps)
            done += steps
            going = watch(steps * solver.step_work + 2e-5)
        earlier, plan = plan, certify(network, capacity, solver.routes(), solver.price)
        best = min(plan, best, key=lambda scored: scored.utility_error)
        patient = done < 20_000 and done * solver.step_work < PATIENCE_WORK
        if tolerance is None and going and not patient and _settled(plan, earlier):
            return plan, True
    return best, True


def overloaded(solver: RouteSolver, capacity: Floats) -> bool:
    """Whether a link whose price is at its top carries more than its capacity."""
    excess = solver.load - solver.network.arc_capacity(capacity) * (1 + OVERLOAD)
    return bool((excess[solver.price >= solver.top_price] > 1e-9 * solver.network.load_scale).any())


def score(
    network: Network, capacity: Floats, watch: Watch, price: Floats | None = None, tolerance: float | None = None
) -> tuple[Plan, bool]:
    """Score link capacities on routes, from `price` if there is a good guess."""
    price = np.zeros(len(network.time)) if price is None else price
    if network.delays is not Delays.FREE:
        # Single links' delays need not be unique, so first look for delays that are within the limit.
        capped, calm = RouteSolver(network, capacity, price, network.top_price), 0

        def until_stuck(seconds: float) -> bool:
            nonlocal calm
            stuck = overloaded(capped, capacity) and capped.last_change < 1e-5
            calm = calm + 1 if stuck else 0
            return watch(seconds) and calm < 3

        outcome = converge(capped, capacity, until_stuck, tolerance)
        if not overloaded(capped, capacity):
            return outcome
        price = capped.price
    return converge(RouteSolver(network, capacity, price), capacity, watch, tolerance)


def broken_limits(network: Network, plan: Plan) -> list[str]:
    delay = np.zeros(network.topology.link_count + 1)
    np.maximum.at(delay, network.topology.arc_link, np.where(np.isfinite(plan.price), plan.price, 0.0))
    delay, limits = delay[:-1] / network.time_sensitivity, network.limits
    too_long = delay > network.top_price / network.time_sensitivity + ROUNDING
    return limits.broken(plan.capacity) + limits.on_link(
        "max_delay", too_long, f"delays of up to {delay.max():.3g} minutes"
    )
