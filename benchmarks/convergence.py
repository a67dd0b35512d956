"""How y_F nears y_g as gamma grows, and how each inner solver's iterations grow as its tolerance shrinks."""

import numpy as np
from common import options, publish
from known_problems import affine, disc, yezza

from netdesign.bilevel import Objective, Problem, solve, solve_lower


def quadratic(curvature=None, size=60, rows=25):
    """A strongly convex lower level with independent affine rows over the whole space, as Theorem 4 asks."""
    rng = np.random.default_rng(0)
    weight, centre = rng.uniform(1, 10, size), rng.normal(size=size)
    g = Objective(
        lambda x, y: weight @ (y - centre) ** 2 / 2,
        lambda x, y: 0 * x,
        lambda x, y: weight * (y - centre),
        curvature=weight if curvature else None,
    )
    return Problem(g, g, affine(np.ones((rows, 1)), rng.normal(size=(rows, size)), np.zeros(rows))), 1.0, np.zeros(size)


def gamma_rows():
    for gamma in (1, 10, 100, 1000, 10_000):
        found = [solve(problem, 2.0, np.zeros(size), gamma=gamma) for problem, size in ((yezza, 1), (disc, 2))]
        yield f"{gamma:,}", *(f"{np.linalg.norm(solution.y_F - solution.y_g):.1e}" for solution in found)


def inner_rows():
    runs = (quadratic(), "accelerated"), (quadratic(), "single-loop"), (quadratic(curvature=True), "single-loop")
    for tolerance in (1e-2, 1e-4, 1e-6, 1e-8, 1e-10):
        yield (
            f"{tolerance:.0e}",
            *(solve_lower(*case, inner=inner, tolerance=tolerance).iterations for case, inner in runs),
        )


if __name__ == "__main__":
    write = options(__doc__).write
    publish("gamma", ["γ", "Distance from y_F to y_g, Yezza1996Ex41", "On the disc"], gamma_rows(), write)
    publish(
        "inner",
        ["KKT residual", "Accelerated, steps in y", "Single loop", "Single loop on the CSR kernel"],
        inner_rows(),
        write,
    )
