"""Network design as a problem for BLOCC's outer loop."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from netdesign.arrays import Floats
from netdesign.bilevel.outer import descend
from netdesign.capacity.candidates import Candidate, appraise, leaders, note_best
from netdesign.capacity.matrix_solver import MatrixSolver, matrix_iteration_seconds
from netdesign.capacity.network import Network
from netdesign.capacity.route_solver import RouteSolver, route_round_seconds
from netdesign.model.limits import Limits
from netdesign.search.effort import Effort, Stint

Solver = Literal["csr", "routes"]
# From the leaders so far, a run's number and whether its wave is the last: its start, and its first and last gamma.
NextStart = Callable[[list[Candidate], int, bool], tuple[Candidate, tuple[float, float]]]
INNER_STEPS = {"csr": 12, "routes": 1}
STEP = {"csr": 0.3, "routes": 0.4}  # a capacity's relative change, per unit of difference in price
OUTER_SECONDS = 1.3e-4  # Python's share of a step
STEPS_PER_START = {"csr": 500, "routes": 200}  # times the square root of the number of arcs
FIRST_GAMMAS = (1.0, 0.5, 2.0, 0.25)  # in mean fares, one per start in turn
LAST_GAMMA = 100.0


def outer_step_seconds(network: Network, solver: Solver) -> float:
    inner = matrix_iteration_seconds(network.topology, "origin") if solver == "csr" else route_round_seconds(network)
    return OUTER_SECONDS + 2 * INNER_STEPS[solver] * inner


class _Passengers:
    """Both saddle problems. Divided by gamma, the penalised one is the passengers' own with more appeal."""

    def __init__(self, network: Network, limits: Limits, solver: Solver, start: Candidate) -> None:
        self.network, self.limits, self.inner_steps = network, limits, INNER_STEPS[solver]
        capacity = limits.on_links(start.level)
        self.lower: MatrixSolver | RouteSolver
        self.penalised: MatrixSolver | RouteSolver
        if solver == "csr":
            self.lower = MatrixSolver(network, capacity, tracking=True)
            self.penalised = self.lower.twin()
        else:
            price = np.minimum(start.price, 10.0)
            self.lower, self.penalised = (RouteSolver(network, capacity, price, tracking=True) for _ in range(2))

    def _prices(self, solver: MatrixSolver | RouteSolver, level: Floats) -> Floats:
        solver.set_capacity(self.limits.on_links(level))
        solver.advance(self.inner_steps)
        return self.network.group_sum(solver.price)

    def value_gradient(self, x: Floats, gamma: float) -> Floats:
        return -self._prices(self.lower, x)

    def penalised_gradient(self, x: Floats, gamma: float) -> Floats:
        self.penalised.set_appeal(self.network.appeal + self.network.worth / gamma)
        return self.limits.unit_cost - gamma * self._prices(self.penalised, x)

    def project(self, x: Floats, step: Floats | float) -> Floats:
        return self.limits.project(x, step)


@dataclass
class _RisingGamma:
    """Gamma rises geometrically over a stint. The step is relative to each capacity, so units do not matter."""

    network: Network
    stint: Stint
    solver: Solver
    first: float
    last: float
    gamma: float = 0.0

    def next_gamma(self) -> float | None:
        fraction = self.stint.fraction
        self.gamma = self.first * (self.last / self.first) ** fraction
        return self.gamma if fraction < 1 else None

    def step_size(self, x: Floats, gradient: Floats) -> Floats:
        size = np.maximum(x, 0.1 * self.network.load_scale)
        return size * (STEP[self.solver] * min(1.0, 8 * (1.001 - self.stint.fraction)) / self.gamma)


def improve(
    network: Network, limits: Limits, start: Candidate, gammas: tuple[float, float], solver: Solver, stint: Stint
) -> Candidate:
    """Run BLOCC from `start` within `limits`, with gamma going from the first of `gammas` to the second."""
    level, seconds = limits.project(start.level), outer_step_seconds(network, solver)
    passengers = _Passengers(network, limits, solver, start)
    steps = stint.part(max(0.75, 1 - 300 * route_round_seconds(network) / stint.span))
    for step in descend(passengers, _RisingGamma(network, steps, solver, *gammas), level):
        level = step.following
        steps.spend(seconds)
    # A sliver of capacity is a link on its way to closing.
    level = np.where(level - limits.floor < 1e-6 * network.load_scale, limits.floor, level)
    return appraise(network, level, passengers.lower.price, stint.part(1.0))


def _in_waves(
    network: Network, effort: Effort, seconds: float, solver: Solver, found: list[Candidate], next_start: NextStart
) -> list[Candidate]:
    """`found` and the ends of as many runs as fit. Each wave runs one on each core."""
    steps = STEPS_PER_START[solver] * np.sqrt(len(network.time))
    waves, end = max(1, int(seconds / (steps * outer_step_seconds(network, solver)))), effort.remaining - seconds
    for wave in range(waves):
        starts = [next_start(found, wave * effort.cores + core, wave == waves - 1) for core in range(effort.cores)]
        tasks = [partial(improve, network, network.limits, *start, solver) for start in starts]
        found = leaders(found + effort.run(tasks, (effort.remaining - end) / (waves - wave)), 8)
        note_best(network, effort, found)
        if effort.remaining <= max(end, 0):
            break
    return found


def search_by_blocc(
    network: Network, effort: Effort, seconds: float, rng: np.random.Generator, solver: Solver, gamma: float | None
) -> list[Candidate]:
    """Several starts around the capacities that serve everyone. A `gamma` is held fixed."""
    everyone, money = network.group_peak(network.free_flow.load), network.money_scale

    def next_start(best: list[Candidate], number: int, is_last: bool) -> tuple[Candidate, tuple[float, float]]:
        if best and is_last and not gamma and number % effort.cores == 0:
            return best[0], (0.2 * LAST_GAMMA * money, 3 * LAST_GAMMA * money)
        level = network.limits.project(everyone * rng.uniform(0.5, 1.5, len(everyone)))
        rising = FIRST_GAMMAS[number % len(FIRST_GAMMAS)] * money, LAST_GAMMA * money
        return Candidate(level, np.zeros(len(network.time)), -np.inf), (gamma, gamma) if gamma else rising

    return _in_waves(network, effort, seconds, solver, [], next_start)


def refine_by_blocc(
    network: Network, effort: Effort, seconds: float, rng: np.random.Generator, found: list[Candidate]
) -> list[Candidate]:
    """Go on from the leading plans. A large first gamma polishes a plan, and a small one lets it change shape."""

    def next_start(best: list[Candidate], number: int, _: bool) -> tuple[Candidate, tuple[float, float]]:
        if number < 2:
            start, first = best[: number + 1][-1], (10.0, 3.0)[number]
        else:
            start, first = best[int(len(best) * rng.random() ** 3)], 0.4 * 10 ** rng.random()
        return start, (first * network.money_scale, 3 * LAST_GAMMA * network.money_scale)

    return _in_waves(network, effort, seconds, "routes", found, next_start)
