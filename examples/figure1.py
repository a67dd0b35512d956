"""Figure 1 of Jiang et al. (2024): the value function's gradient needs the multiplier's term.

python examples/figure1.py [--out figure1.png]
"""

import argparse

import numpy as np
from matplotlib.figure import Figure

from netdesign.bilevel import Constraints, Objective, Problem, solve_lower

# The lower level minimises (y - 2x)² subject to y >= 3x, so v(x) = x². The upper level plays no part.
g = Objective(lambda x, y: (y - 2 * x) ** 2, lambda x, y: -4 * (y - 2 * x), lambda x, y: 2 * (y - 2 * x))
h = Constraints(lambda x, y: 3 * x - y, lambda x, y: [[3.0]], lambda x, y: [[-1.0]], affine=True)
PROBLEM = Problem(f=g, g=g, h=h)


def curves(xs):
    """The value function, its gradient, and what g's own gradient would give."""
    solved = [solve_lower(PROBLEM, x, y0=0.0) for x in xs]
    without = [g.grad_x(x, lower.y)[0] for x, lower in zip(xs, solved, strict=True)]
    return np.array([lower.value for lower in solved]), np.array([lower.gradient[0] for lower in solved]), without


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", default="figure1.png", help="the image to write")
    out = parser.parse_args().out
    xs = np.linspace(0.05, 2, 40)
    value, gradient, without = curves(xs)

    figure = Figure(figsize=(9, 3.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(xs, value)
    left.set(xlabel="x", title="The value function v(x)")
    right.plot(xs, gradient, label="with the multiplier's term")
    right.plot(xs, without, "--", label="without it")
    right.set(xlabel="x", title="Its gradient")
    right.legend()
    figure.savefig(out)
    print(f"Wrote {out}. The gradient is within {np.abs(gradient - 2 * xs).max():.1e} of 2x.")


if __name__ == "__main__":
    main()
