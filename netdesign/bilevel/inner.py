"""The inner solvers. Each finds the saddle point of w f + g + mu·h at a given x, from its last answer.

w is 0 for the lower level itself, and 1 / gamma for the penalised problem.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from scipy import sparse

from netdesign.arrays import Floats, floats
from netdesign.bilevel.checked import Checked, NotFiniteError
from netdesign.bilevel.problem import Box
from netdesign.bilevel.separable import SeparableSolver
from netdesign.errors import InputError, SolverError
from netdesign.kernels.saddle import Terms

DIVERGED = 1e14
PATIENCE = 50  # iterations in which the residual should halve


def _norm(vector: Floats) -> float:
    return float(np.sqrt(vector @ vector))


def _row_scale(jacobian: Any) -> Floats:
    """One over each row's squared length, so that rows in any units take like steps."""
    squares = np.asarray(
        jacobian.power(2).sum(axis=1) if sparse.issparse(jacobian) else np.einsum("ij,ij->i", jacobian, jacobian)
    ).ravel()
    longest = squares.max(initial=0.0)
    return np.asarray(1 / np.where(squares > 1e-12 * longest, squares, longest or 1.0))


def _weighted_rows(jacobian: Any, weights: Floats) -> Floats:
    """jacobian.T @ weights. Making a sparse transpose takes longer than the product, on a small problem."""
    if isinstance(jacobian, np.ndarray):
        return floats(weights @ jacobian)
    entries = jacobian.data * weights.repeat(jacobian.indptr[1:] - jacobian.indptr[:-1])
    return floats(np.bincount(jacobian.indices, entries, jacobian.shape[1]))


def _confirm(claim: str, true: Floats, implied: Floats) -> None:
    if np.abs(true - implied).max(initial=0.0) > 1e-6 * (1 + np.abs(true).max(initial=0.0)):
        raise InputError(
            f"`{claim}` does not hold of the problem's functions, or a gradient is wrong. Try check_gradients."
        )


class Inner(ABC):
    def __init__(self, problem: Checked) -> None:
        self.problem, self.x, self.weight = problem, problem.x0, 0.0
        self.y: Floats = problem.y0.copy()
        self.multiplier: Floats = np.zeros(problem.rows)
        self.iterations, self.residual = 0, np.inf

    def solve(self, x: Floats, weight: float, tolerance: float, max_iterations: int) -> None:
        """Stop on the KKT residual. An infeasible or unbounded problem raises `SolverError`."""
        self.x, self.weight = x, weight
        start, chunk = self.iterations, 2000
        if not self.multiplier.any():  # no row is active, and often none becomes so
            self.residual = self._kkt(self.combined("grad_y", self.y), self.problem("h.value", x, self.y))
            if self.residual <= tolerance:
                return
        self._prepare()
        while True:
            self._iterate(tolerance, min(self.iterations + chunk, start + max_iterations))
            if not max(np.abs(self.y).max(), self.residual) < DIVERGED:
                self.y, self.multiplier = self.problem.y0.copy(), np.zeros(self.problem.rows)
                raise SolverError("The inner problem diverges. Is g strongly convex in y, and gamma large enough?")
            if self.residual > tolerance and self.iterations >= start + chunk:
                self._require_feasible()
            if self.residual <= tolerance or self.iterations >= start + max_iterations:
                return
            chunk *= 2

    @abstractmethod
    def _prepare(self) -> None:
        """Take in a new x and weight."""

    @abstractmethod
    def _iterate(self, tolerance: float, until: int) -> None:
        """Move y and the multipliers, count the iterations, and set the residual."""

    def combined(self, part: str, y: Floats) -> Any:
        """The value, grad_x or grad_y of w f + g."""
        own = self.problem(f"g.{part}", self.x, y)
        return own + self.weight * self.problem(f"f.{part}", self.x, y) if self.weight else own

    def x_gradient(self) -> Floats:
        own = floats(self.combined("grad_x", self.y))
        if not self.multiplier.any():
            return own
        return own + _weighted_rows(self.problem("h.jac_x", self.x, self.y), self.multiplier)

    def lagrangian(self) -> float:
        """Its error is of second order in the residual, unlike the objective's own."""
        charge = self.multiplier @ self.problem("h.value", self.x, self.y) if self.multiplier.any() else 0.0
        return float(self.combined("value", self.y) + charge)

    def _kkt(self, slope: Floats, rows: Floats) -> float:
        stationarity = np.abs(self.problem.project_y(self.y - slope) - self.y)
        slackness = np.abs(np.maximum(self.problem.floor, self.multiplier + rows) - self.multiplier)
        return float(max(stationarity.max(), slackness.max(initial=0.0)))

    def _require_feasible(self) -> None:
        """Minimise the squared violation. If it comes to rest above zero, no y is feasible."""
        problem, step = self.problem, 1.0
        scale = _row_scale(problem("h.jac_y", self.x, problem.y0))

        def violation(y: Floats) -> Floats:
            return floats(np.maximum(problem("h.value", self.x, y), problem.floor))

        def slope(y: Floats) -> Floats:
            return _weighted_rows(problem("h.jac_y", self.x, y), scale * violation(y))

        y, step, _ = minimise(slope, problem, self.y, step, 1e-12, 300)
        distance = _norm(np.sqrt(scale) * violation(y))
        if distance > 1e-7 and _norm(problem.project_y(y - slope(y)) - y) < 1e-6 * distance:
            raise problem.infeasible(self.x, np.abs(violation(y)))


