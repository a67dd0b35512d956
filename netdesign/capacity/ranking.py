"""What each project adds to a plan, for projects.csv."""

from functools import partial

import numpy as np

from netdesign.arrays import Flags, Floats, Ints
from netdesign.capacity.evaluate import score
from netdesign.capacity.network import Network
from netdesign.capacity.plan import Plan
from netdesign.capacity.route_solver import RouteSolver
from netdesign.model.link_limits import group_projects
from netdesign.search.effort import Effort, Stint

MOST_ROUNDS = 400  # for one project; a few dozen rank them well enough where time is short
MOST_WORK = 2.0  # on each core, for all the projects
LEAST_ROUNDS = 20


def _with(network: Network, plan: Plan, links: Flags, base: Floats) -> Floats:
    """`base` with a project's links at their least sizes, or with room for those who would come, if that is more."""
    limits, topology = network.limits, network.topology
    price = np.where(network.arc_capacity(base) > 0, plan.price, np.inf)
    price[topology.on_arcs(links * 1.0) > 0] = 0.0
    coming = limits.round_up(network.group_peak(network.load(network.routing_time + price).load))
    wanted = np.minimum(np.maximum(limits.on_links(coming), limits.minimum), limits.maximum)
    return np.where(links, np.maximum(wanted, base), base)


def _changed(network: Network, plan: Plan, project: int) -> Floats:
    """The plan without the project if it is built; otherwise with it, in place of its alternative."""
    limits, investments = network.limits, network.limits.investments
    of_link = np.full(len(plan.capacity), -1)
    of_link[limits.link] = of_link[limits.partner] = group_projects(limits)
    rivals = np.flatnonzero(investments.alternative == investments.alternative[project])
    if limits.grown(plan.capacity)[of_link == project].any():
        return np.where(of_link == project, limits.existing, plan.capacity)
    return _with(network, plan, of_link == project, np.where(np.isin(of_link, rivals), limits.existing, plan.capacity))


def project_gains(network: Network, plan: Plan, effort: Effort) -> Floats:
    """What the plan would lose without each project, or win with it, budgets aside. NaN where time ran out."""
    limits = network.limits
    built = limits.investments.built(limits.grown(plan.capacity))
    gains, step = np.full(len(built), np.nan), RouteSolver.round_work(network)
    work = step * float(np.clip(MOST_WORK * 2 / (max(len(built), 1) * step), LEAST_ROUNDS, MOST_ROUNDS))

    def rank(projects: Ints, _: Stint) -> None:
        for done, project in enumerate(projects):
            if effort.interrupted or effort.seconds_left < effort.span_of(LEAST_ROUNDS * step):
                return
            watch = effort.allowance(work, 0.8 / (len(projects) - done))
            other = score(network, _changed(network, plan, project), watch, plan.price)[0]
            gains[project] = (plan.utility - other.income_at_prices + other.cost) * (1 if built[project] else -1)

    if len(built):
        effort.stage, order = "ranking projects", np.argsort(~built, kind="stable")  # the built ones matter most
        effort.beside_search([partial(rank, order[core :: effort.cores]) for core in range(effort.cores)])
    return gains


def ranking_work(network: Network) -> float:
    """On each core."""
    each = min(MOST_ROUNDS, 3 * LEAST_ROUNDS) * RouteSolver.round_work(network) + 3e-3
    return len(network.limits.investments.project_ids) * each / 2
