"""The equilibrium, BLOCC's gradient and the bound, on arrays, against a conic solver and differences."""

from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest

from netdesign.graph.topology import Topology
from netdesign.roads.blocc import Descent, Responses
from netdesign.roads.bound import Capital, least_total_cost
from netdesign.roads.equilibrium import Balancing, Drivers
from netdesign.roads.network import Trips, build_roads
from netdesign.roads.sizes import Sizes
from netdesign.search.effort import Effort, Stint


def always(seconds):
    return True


def random_roads(seed, powers=(0, 0.5, 1, 2, 2.5, 4, 4), cases=1, size=7):
    """A ring with chords: parallel and undirected links, tolls, times of 0, constant times and no limits."""
    rng = np.random.default_rng(seed)
    ring = np.arange(size)
    chords = np.array([rng.choice(size, 2, replace=False) for _ in range(2 * size)])
    tail, head = np.r_[ring, chords[:, 0]], np.r_[np.roll(ring, -1), chords[:, 1]]
    count = len(tail)
    both = np.flatnonzero(rng.random(count) < 0.25)
    arcs = np.r_[tail, head[both]], np.r_[head, tail[both]], np.r_[np.arange(count), both]
    trips = []
    for _ in range(cases):
        origin, destination = np.nonzero((rng.random((size, size)) < 0.5) & ~np.eye(size, dtype=bool))
        trips.append(
            Trips(Topology(size, count, *arcs, origin, destination), rng.uniform(0.2, 2, len(origin)), 1 / cases)
        )
    time = rng.uniform(1, 5, count) * (rng.random(count) < 0.9)
    toll = rng.uniform(0, 1, count) * (rng.random(count) < 0.3)
    roads = build_roads(trips, time, rng.choice([0, 0.15, 0.5, 1], count), rng.choice(powers, count), toll, 0.25)
    existing = rng.choice([1, 2, 3, np.inf], count, p=[0.3, 0.3, 0.3, 0.1])
    link = np.flatnonzero(np.isfinite(existing))
    ceiling = existing[link] + rng.choice([0, 1, 4, np.inf], len(link))
    costs = rng.uniform(0.1, 1, len(link)), rng.choice([0, 0.1], len(link))
    return roads, Sizes(existing, link, link, existing[link], ceiling, *costs, 0.0, np.inf)


def settled(roads, capacity, drivers=None):
    drivers = drivers or Drivers(roads)
    drivers.set_costs(roads.costs(capacity))
    drivers.settle(1e-13, always)
    return drivers


def conic_load(trips):
    """The arcs' loads as a variable, and the rules that they carry every trip."""
    graph = trips.topology
    nodes = np.eye(graph.node_count)
    supply = np.zeros_like(nodes)
    np.add.at(supply, graph.origin, trips.volume[:, None] * (nodes[graph.origin] - nodes[graph.destination]))
    flow = cp.Variable((graph.node_count, len(graph.tail)), nonneg=True)
    return cp.sum(flow, axis=0), [flow @ (nodes[graph.tail] - nodes[graph.head]) == supply]


@pytest.mark.parametrize("seed", range(6))
def test_the_equilibrium_minimises_beckmanns_function_after_roads_close(seed):
    roads, sizes = random_roads(seed)
    drivers, capacity = settled(roads, sizes.existing), sizes.existing.copy()
    capacity[7 + np.argsort(roads.on_links(drivers.load[0])[7:])[-2:]] = 0  # the two busiest chords
    settled(roads, capacity, drivers)

    load, rules = conic_load(roads.cases[0])
    room, exponent = capacity[roads.arc_link], roads.power + 1
    factor = roads.delay / exponent / np.where(room > 0, room, np.inf) ** roads.power
    fixed = roads.time + roads.toll_minutes
    beckmann = fixed @ load + sum(factor[a] * cp.power(load[a], exponent[a]) for a in np.flatnonzero(factor))
    least = cp.Problem(cp.Minimize(beckmann), [*rules, load[room == 0] == 0]).solve(cp.CLARABEL)
    ours = np.maximum(drivers.load[0], 0)
    assert fixed @ ours + factor @ ours**exponent == pytest.approx(least, rel=1e-6)
    assert not ours[room == 0].any()