def minimise(
    slope: Any, problem: Checked, y: Floats, step: float, tolerance: float, most: int
) -> tuple[Floats, float, int]:
    """Projected gradient steps over Y, with restarted momentum and backtracking. Returns y, the step and the count."""
    ahead, gradient, run = y, slope(y), 0
    for count in range(1, most + 1):
        while True:
            new = problem.project_y(ahead - step * gradient)
            move = new - ahead
            try:
                new_gradient = slope(new)
            except NotFiniteError:
                if step < 1e-12:
                    raise
            else:
                if step * ((new_gradient - gradient) @ move) <= move @ move:
                    break
            step /= 2
        if np.abs(problem.project_y(new - new_gradient) - new).max() <= tolerance or np.abs(new).max() > DIVERGED:
            return new, step, count
        run = 0 if move @ (new - y) < 0 else run + 1
        ahead, y, step = problem.project_y(new + max(run - 1, 0) / (run + 2) * (new - y)), new, step * 1.05
        gradient = slope(ahead) if run > 1 else new_gradient
    return y, step, most


class Accelerated(Inner):
    """Nesterov's method on the multipliers, around a minimisation in y. It needs h only to be convex in y."""

    _step = _dual_step = 1.0

    def _prepare(self) -> None:
        self._scale = _row_scale(self.problem("h.jac_y", self.x, self.y))

    def _respond(self, multiplier: Floats, tolerance: float) -> Floats:
        """Move y to the Lagrangian's minimum, and return h there."""

        def slope(y: Floats) -> Floats:
            return floats(self.combined("grad_y", y) + _weighted_rows(self.problem("h.jac_y", self.x, y), multiplier))

        self.y, self._step, count = minimise(slope, self.problem, self.y, self._step, tolerance, 500)
        self.iterations += count
        self._slope = slope
        return floats(self.problem("h.value", self.x, self.y))

    def _iterate(self, tolerance: float, until: int) -> None:
        floor, run, accuracy = self.problem.floor, 0, tolerance / 4
        ahead = self.multiplier
        rows = self._respond(ahead, accuracy)
        self.residual = self._kkt(self._slope(self.y), rows)
        while self.residual > tolerance and self.iterations < until and np.abs(self.y).max() < DIVERGED:
            for _ in range(30):
                new = np.maximum(floor, ahead + self._dual_step * self._scale * rows)
                move = new - ahead
                # y must follow the multipliers more closely than they move, or the test below sees only noise.
                accuracy = max(
                    min(1e-2 * self.residual, 1e-2 * np.abs(move / np.sqrt(self._scale)).max(initial=0)),
                    1e-2 * tolerance,
                )
                new_rows = self._respond(new, accuracy)
                if self._dual_step * ((rows - new_rows) @ move) <= move @ (move / self._scale):
                    break
                self._dual_step /= 2
                rows = self._respond(ahead, accuracy)
            run = 0 if move @ ((new - self.multiplier) / self._scale) < 0 else run + 1
            # Momentum may not take a multiplier below zero: the Lagrangian would stop being convex.
            ahead = np.maximum(floor, new + max(run - 1, 0) / (run + 2) * (new - self.multiplier))
            self.multiplier, self._dual_step = new, min(self._dual_step * 1.1, 1e12)
            self.residual = self._kkt(self._slope(self.y), new_rows)
            if self.residual > tolerance and self.iterations < until:
                rows = self._respond(ahead, accuracy) if run > 1 else new_rows


