"""The two ways of improving prices, Adam and annealing, each run for a stint."""

from dataclasses import dataclass

import numpy as np

from netdesign.arrays import Floats, floats, indices, offsets
from netdesign.capacity.candidates import prices_give_plans
from netdesign.capacity.network import Network
from netdesign.graph.hierarchy import new_workspace
from netdesign.kernels.prices import Descent, Junctions, Market, Walk, anneal, descend
from netdesign.search.effort import Stint

EXPLORING = 0.8  # of an Adam run


@dataclass(frozen=True)
class Recipe:
    """How an Adam run begins. All runs end alike: at a large gamma, with tiny steps."""

    gamma: float  # in mean fares
    step: float  # in units of the network's price scale
    firmness: float = 0.3  # of the pull towards the limits
    decay: float = 0.05  # of an unused link's price, in steps

    def schedule(self, fractions: Floats, network: Network) -> Floats:
        """Rows of gamma, step, firmness and decay. Most of the run explores; the last part sharpens."""

        def through(first: float, turning: float, last: float) -> Floats:
            return np.asarray(np.exp(np.interp(fractions, [0, EXPLORING, 1], np.log([first, turning, last]))))

        gamma = through(self.gamma, max(5.0, 8 * self.gamma), 300) * network.money_scale
        step = through(self.step, min(0.01, self.step / 4), 2e-4) * network.price_scale
        return np.column_stack([gamma, step, through(self.firmness, 5, 10), self.decay * (fractions < EXPLORING)])


class PriceMoves:
    def __init__(self, network: Network) -> None:
        limits, topology, (arc, twin) = network.limits, network.topology, network.group_arcs
        self.network, self.exact = network, prices_give_plans(network)
        self.round_seconds = network.round_work + 1e-8 * len(network.time)
        self.market = Market(
            time=network.routing_time,
            appeal=network.appeal,
            volume=network.volume,
            worth=network.worth,
            arc=indices(arc),
            twin=indices(twin),
            unit_cost=floats(limits.unit_cost),
            floor=floats(limits.floor),
            ceiling=floats(limits.ceiling),
            budget=float(limits.spare_budget),
            vehicle=float(limits.settings.capacity_unit or 0) if network.top_price == 0 else 0.0,
            top_price=network.top_price,
            price_scale=network.price_scale,
            money_scale=network.money_scale,
            load_scale=network.load_scale,
            strictness=1e6 if self.exact else 1.0,
        )
        priced = np.union1d(arc, twin)
        tail, head = topology.tail[priced], topology.head[priced]
        self._junctions = Junctions(
            head=indices(topology.head),
            out_start=offsets(np.bincount(tail, minlength=topology.node_count)),
            out_arcs=indices(priced[np.argsort(tail, kind="stable")]),
            in_start=offsets(np.bincount(head, minlength=topology.node_count)),
            in_arcs=indices(priced[np.argsort(head, kind="stable")]),
        )

    def _start(self, price: Floats) -> Walk:
        return Walk(floats(price), floats(price), np.array([-np.inf]), np.zeros(len(price)), np.zeros(len(price)))

    def _note(self, walk: Walk, stint: Stint, market: Market) -> None:
        in_vehicles = market.vehicle > 0 or not self.network.limits.settings.capacity_unit
        if self.exact and in_vehicles and market is self.market and walk.best[0] >= 0:
            stint.effort.found(float(walk.best[0]))

    def descend(self, price: Floats, recipe: Recipe, stint: Stint, capped: bool = True) -> tuple[Floats, Floats]:
        """The best prices that Adam met, and the group capacities that its last steps averaged to."""
        network, walk, arcs = self.network, self._start(price), len(price)
        market = self.market if capped else self.market._replace(top_price=np.inf, vehicle=0.0, strictness=1.0)
        work = new_workspace(network.hierarchy)
        charge = np.zeros(arcs)
        charge[market.arc] = charge[market.twin] = market.unit_cost / np.where(market.arc == market.twin, 1, 2)
        state = Descent(
            momentum=np.zeros(arcs),
            square=np.zeros(arcs),
            charge=charge,
            charge_trend=charge.copy(),
            mean_load=network.load(network.routing_time + price).load,
            keen_load=np.zeros(arcs),
            keen_appeal=np.zeros(len(network.volume)),
            capacity=floats(market.floor),
            budget_factor=np.zeros(1),
        )
        while stint.fraction < 1:
            steps, start, end = stint.next_batch(2 * self.round_seconds)
            descend(
                network.hierarchy, work, market, walk, state, recipe.schedule(np.linspace(start, end, steps), network)
            )
            self._note(walk, stint, market)
            stint.spend(2 * steps * self.round_seconds + 1e-4)
        return walk.best_price, state.capacity

    def anneal(self, price: Floats, heat: float, stint: Stint, rng: np.random.Generator) -> Floats:
        """`heat` is the first temperature, as a share of what a usual link's price is worth."""
        network, walk = self.network, self._start(price)
        work, kept = new_workspace(network.hierarchy), np.zeros(len(price))
        worth = network.money_scale * network.load_scale * network.price_scale
        while stint.fraction < 1:
            moves, start, end = stint.next_batch(self.round_seconds)
            plan = rng.random((moves, 6))
            temperature = worth * heat * (min(heat, 1e-4) / 10 / heat) ** np.linspace(start, end, moves)
            plan[:, 5] = temperature * rng.standard_exponential(moves)
            anneal(network.hierarchy, work, self.market, self._junctions, walk, kept, plan)
            self._note(walk, stint, self.market)
            stint.spend((moves + 1) * self.round_seconds + 1e-4)
        return walk.best_price
