"""Network design as a problem for BLOCC's outer loop."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from netdesign.arrays import Floats
from netdesign.bilevel.outer import descend
from netdesign.design.candidates import Candidate, appraise, note_best
from netdesign.design.effort import Effort, Stint
from netdesign.equilibrium.matrix_solver import MatrixSolver, matrix_iteration_seconds
from netdesign.equilibrium.route_solver import RouteSolver, route_round_seconds
from netdesign.model.limits import Limits
from netdesign.model.network import Network

Solver = Literal["csr", "routes"]
import os
E=lambda k,d: float(os.environ.get(k,d))
INNER_STEPS = {"csr": int(E("IN",10)), "routes": 1}
STEP = {"csr": E("ST",.3), "routes": E("ST",.4)}  # a capacity's relative change, per unit of difference in price
OUTER_SECONDS = 1.3e-4  # Python's share of a step
STEPS_PER_START = 200  # times the square root of the number of arcs
FIRST_GAMMAS = (1.0, 0.5, 2.0, 0.25)  # in mean fares, one per start in turn
LAST_GAMMA = E("LG",100.0)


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
        size = np.maximum(x, E("FL",0.1) * self.network.load_scale)
        return size * (STEP[self.solver] * min(1.0, 8 * (1.001 - self.stint.fraction)) / self.gamma)


def improve(
    network: Network, limits: Limits, start: Candidate, gammas: tuple[float, float], solver: Solver, stint: Stint
) -> Candidate:
    """Run BLOCC from `start` within `limits`, with gamma going from the first of `gammas` to the second."""
    level, seconds = limits.project(start.level), outer_step_seconds(network, solver)
    passengers = _Passengers(network, limits, solver, start)
    steps = stint.part(max(0.75, 1 - 300 * route_round_seconds(network) / stint.seconds))
    for step in descend(passengers, _RisingGamma(network, steps, solver, *gammas), level):
        level = step.following
        steps.spend(seconds)
    # A sliver of capacity is a link on its way to closing.
    level = np.where(level - limits.floor < 1e-6 * network.load_scale, limits.floor, level)
    return appraise(network, level, passengers.lower.price, stint.part(1.0))


def search_by_blocc(
    network: Network, effort: Effort, seconds: float, rng: np.random.Generator, solver: Solver, gamma: float | None
) -> list[Candidate]:
    """Several starts around the capacities that serve everyone. A `gamma` is held fixed."""
    steps = STEPS_PER_START * np.sqrt(len(network.time))
    waves = max(1, int(seconds / (steps * outer_step_seconds(network, solver))))
    everyone = network.group_peak(network.free_flow.load)
    found: list[Candidate] = []
    end = effort.remaining - seconds
    for wave in range(waves):
        tasks = []
        for _ in range(effort.cores):
            level = network.limits.project(everyone * rng.uniform(0.5, 1.5, len(everyone)))
            first = FIRST_GAMMAS[(len(found) + len(tasks)) % len(FIRST_GAMMAS)] * network.money_scale
            gammas = (gamma, gamma) if gamma else (first, LAST_GAMMA * network.money_scale)
            start = Candidate(level, np.zeros(len(network.time)), -np.inf)
            tasks.append(partial(improve, network, network.limits, start, gammas, solver))
        found += effort.run(tasks, (effort.remaining - end) / (waves - wave))
        note_best(network, effort, found)
        if effort.remaining <= max(end, 0):
            break
    return found