@pytest.mark.parametrize("seed", range(40))
def test_the_gap_is_true_of_the_routes_however_full_the_roads(seed):
    roads, sizes = random_roads(seed, size=5 + seed)
    trips = roads.cases[0]
    capacity = sizes.existing * (1, 3, 10, 100)[seed % 4]
    routes = settled(roads, capacity).cases[0].routes
    count = routes.pair_start[-1]
    flow, length = routes.flow[:count], np.diff(routes.arc_start[: count + 1])
    assert np.add.reduceat(flow, routes.pair_start[:-1].astype(int)) == pytest.approx(trips.volume, rel=1e-11)
    load = np.bincount(routes.arcs[: length.sum()], np.repeat(flow, length), len(roads.time))
    cost = roads.time + roads.toll_minutes + roads.delay * (load / capacity[roads.arc_link]) ** roads.power
    each_arc = replace(trips.topology, link_count=len(cost), arc_link=np.arange(len(cost)))
    assert trips.volume @ each_arc.shortest(cost) == pytest.approx(load @ cost, rel=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_bloccs_gradient_is_the_total_costs(seed):
    roads, sizes = random_roads(seed, powers=(1, 2.5, 4), cases=2)
    level, gamma = sizes.floor + np.random.default_rng(seed).uniform(0, 1, len(sizes.link)), 1e5

    def total_cost(level):
        capacity = sizes.on_links(level)
        return roads.time_cost(capacity, settled(roads, capacity).load) + sizes.cost(level)

    descent = Descent(gamma, seek_every=1, balancing=Balancing(500, 0.0))
    responses = Responses(roads, sizes, settled(roads, sizes.on_links(level)), descent, Stint(Effort(None, 1, None), 1))
    for _ in range(3):
        gradient = responses.penalised_gradient(level, gamma) - gamma * responses.value_gradient(level, gamma)
    differences = [(total_cost(level + move) - total_cost(level - move)) / 2e-4 for move in 1e-4 * np.eye(len(level))]
    assert gradient == pytest.approx(differences, abs=1e-3)


@pytest.mark.parametrize(
    ("seed", "budget", "capital"), [(0, np.inf, np.inf), (1, np.inf, np.inf), (2, 1, np.inf), (3, np.inf, 1), (4, 1, 2)]
)
def test_the_bound_is_the_optimum_of_a_planner_who_routes_the_drivers(seed, budget, capital):
    roads, sizes = random_roads(seed, powers=(1, 2.5, 4), cases=1 + seed % 2)
    sizes, rate = replace(sizes, spare_budget=budget), np.linspace(0, 2, len(sizes.link))
    added, group = cp.Variable(len(sizes.link), nonneg=True), dict(zip(sizes.link, range(len(sizes.link)), strict=True))
    cost = sizes.unit_cost @ added + sizes.square_cost @ cp.square(added)
    rules = [added <= np.minimum(sizes.ceiling - sizes.floor, 1e3), cost <= min(budget, 1e6)]
    rules.append(rate @ added <= min(capital, 1e6))
    minutes = 0
    for trips in roads.cases:
        load, carried = conic_load(trips)
        excess = cp.Variable(len(roads.time), nonneg=True)  # at least load (load / capacity)^power
        for arc, link in enumerate(roads.arc_link):
            if link in group and roads.delay[arc] > 0:
                capacity = sizes.existing[link] + added[group[link]]
                rules.append(cp.PowCone3D(excess[arc], capacity, load[arc], 1 / (roads.power[arc] + 1)))
        rules += carried
        minutes += trips.weight * (roads.time @ load + roads.delay @ excess)
    least = cp.Problem(cp.Minimize(roads.minute_value * minutes + cost), rules).solve(cp.CLARABEL)
    bound = least_total_cost(roads, sizes, Drivers(roads), always, Capital(rate, capital)).total_cost
    assert least * (1 - 3e-4) <= bound <= least * (1 + 1e-7)
