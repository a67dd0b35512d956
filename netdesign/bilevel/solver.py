"""`solve`: a user's problem on the outer loop, with a line search for its step and a rising gamma."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from netdesign.arrays import Floats
from netdesign.bilevel.checked import Checked
from netdesign.bilevel.inner import Accelerated, Inner, OnKernel, SingleLoop
from netdesign.bilevel.outer import descend
from netdesign.bilevel.problem import Problem
from netdesign.errors import InputError

InnerName = Literal["auto", "accelerated", "single-loop"]
FIRST_GAMMA, GAMMA_FACTOR, LAST_GAMMA = 10.0, 5.0, 1e6
STEPS_PER_GAMMA = 300
INNER_ITERATIONS = 20_000


@dataclass(frozen=True)
class LowerSolution:
    """The lower level at one x. `gradient` is that of the value function v."""

    y: Floats
    multipliers: Floats
    value: float
    gradient: Floats
    residual: float
    iterations: int


@dataclass(frozen=True)
class Solution:
    """`y_g` is the lower level's answer at `x`, and `value` is f there. `y_F`, the penalised one, is optimistic.

    `status` is "converged", "stalled" (no step lowers the penalty, as at a kink), "iteration_limit" or "stopped"
    (by the callback). `history` has a dict for each step.
    """

    x: Floats
    y_g: Floats
    y_F: Floats
    mu_g: Floats
    mu_F: Floats
    value: float
    gamma: float
    stationarity: float
    status: str
    history: list[dict[str, float]]


def _inner(problem: Checked, name: InnerName, with_f: bool) -> Inner:
    if name not in ("auto", "accelerated", "single-loop"):
        raise InputError(f"inner is {name!r}. It must be auto, accelerated or single-loop.")
    if name == "single-loop" and not problem.affine:
        raise InputError("The single loop needs constraints that are affine in y, and marked affine=True.")
    if name == "accelerated" or not problem.affine:
        return Accelerated(problem)
    return OnKernel(problem) if OnKernel.fits(problem, with_f) else SingleLoop(problem)


def _require_positive(**options: float | None) -> None:
    for name, value in options.items():
        if value is not None and not 0 < value < math.inf:
            raise InputError(f"{name} is {value!r}. It must be a positive number.")


def solve_lower(
    problem: Problem, x: ArrayLike, y0: ArrayLike, *, inner: InnerName = "auto", tolerance: float = 1e-9
) -> LowerSolution:
    """Solve the lower level at x, until its KKT residual is within `tolerance`."""
    _require_positive(tolerance=tolerance)
    checked = Checked(problem, x, y0)
    lower = _inner(checked, inner, with_f=False)
    lower.solve(checked.x0, 0.0, tolerance, 10 * INNER_ITERATIONS)
    return LowerSolution(
        lower.y, lower.multiplier, lower.lagrangian(), lower.x_gradient(), lower.residual, lower.iterations
    )


class _Run:
    """Both the saddle problems and the schedule of the outer loop."""

    def __init__(
        self, problem: Checked, inner: InnerName, gamma: float | None, step: float | None, tolerance: float
    ) -> None:
        self.problem, self.fixed_step, self.tolerance, self.rising = problem, step, tolerance, gamma is None
        self.lower, self.penalised = _inner(problem, inner, with_f=False), _inner(problem, inner, with_f=True)
        self.gamma, self.status, self.stationarity = gamma or FIRST_GAMMA, "", math.inf
        self.accuracy = 1e-4  # of the gradient
        self.size, self.inner_iterations = 0.0, INNER_ITERATIONS
        self._begin_gamma()

    def _begin_gamma(self) -> None:
        self.steps, self.is_stuck = 0, False
        self.last: tuple[Floats, Floats] | None = None
        self.recent: deque[float] = deque(maxlen=8)

    def _solve(self, solver: Inner, x: Floats, weight: float) -> None:
        # The gradient is a difference of terms of size gamma.
        solver.solve(x, weight, max(self.accuracy / self.gamma, 1e-13), self.inner_iterations)

    def value_gradient(self, x: Floats, gamma: float) -> Floats:
        self._solve(self.lower, x, 0.0)
        return self.lower.x_gradient()

    def penalised_gradient(self, x: Floats, gamma: float) -> Floats:
        self._solve(self.penalised, x, 1 / gamma)
        return gamma * self.penalised.x_gradient()

    def project(self, x: Floats, step: Floats | float) -> Floats:
        return self.problem.project_x(x)

    def penalty(self, x: Floats) -> float:
        self._solve(self.lower, x, 0.0)
        self._solve(self.penalised, x, 1 / self.gamma)
        return self.gamma * (self.penalised.lagrangian() - self.lower.lagrangian())

    def upper_value(self, solver: Inner) -> float:
        return float(self.problem("f.value", solver.x, solver.y))

    def step_size(self, x: Floats, gradient: Floats) -> float:
        """Barzilai and Borwein's step, halved until the penalty falls below its recent values."""
        penalty = self.gamma * (self.penalised.lagrangian() - self.lower.lagrangian())
        size = self.fixed_step or self.size or 0.02 * max(np.abs(x).max(), 1.0) / (np.abs(gradient).max() or 1.0)
        if self.last and not self.fixed_step:
            move, change = x - self.last[0], gradient - self.last[1]
            size = min(float(move @ move / (move @ change)) if move @ change > 0 else math.inf, 4 * size)
        probe = min(size, 1.0)
        self.stationarity = float(np.linalg.norm(self.project(x - probe * gradient, probe) - x) / probe)
        self.record = {
            "gamma": self.gamma,
            "value": self.upper_value(self.lower),
            "value_F": self.upper_value(self.penalised),
        }
        self.record["penalty"] = penalty
        self.record |= {
            "stationarity": self.stationarity,
            "gap": float(np.linalg.norm(self.penalised.y - self.lower.y)),
        }
        self.bias = abs(self.record["value"] - self.record["value_F"])
        self.is_stationary = self.stationarity <= self.tolerance * max(1.0, abs(penalty))
        self.accuracy = min(1e-2 * max(self.stationarity, self.tolerance), 1e-3)
        self.last, self.steps = (x, gradient), self.steps + 1
        self.recent.append(penalty)
        if self.is_stationary:
            return 0.0
        noise = 1e-14 * self.gamma * (1 + abs(self.lower.lagrangian()))
        while not self.fixed_step:
            move = self.project(x - size * gradient, size) - x
            if np.abs(move).max() <= 1e-11 * (1 + np.abs(x).max()):
                self.is_stuck = True
                return 0.0
            if self.penalty(x + move) <= max(self.recent) + 1e-4 * (gradient @ move) + noise:
                break
            size /= 3
        self.size = size
        return float(size)

    def next_gamma(self) -> float | None:
        """Gamma rises whenever x has settled, until y_F and y_g give f the same value."""
        if self.steps and (self.is_stationary or self.is_stuck or (self.rising and self.steps >= STEPS_PER_GAMMA)):
            is_biased = self.bias > self.tolerance * max(1.0, abs(self.record["value"]))
            if self.rising and is_biased and self.gamma * GAMMA_FACTOR <= LAST_GAMMA:
                self.gamma *= GAMMA_FACTOR
                self._begin_gamma()
            elif self.is_stationary or self.is_stuck:
                self.status = "converged" if self.is_stationary else "stalled"
        return None if self.status else self.gamma


