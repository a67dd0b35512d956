"""The toy problem of Jiang et al. (2024): its local minima, from many starts.

python examples/toy.py [--starts N]
"""

import argparse
from collections import Counter

import numpy as np

from netdesign.bilevel import Box, Constraints, Objective, Problem, solve


def wave(x, y):
    return np.exp(2 - y) / (2 + np.cos(6 * x))


PROBLEM = Problem(
    f=Objective(
        value=lambda x, y: wave(x, y) + np.log((4 * x - 2) ** 2 + 1) / 2,
        grad_x=lambda x, y: (
            wave(x, y) * 6 * np.sin(6 * x) / (2 + np.cos(6 * x)) + (16 * x - 8) / ((4 * x - 2) ** 2 + 1)
        ),
        grad_y=lambda x, y: -wave(x, y),
    ),
    g=Objective(lambda x, y: (y - 2 * x) ** 2, lambda x, y: -4 * (y - 2 * x), lambda x, y: 2 * (y - 2 * x)),
    h=Constraints(lambda x, y: y - x, lambda x, y: [[-1.0]], lambda x, y: [[1.0]], affine=True),
    project_x=Box(0, 3),
)


def local_minima(starts):
    """How many starts ended at each (x, f)."""
    solutions = [solve(PROBLEM, x0, y0=x0) for x0 in np.linspace(0, 3, starts)]
    return Counter((round(solution.x[0], 3), round(solution.value, 4)) for solution in solutions)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--starts", type=int, default=40, help="how many, spread over [0, 3]")
    for (x, value), count in sorted(local_minima(parser.parse_args().starts).items()):
        print(f"x = {x:.3f}   f = {value:.4f}   from {count} starts")


if __name__ == "__main__":
    main()
