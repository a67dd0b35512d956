"""The search over prices: Adam on BLOCC's penalty, and annealing on the exact utility.

A price is a link's delay in logit units. Loading everyone on cheapest routes under any prices gives
capacities at which those prices are the equilibrium, so each step is a plan with a known utility.
Limits can forbid those capacities; `violation` is then a rough cost of the difference, in money.
"""

import math
from typing import NamedTuple

import numpy as np

from netdesign.arrays import Floats, Ints
from netdesign.kernels.jit import helper, kernel, signed
from netdesign.kernels.paths import Hierarchy, Workspace, load_blocks, set_costs

DETERRING_PRICE = 10.0  # hardly anyone pays it


class Market(NamedTuple):
    time: Floats  # (A,)
    appeal: Floats  # (K,)
    volume: Floats
    worth: Floats  # of a rider, to the operator
    arc: Ints  # (G,) the one or two arcs that share each capacity
    twin: Ints
    unit_cost: Floats
    floor: Floats
    ceiling: Floats
    budget: float  # for capacity above the floor
    vehicle: float  # capacity is rounded up to these; 0 for none
    top_price: float
    price_scale: float
    money_scale: float
    load_scale: float
    strictness: float  # the weight of a violation when choosing the best prices


class Walk(NamedTuple):
    price: Floats  # (A,) inf closes an arc
    best_price: Floats
    best: Floats  # (1,) merit of best_price
    cost: Floats  # (A,) scratch
    load: Floats


class Descent(NamedTuple):
    momentum: Floats  # (A,)
    square: Floats
    charge: Floats  # what a unit of load costs the operator, limits included
    charge_trend: Floats
    mean_load: Floats
    keen_load: Floats  # of the penalised problem, whose riders weigh the operator's profit too
    keen_appeal: Floats  # (K,)
    capacity: Floats  # (G,)
    budget_factor: Floats  # (1,) the log of the factor that the budget puts on costs


class Junctions(NamedTuple):
    head: Ints  # (A,)
    out_start: Ints  # (N + 1,) into out_arcs; only arcs that can take a price are listed
    out_arcs: Ints
    in_start: Ints
    in_arcs: Ints


@kernel
def assess(graph: Hierarchy, work: Workspace, market: Market, walk: Walk) -> tuple[float, float, float]:
    """Load the network at `walk.price`, and keep the prices if they are the best yet.

    Returns the utility, the violation and the cost.
    """
    price, load = walk.price, walk.load
    for arc in range(len(price)):
        walk.cost[arc] = market.time[arc] + price[arc]
    set_costs(graph, work, walk.cost)
    load_blocks(graph, work, market.appeal, market.volume, (signed(0), len(graph.pair_start) - 1), load)
    revenue, cost, idle, overload = 0.0, 0.0, 0.0, 0.0
    for pair in range(len(market.worth)):
        revenue += market.worth[pair] * work.riders[pair]
    for group in range(len(market.arc)):
        arc, twin, floor = market.arc[group], market.twin[group], market.floor[group]
        needed = max(load[arc], load[twin], floor)
        if market.vehicle > 0.0:
            needed = floor + market.vehicle * np.ceil((needed - floor) / market.vehicle)
        capacity = min(needed, market.ceiling[group])
        cost += market.unit_cost[group] * (capacity - floor)
        overload += needed - capacity
        if capacity > min(load[arc], load[twin]):  # only a full link can hold a delay
            idle += min(price[arc], DETERRING_PRICE) * max(capacity - load[arc], 0.0)
            if twin != arc:
                idle += min(price[twin], DETERRING_PRICE) * max(capacity - load[twin], 0.0)
    violation = market.money_scale * (idle + overload)
    if cost > market.budget:
        violation += max(revenue, cost) * (1.0 - market.budget / cost)
    merit = revenue - cost - market.strictness * violation
    if merit > walk.best[0]:
        walk.best[0] = merit
        for arc in range(len(price)):
            walk.best_price[arc] = price[arc]
    return revenue - cost, violation, cost


@helper
def _update_charges(market: Market, price: Floats, state: Descent, gamma: float, firmness: float) -> None:
    """One augmented-Lagrangian step on who pays for each capacity, which holds the loads to the limits."""
    load, trend = state.mean_load, state.charge_trend
    factor = math.exp(state.budget_factor[0])
    for group in range(len(market.arc)):
        arc, twin, cost = market.arc[group], market.twin[group], factor * market.unit_cost[group]
        if arc == twin and market.floor[group] == 0.0 and market.ceiling[group] == np.inf:
            state.charge[arc], state.capacity[group] = cost, load[arc]
            continue
        size = max(load[arc], load[twin], market.floor[group], 0.05 * market.load_scale)
        slope = firmness * market.money_scale * market.price_scale / size
        least, twin_least = -gamma * min(price[arc], DETERRING_PRICE), -gamma * min(price[twin], DETERRING_PRICE)
        level, twin_level = trend[arc] + slope * load[arc], trend[twin] + slope * load[twin]
        # The capacity at which the charges, each at least its `least`, add up to the cost.
        root = level - cost
        if arc != twin:
            root = max(0.5 * (root + twin_level), root + twin_least, twin_level - cost + least)
        capacity = min(max(root / slope, market.floor[group]), market.ceiling[group])
        state.capacity[group] = capacity
        state.charge[arc] = max(least, level - slope * capacity)
        state.charge[twin] = max(twin_least, twin_level - slope * capacity)
        trend[arc] += 0.01 * (state.charge[arc] - trend[arc])
        if arc != twin:
            trend[twin] += 0.01 * (state.charge[twin] - trend[twin])


