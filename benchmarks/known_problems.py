"""Bilevel problems with known optima. Four are from BOLIB (Zhou, Zemkoho and Tin); `disc` is in closed form."""

import numpy as np

from netdesign.bilevel import Box, Constraints, Objective, Problem


def affine(of_x, of_y, constant, **options):
    """The rows of_x @ x + of_y @ y + constant <= 0."""
    of_x, of_y = np.array(of_x, dtype=float), np.array(of_y, dtype=float)
    return Constraints(
        lambda x, y: of_x @ x + of_y @ y + constant, lambda x, y: of_x, lambda x, y: of_y, affine=True, **options
    )


clark_westerberg = Problem(
    Objective(lambda x, y: (x - 3) ** 2 + (y - 2) ** 2, lambda x, y: 2 * (x - 3), lambda x, y: 2 * (y - 2)),
    Objective(lambda x, y: (y - 5) ** 2, lambda x, y: 0 * x, lambda x, y: 2 * (y - 5)),
    affine([[-2], [1], [1]], [[1], [-2], [2]], [-1, 2, -14]),
    project_x=Box(0, 6),
)
yezza = Problem(
    Objective(lambda x, y: (y - 2) ** 2 / 2 + (x - y - 2) ** 2 / 2, lambda x, y: x - y - 2, lambda x, y: 2 * y - x),
    Objective(lambda x, y: y**2 / 2 + x - y, lambda x, y: 1 + 0 * x, lambda x, y: y - 1),
    affine([[0], [-1]], [[-1], [1]], [0, 0]),
    project_x=Box(0, 10),
)


def _outrata_rows(x):
    return np.array([[0.1 * x[0] - 0.333, 1], [1, -0.333 - 0.1 * x[0]]])


outrata = Problem(
    Objective(lambda x, y: np.sum((y - [3, 4]) ** 2) / 2, lambda x, y: 0 * x, lambda x, y: y - [3, 4]),
    Objective(
        lambda x, y: y @ y / 2 - (3 + 1.333 * x[0]) * y[0] - x[0] * y[1],
        lambda x, y: -1.333 * y[0] - y[1],
        lambda x, y: y - [3 + 1.333 * x[0], x[0]],
    ),
    Constraints(
        lambda x, y: _outrata_rows(x) @ y - [x[0], 2],
        lambda x, y: [[0.1 * y[0] - 1], [-0.1 * y[1]]],
        lambda x, y: _outrata_rows(x),
        affine=True,
    ),
    project_x=Box(0, 10),
    project_y=Box(0),
)
bard = Problem(
    Objective(lambda x, y: (x - 5) ** 2 + (2 * y + 1) ** 2, lambda x, y: 2 * (x - 5), lambda x, y: 4 * (2 * y + 1)),
    Objective(lambda x, y: (y - 1) ** 2 - 1.5 * x * y, lambda x, y: -1.5 * y, lambda x, y: 2 * (y - 1) - 1.5 * x),
    affine([[0], [-3], [2], [1]], [[-1], [1], [-1], [1]], [0, 3, -8, -7]),
    project_x=Box(1, 5),
)
# y is the point of the disc of radius x nearest to (3, 4), so y = x (0.6, 0.8), and f = (x - 1)² + (0.6 x - 2)².
disc = Problem(
    Objective(lambda x, y: (x - 1) ** 2 + (y[0] - 2) ** 2, lambda x, y: 2 * (x - 1), lambda x, y: [2 * (y[0] - 2), 0]),
    Objective(lambda x, y: np.sum((y - [3, 4]) ** 2), lambda x, y: 0 * x, lambda x, y: 2 * (y - [3, 4])),
    Constraints(lambda x, y: y @ y - x**2, lambda x, y: -2 * x, lambda x, y: 2 * y),
    project_x=Box(0.5, 4),
)

# Name: the problem, the length of y, the optimal x, and f there.
KNOWN = {
    "ClarkWesterberg1990a": (clark_westerberg, 1, 1.0, 5.0),
    "Yezza1996Ex41": (yezza, 1, 3.0, 0.5),
    "Outrata1990Ex2d": (outrata, 2, 2.856343, 0.848505),
    "Bard1988Ex1": (bard, 1, 1.0, 17.0),
    "disc": (disc, 2, 2.2 / 1.36, 1.96 / 1.36),
}