def solve(
    problem: Problem,
    x0: ArrayLike,
    y0: ArrayLike,
    *,
    gamma: float | None = None,
    step: float | None = None,
    inner: InnerName = "auto",
    inner_iterations: int | None = None,
    tolerance: float = 1e-5,
    max_iterations: int = 3000,
    callback: Callable[[Floats, dict[str, float]], bool | None] | None = None,
) -> Solution:
    """Find a stationary point of BLOCC's penalty from (x0, y0). The problem is not convex: try several starts.

    By default gamma rises, and steps come from a line search. `gamma` and `step` hold them fixed, as in the paper.
    With a fixed `step`, `inner_iterations` caps the work on each saddle problem; the last are solved in full.
    `callback(x, record)` is called at each step, and stops the run by returning True. A wrong shape raises
    `InputError`. A NaN or an infeasible lower level raises `SolverError`.
    """
    _require_positive(
        gamma=gamma, step=step, tolerance=tolerance, max_iterations=max_iterations, inner_iterations=inner_iterations
    )
    if inner_iterations and not step:
        raise InputError("inner_iterations needs a fixed step: the line search needs the saddle problems solved.")
    started, checked = time.perf_counter(), Checked(problem, x0, y0)
    run, x, history = _Run(checked, inner, gamma, step, tolerance), checked.x0, []
    run.inner_iterations = inner_iterations or INNER_ITERATIONS
    for taken in descend(run, run, x):
        x, inner_iterations = taken.x, run.lower.iterations + run.penalised.iterations
        history.append(run.record | {"inner_iterations": inner_iterations, "seconds": time.perf_counter() - started})
        if callback and callback(x, history[-1]):
            run.status = "stopped"
        if run.status or len(history) >= max_iterations:
            break
    run.accuracy, run.inner_iterations = min(run.accuracy, 1e-2 * tolerance * run.gamma), INNER_ITERATIONS
    run.penalty(x)
    lower, penalised = run.lower, run.penalised
    is_solved = max(lower.residual, penalised.residual) <= tolerance
    return Solution(
        x=x,
        y_g=lower.y,
        y_F=penalised.y,
        mu_g=lower.multiplier,
        mu_F=run.gamma * penalised.multiplier,
        value=run.upper_value(lower),
        gamma=run.gamma,
        stationarity=run.stationarity,
        status=run.status if run.status == "stopped" or (run.status and is_solved) else "iteration_limit",
        history=history,
    )
