"""LV-HBA (Yao, Yu, Zeng and Zhang, 2024), for constraints h = of_x @ x + of_y @ y + constant over boxes."""

import itertools
from dataclasses import dataclass

import numpy as np
import osqp
from scipy import sparse


@dataclass(frozen=True)
class Steps:
    proximal: float  # gamma 1 and gamma 2
    eta: float
    alpha: float
    beta: float
    penalty: float  # c_k = penalty × (k + 1) ** growth
    growth: float
    radius: float = 1000.0


def _joint_projection(problem, of_x, of_y, constant, equality):
    """Onto the feasible (x, y), by OSQP: factorised once, and warm-started at each step."""
    boxes = (problem.project_x, of_x.shape[1]), (problem.project_y, of_y.shape[1])
    lower, upper = (
        np.concatenate([np.ones(size) * getattr(box, end) for box, size in boxes]) for end in ("lower", "upper")
    )
    identity, program = sparse.identity(len(lower), format="csc"), osqp.OSQP()
    rows = sparse.csc_matrix(sparse.vstack([sparse.hstack([of_x, of_y]), identity]))
    rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
    bounds = np.concatenate([np.where(equality, -constant, -np.inf), lower]), np.concatenate([-constant, upper])
    program.setup(identity, np.zeros(len(lower)), rows, *bounds, verbose=False, eps_abs=1e-5, eps_rel=1e-5)

    def project(point):
        program.update(q=-point)
        return np.split(np.clip(program.solve(raise_error=False).x, lower, upper), [of_x.shape[1]])

    return project


def iterates(problem, x, y, steps):
    """Yields (x, y) after each step, without end."""
    f, g, h = problem.f, problem.g, problem.h
    of_x, of_y = sparse.csr_array(h.jac_x(x, y)), sparse.csr_array(h.jac_y(x, y))
    constant = h.value(x, y) - of_x @ x - of_y @ y
    equality = np.broadcast_to(h.equality, len(constant))
    project, least = _joint_projection(problem, of_x, of_y, constant, equality), np.where(equality, -steps.radius, 0)
    back_x, back_y = of_x.T.tocsr(), of_y.T.tocsr()
    theta, multiplier, z = y, np.zeros(len(constant)), np.zeros(len(constant))
    for k in itertools.count():
        penalty = steps.penalty * (k + 1) ** steps.growth
        slope = g.grad_y(x, theta) + back_y @ multiplier + (theta - y) / steps.proximal
        ascent = h.value(x, theta) - (multiplier - z) / steps.proximal
        theta = problem.project_y(theta - steps.eta * slope)
        multiplier = np.clip(multiplier + steps.eta * ascent, least, steps.radius)
        d_x = f.grad_x(x, y) / penalty + g.grad_x(x, y) - g.grad_x(x, theta) - back_x @ multiplier
        d_y = f.grad_y(x, y) / penalty + g.grad_y(x, y) - (y - theta) / steps.proximal
        x, y = project(np.concatenate([x - steps.alpha * d_x, y - steps.alpha * d_y]))
        z = np.clip(z + steps.beta * (multiplier - z) / steps.proximal, least, steps.radius)
        yield x, y
