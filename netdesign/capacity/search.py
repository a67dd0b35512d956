"""A whole design run: which methods, for how long, and which plan wins."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from netdesign.capacity.blocc import Solver, refine_by_blocc, search_by_blocc
from netdesign.capacity.candidates import Candidate, appraise, from_prices, leaders, prices_give_plans
from netdesign.capacity.evaluate import score
from netdesign.capacity.network import Network
from netdesign.capacity.plan import Plan
from netdesign.capacity.prices import search_prices, tidy
from netdesign.capacity.route_solver import route_round_seconds
from netdesign.capacity.vehicles import in_whole_vehicles
from netdesign.errors import InputError
from netdesign.search.effort import Effort, Stint

Method = Literal["auto", "blocc", "prices"]
PRICES_BEFORE_BLOCC = 0.35  # share of the time, where both run
SCORING_SECONDS = 60.0  # of modelled work, at most, for one plan


@dataclass(frozen=True)
class Design:
    plan: Plan
    methods: list[str]  # in the order they ran


def _in_vehicles(network: Network) -> bool:
    """Whether a stage must round the plan. Without delays, the price search counts vehicles itself."""
    return bool(network.limits.settings.capacity_unit) and network.top_price > 0


def usual_seconds(network: Network, method: Method) -> float:
    """The modelled length of a run without a time limit. It grows more slowly than the scenario."""
    seconds = float(min(0.88 * (network.round_work / 7e-6) ** 0.62, 1e5 * network.round_work, 240.0))
    if method == "blocc":
        return max(seconds, min(7 * seconds, 9.0))
    if prices_give_plans(network) and not _in_vehicles(network) and network.limits.spare_budget == np.inf:
        return max(seconds, min(1.17 * seconds, 1.5)) * (1.0 if network.top_price == np.inf else 1.5)
    return max(1.3 * seconds, min(10 * seconds, 9.0 if prices_give_plans(network) else 12.0))


def scoring_seconds(network: Network) -> float:
    """A model of the time that scoring takes when the prices are only a guess."""
    return 400 * route_round_seconds(network) + 0.005


def _reserve(network: Network, method: Method, time_limit: float) -> float:
    """The time to keep for scoring the best plan."""
    exact = method != "blocc" and prices_give_plans(network) and not _in_vehicles(network)
    last_batches = 0.02 + min(0.05 * time_limit, 0.15) + 20 * network.round_work + 8 * route_round_seconds(network)
    return last_batches + 0.01 * time_limit + (0.0 if exact else min(0.2 * time_limit, 3 * scoring_seconds(network)))


def _candidates(
    network: Network, effort: Effort, rng: np.random.Generator, method: Method, solver: Solver, gamma: float | None
) -> tuple[list[Candidate], list[str]]:
    seconds = effort.remaining * (0.35 if _in_vehicles(network) else 1.0)
    end = effort.remaining - seconds
    if method == "blocc":
        effort.stage = f"BLOCC on {solver}"
        found, methods = search_by_blocc(network, effort, seconds, rng, solver, gamma), [effort.stage]
    else:
        refine = method == "auto" and not prices_give_plans(network)
        found, methods = (
            search_prices(network, effort, seconds * (PRICES_BEFORE_BLOCC if refine else 1.0), rng),
            ["price search"],
        )
        if refine and effort.remaining > 0:
            effort.stage = f"BLOCC on {solver}"
            methods.append(effort.stage)
            found = refine_by_blocc(network, effort, effort.remaining - end, rng, found)
        elif prices_give_plans(network) and not effort.interrupted:
            found[0] = tidy(network, found[0])
    if _in_vehicles(network):
        found = in_whole_vehicles(network, network.limits.settings.capacity_unit or 0.0, found, effort, rng)
        methods.append("whole vehicles")
    return found, methods


def broken_limits(network: Network, plan: Plan) -> list[str]:
    delay = np.zeros(network.topology.link_count + 1)
    np.maximum.at(delay, network.topology.arc_link, np.where(np.isfinite(plan.price), plan.price, 0.0))
    delay, limits = delay[:-1] / network.time_sensitivity, network.limits
    too_long = delay > network.top_price / network.time_sensitivity + 1e-9
    return limits.broken(plan.capacity) + limits.on_link(
        "max_delay", too_long, f"delays of up to {delay.max():.3g} minutes"
    )


def _unattainable(network: Network, closest: Candidate) -> InputError:
    limits = network.limits
    reasons = limits.broken(limits.on_links(closest.level)) or ["existing_capacity: open links cannot be closed"]
    most = network.top_price / network.time_sensitivity
    return InputError(
        f"No plan was found that keeps delays within max_delay = {most:g} minutes, because "
        "links with existing_capacity cannot be closed and need more capacity than the other limits allow. "
        f"The closest plan breaks {'; '.join(reasons)}. Relax that limit, or max_delay."
    )


def design(
    network: Network,
    effort: Effort,
    least: Plan,
    method: Method,
    solver: Solver,
    gamma: float | None,
    seed: int,
    afterwards: float = 0.0,
    seconds: float | None = None,
) -> Design:
    """The best plan found. `least` is the smallest plan that the limits allow, scored.

    `afterwards` is time to leave unused under a time limit.
    `seconds` of modelled work replace the usual amount.
    """
    limits, no_price = network.limits, np.zeros(len(network.time))
    plans = [] if broken_limits(network, least) else [least]
    if plans:
        effort.found(least.utility)
    reserve = afterwards + _reserve(network, method, effort.time_limit or 0.0)
    effort.plan(seconds or usual_seconds(network, method), reserve)
    found: list[Candidate] = []
    methods = ["nothing to choose"]
    if (limits.ceiling > limits.floor).any():
        found, methods = _candidates(network, effort, np.random.default_rng(seed), method, solver, gamma)
    if not plans:  # the least that mends the delays of doing nothing
        found.append(appraise(network, limits.floor, least.price, Stint(effort, 2.0), whole=_in_vehicles(network)))

    effort.stage = "scoring"
    everyone = from_prices(network, no_price)  # exact under any limits that it obeys
    finalists = [(limits.on_links(c.level), c.price, c.utility) for c in leaders([*found, everyone], 3) if not c.excess]
    for capacity, price, estimate in finalists:
        if limits.broken(capacity) or (plans and estimate <= max(plan.utility for plan in plans)):
            continue
        if effort.time_limit and len(plans) > 1 and effort.elapsed > effort.time_limit - afterwards:
            break
        left = (effort.time_limit or np.inf) - effort.elapsed
        watch = effort.allowance(SCORING_SECONDS, 0.85 * max(1 - afterwards / max(left, 1e-9), 0.3))
        plan = score(network, capacity, watch, price)[0]
        if not broken_limits(network, plan):
            plans.append(plan)
    if not plans:
        raise _unattainable(network, leaders(found, 1)[0])
    best = max(plans, key=lambda plan: plan.utility)
    effort.history = [(seconds, utility) for seconds, utility in effort.history if utility < best.utility]
    effort.found(best.utility)
    return Design(best, methods)
