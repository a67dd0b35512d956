"""The duality certificate: from any routes and any prices, a utility and a bound on its error."""

from dataclasses import replace

import numpy as np
from scipy.special import log_expit, xlogy

from netdesign.arrays import Floats, sum_by
from netdesign.capacity.network import Network
from netdesign.capacity.plan import Plan, Routes


def _fit(routes: Routes, arc_capacity: Floats, volume: Floats) -> Routes:
    """Scale down the routes that overload a link or carry more than their pair has."""
    load, riders = routes.load(len(arc_capacity)), sum_by(routes.pair, routes.flow, len(volume))
    room = np.divide(arc_capacity, load, out=np.ones(len(load)), where=load > arc_capacity)
    factor = np.minimum(routes.along(np.minimum, room), (volume / np.maximum(riders, volume))[routes.pair])
    fitted = replace(routes, flow=routes.flow * factor)
    return fitted.select(fitted.flow > 0)


def certify(network: Network, capacity: Floats, routes: Routes, price: Floats) -> Plan:
    arc_capacity, volume = network.arc_capacity(capacity), network.volume
    routes = _fit(routes, arc_capacity, volume)
    load, riders = routes.load(len(price)), sum_by(routes.pair, routes.flow, len(volume))
    priced = (arc_capacity > 0) & (arc_capacity < np.inf)
    price = np.where(priced, np.maximum(price, 0.0), np.where(arc_capacity > 0, 0.0, np.inf))
    best = network.load(network.time + price)

    # The duality gap, as three sums of terms that are each at least 0, so that nothing large cancels.
    detours = routes.flow @ np.maximum(routes.along(np.add, network.time + price) - best.pair_cost[routes.pair], 0)
    idle = price[priced] @ np.maximum(arc_capacity[priced] - load[priced], 0)
    served = np.isfinite(best.pair_cost)
    share, advantage = np.minimum(riders / volume, 1.0)[served], (network.appeal - best.pair_cost)[served]
    divergence = xlogy(share, share) - share * log_expit(advantage)
    divergence += xlogy(1 - share, 1 - share) - (1 - share) * log_expit(-advantage)
    gap = detours + idle + volume[served] @ np.maximum(divergence, 0) + 1e-15 * riders.sum()

    return Plan(
        capacity=capacity,
        routes=routes,
        load=load,
        price=price,
        riders=riders,
        pair_cost=best.pair_cost,
        income=float(network.worth @ riders),
        cost=float(network.limits.link_costs(capacity).sum()),
        # The passengers' objective is 4 × volume strongly convex in each share.
        utility_error=float(np.sqrt(volume @ network.worth**2 * gap / 2)),
        income_at_prices=float(network.worth @ best.riders),
    )