class SingleLoop(Inner):
    """One step in y, one in the multipliers, for h affine in y. The second looks ahead (Condat, Vu)."""

    _curvature = 1.0  # of the objective, and the Jacobian's squared norm: both as seen along recent moves
    _coupling = 1.0

    def _prepare(self) -> None:
        self._jacobian = self.problem("h.jac_y", self.x, self.y)
        self._transpose = self._jacobian.T
        self._offset = self.problem("h.value", self.x, self.y) - self._jacobian @ self.y
        self._scale = _row_scale(self._jacobian)

    def _iterate(self, tolerance: float, until: int) -> None:
        problem = self.problem
        gradient, rows = self.combined("grad_y", self.y), self._jacobian @ self.y + self._offset
        pull = self._transpose @ self.multiplier
        milestone, reached_at = np.inf, self.iterations
        while True:
            slope = gradient + pull
            self.residual = self._kkt(slope, rows)
            if not tolerance < self.residual < DIVERGED or self.iterations >= until:
                _confirm("affine", problem("h.value", self.x, self.y), rows)
                return
            if self.residual < milestone / 2:
                milestone, reached_at = self.residual, self.iterations
            # Without progress the steps must settle: their own swings can keep y swinging for ever.
            forgetting = 1 / (1 + ((self.iterations - reached_at) / PATIENCE) ** 2)
            y = problem.project_y(self.y - slope / (2 * self._curvature))
            try:
                new_gradient = self.combined("grad_y", y)
            except NotFiniteError:
                if self._curvature > 1e12:
                    raise
                self._curvature *= 4
                continue
            seen = _norm(new_gradient - gradient) / (_norm(y - self.y) + 1e-13 * (1 + _norm(y)))
            if seen > 1.5 * self._curvature:
                self._curvature = min(seen, 10 * self._curvature)
                continue
            self._curvature = max(seen, (1 - 0.02 * forgetting if seen else 1.0) * self._curvature)
            new_rows = self._jacobian @ y + self._offset
            pull = pull + self._ascend(2 * new_rows - rows, forgetting)
            self.y, gradient, rows = y, new_gradient, new_rows
            self.iterations += 1

    def _ascend(self, rows: Floats, forgetting: float) -> Floats:
        """Step in the multipliers, and return the change in their pull on y. Few rows move, so steps can be long."""
        while True:
            new = np.maximum(
                self.problem.floor, self.multiplier + self._curvature / self._coupling * self._scale * rows
            )
            move = new - self.multiplier
            change = self._transpose @ move
            seen = (change @ change) / (move @ (move / self._scale) or 1.0)
            if not seen > self._coupling:
                self.multiplier, self._coupling = new, max(1.2 * seen, (1 - 0.1 * forgetting) * self._coupling, 1e-6)
                return np.asarray(change)
            self._coupling = 1.5 * seen


class OnKernel(Inner):
    """The single loop on the CSR kernel, for a separable quadratic objective over a box."""

    _solver: SeparableSolver | None = None
    _jacobian: Any = None

    @staticmethod
    def fits(checked: Checked, with_f: bool) -> bool:
        problem = checked.problem
        separable = problem.g.curvature is not None and (not with_f or problem.f.curvature is not None)
        return checked.affine and separable and isinstance(problem.project_y, Box)

    def _prepare(self) -> None:
        problem, size = self.problem.problem, len(self.y)
        jacobian = self.problem("h.jac_y", self.x, self.y)
        if self._solver is None or (jacobian != self._jacobian).sum():
            box: Any = problem.project_y
            terms = Terms(*np.zeros((3, size)), *(np.ones(size) * bound for bound in (box.lower, box.upper)))
            self._solver = SeparableSolver(sparse.csr_array(jacobian), terms, self.problem.equality)
            self._jacobian = jacobian.copy()
        solver, of_f = self._solver, np.asarray(problem.f.curvature if self.weight else 0.0)
        solver.terms.quadratic[:] = np.asarray(problem.g.curvature) + self.weight * of_f
        solver.terms.linear[:] = self.combined("grad_y", self.y) - solver.terms.quadratic * self.y
        solver.bound[:] = jacobian @ self.y - self.problem("h.value", self.x, self.y)
        solver.point.y[:], solver.point.multiplier[:] = self.y, self.multiplier

    def _iterate(self, tolerance: float, until: int) -> None:
        assert self._solver is not None
        self.iterations += self._solver.solve(tolerance, until - self.iterations)
        self.y, self.multiplier = self._solver.point.y.copy(), self._solver.point.multiplier.copy()
        self.residual = self._solver.residual()
        terms = self._solver.terms
        _confirm("curvature", self.combined("grad_y", self.y), terms.linear + terms.quadratic * self.y)
        _confirm("affine", self.problem("h.value", self.x, self.y), self._jacobian @ self.y - self._solver.bound)
