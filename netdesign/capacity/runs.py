"""A search or an evaluation from start to finish: the plan, today, and the plan under other demands."""

from dataclasses import dataclass, field

import numpy as np

from netdesign.arrays import Floats
from netdesign.capacity.evaluate import score
from netdesign.capacity.network import Network, compile_network
from netdesign.capacity.plan import Plan
from netdesign.capacity.problem import Problem
from netdesign.capacity.search import SCORING_SECONDS, design, scoring_seconds
from netdesign.seam import Found, Options
from netdesign.search.effort import Effort

DEMAND_FACTORS = {"less": 0.9, "more": 1.1}
QUICK_SCORING = 1.0  # work, under which other demands are scored unasked
EVALUATION_WORK = 600.0  # at most


@dataclass(frozen=True)
class Design:
    """A scored plan, with what was learnt about it."""

    network: Network
    plan: Plan
    other_demands: dict[str, Plan] | None = None  # by the keys of DEMAND_FACTORS
    project_gains: Floats = field(default_factory=lambda: np.zeros(0))


def _wants_other_demands(network: Network, options: Options) -> bool:
    if options.sensitivity is not None:
        return options.sensitivity
    return scoring_seconds(network) < min(QUICK_SCORING, (options.time_limit or np.inf) / 30)


def _finished(network: Network, plan: Plan, effort: Effort, options: Options) -> Design:
    others = None
    if _wants_other_demands(network, options) and not effort.interrupted:
        effort.stage, others = "other demands", {}
        for (name, factor), share in zip(DEMAND_FACTORS.items(), (0.4, 0.7), strict=True):
            watch = effort.allowance(15 * scoring_seconds(network) + 0.1, share)
            others[name] = score(network.with_demand(factor), plan.capacity, watch, plan.price)[0]
    return Design(network, plan, others, np.full(len(network.limits.investments.project_ids), np.nan))


def search(
    problem: Problem, effort: Effort, options: Options, start: tuple[Floats, Floats | None] | None
) -> Found[Design]:
    network = compile_network(problem)
    limits = network.limits
    today, smallest = (
        score(network, limits.existing, effort.allowance(SCORING_SECONDS, 0.25))[0],
        limits.on_links(limits.floor),
    )
    least = (
        today
        if np.array_equal(smallest, limits.existing)
        else score(network, smallest, effort.allowance(SCORING_SECONDS, 0.25))[0]
    )
    afterwards = 0.02 + 10 * network.round_work + 2e-6 * len(network.volume)
    if _wants_other_demands(network, options):
        afterwards += min(4 * scoring_seconds(network), 0.2 * (options.time_limit or 0.0))
    found = design(
        network, effort, least, options.method, options.solver or "routes", options.gamma, options.seed, afterwards
    )
    converged = not (limits.ceiling > limits.floor).any()
    return Found(_finished(network, found.plan, effort, options), Design(network, today), found.methods, converged)


def evaluate(
    problem: Problem, effort: Effort, options: Options, capacity: Floats, price: Floats | None
) -> Found[Design]:
    network, existing = compile_network(problem), problem.limits.existing
    effort.stage = "scoring"
    effort.plan(3 * scoring_seconds(network), 0.0)
    plan, converged = score(network, capacity, effort.allowance(EVALUATION_WORK), price, options.tolerance)
    today = (
        plan if np.array_equal(capacity, existing) else score(network, existing, effort.allowance(SCORING_SECONDS))[0]
    )
    return Found(_finished(network, plan, effort, options), Design(network, today), ["routes"], converged)