@kernel
def descend(graph: Hierarchy, work: Workspace, market: Market, walk: Walk, state: Descent, plan: Floats) -> None:
    """Adam steps on the penalty. Each row of `plan` is a step's (gamma, step size, firmness, decay).

    An unused link has no gradient, so its price decays until riders try it again.
    """
    price = walk.price
    for row in range(len(plan)):
        gamma, step, firmness, decay = plan[row, 0], plan[row, 1], plan[row, 2], plan[row, 3]
        cost = assess(graph, work, market, walk)[2]
        if market.budget < np.inf:
            excess = (cost - market.budget) / max(cost, market.budget, 1e-300)
            state.budget_factor[0] = min(max(state.budget_factor[0] + 0.02 * excess, 0.0), 20.0)
        _update_charges(market, price, state, gamma, firmness)
        for arc in range(len(price)):
            walk.cost[arc] = market.time[arc] + max(0.0, price[arc] + state.charge[arc] / gamma)
        for pair in range(len(market.worth)):
            state.keen_appeal[pair] = market.appeal[pair] + market.worth[pair] / gamma
        set_costs(graph, work, walk.cost)
        blocks = (signed(0), len(graph.pair_start) - 1)
        load_blocks(graph, work, state.keen_appeal, market.volume, blocks, state.keen_load)

        for group in range(len(market.arc)):
            for side in range(1 if market.arc[group] == market.twin[group] else 2):
                arc = market.twin[group] if side else market.arc[group]
                state.mean_load[arc] += 0.2 * (state.keen_load[arc] - state.mean_load[arc])
                slope = state.keen_load[arc] - walk.load[arc]
                if state.charge[arc] <= -gamma * price[arc]:
                    slope += max(state.capacity[group] - state.mean_load[arc], 0.0)
                slope *= gamma / (market.money_scale * market.load_scale)
                state.momentum[arc] += 0.1 * (slope - state.momentum[arc])
                state.square[arc] += 0.01 * (slope * slope - state.square[arc])
                if price[arc] < np.inf:
                    moved = price[arc] - step * state.momentum[arc] / (math.sqrt(state.square[arc]) + 1e-9)
                    if walk.load[arc] + state.keen_load[arc] < 1e-4 * market.load_scale:
                        moved -= decay * step
                    price[arc] = min(max(moved, 0.0), market.top_price)
                if state.square[arc] < 1e-100:  # denormal numbers are slow
                    state.momentum[arc], state.square[arc] = 0.0, 0.0
                if state.mean_load[arc] < 1e-100:
                    state.mean_load[arc] = 0.0


@helper
def _shift(market: Market, price: Floats, arc: int, change: float) -> None:
    if price[arc] < np.inf:
        price[arc] = min(max(price[arc] + change, 0.0), market.top_price)


@helper
def _toggle(market: Market, price: Floats, group: int, opening_price: float) -> None:
    arc = market.arc[group]
    if price[arc] == np.inf and market.ceiling[group] > 0.0:
        price[arc] = price[market.twin[group]] = min(opening_price, market.top_price)
    elif market.floor[group] == 0.0:
        price[arc] = price[market.twin[group]] = np.inf


@helper
def _propose(market: Market, junctions: Junctions, price: Floats, draw: Floats) -> None:
    """Change the prices by one random move. `draw` holds five uniform numbers."""
    pick = draw[0] * len(market.arc)
    group = int(pick)
    arc = signed(market.arc[group] if pick - group < 0.5 else market.twin[group])
    node = junctions.head[arc]
    onward = junctions.out_arcs[junctions.out_start[node] : junctions.out_start[node + 1]]
    change = market.price_scale * (2.0 * draw[2] - 1.0) * math.exp(1.0 - 5.0 * draw[3])
    if draw[1] < 0.15 or market.top_price == 0.0 or price[arc] == np.inf:
        _toggle(market, price, group, 4.0 * market.price_scale * draw[2] * draw[2])
        if market.top_price == 0.0 and draw[1] < 0.5:  # a route may need two links to change together
            _toggle(market, price, int(draw[4] * len(market.arc)), 0.0)
    elif draw[1] < 0.55 or len(onward) == 0:
        _shift(market, price, arc, change)
    elif draw[1] < 0.8:
        _shift(market, price, arc, change)
        _shift(market, price, signed(onward[int(draw[4] * len(onward))]), -change)
    else:
        for other in junctions.in_arcs[junctions.in_start[node] : junctions.in_start[node + 1]]:
            _shift(market, price, signed(other), change)
        for other in onward:
            _shift(market, price, signed(other), -change)


@kernel
def anneal(
    graph: Hierarchy, work: Workspace, market: Market, junctions: Junctions, walk: Walk, kept: Floats, plan: Floats
) -> None:
    """Metropolis moves. Each row of `plan` is five uniform numbers and the loss that its move may make."""
    price = walk.price
    utility, violation, _ = assess(graph, work, market, walk)
    current = utility - violation
    for row in range(len(plan)):
        for arc in range(len(price)):
            kept[arc] = price[arc]
        _propose(market, junctions, price, plan[row])
        changed = False
        for arc in range(len(price)):
            changed |= kept[arc] != price[arc]
        if not changed:
            continue
        utility, violation, _ = assess(graph, work, market, walk)
        if utility - violation >= current - plan[row, 5]:
            current = utility - violation
        else:
            for arc in range(len(price)):
                price[arc] = kept[arc]
