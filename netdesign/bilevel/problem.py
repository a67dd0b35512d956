"""How a bilevel problem is stated."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from netdesign.arrays import Floats

Function = Callable[[Floats, Floats], Any]
Projection = Callable[[Floats], ArrayLike]


@dataclass(frozen=True)
class Box:
    """The projection onto lower <= v <= upper. Each bound is a number or an array."""

    lower: ArrayLike = -np.inf
    upper: ArrayLike = np.inf

    def __call__(self, point: Floats) -> Floats:
        return np.asarray(np.minimum(np.maximum(point, self.lower), self.upper))


@dataclass(frozen=True)
class Objective:
    """A function of (x, y), with its gradients in x and in y.

    Give `curvature` if the function is separable and quadratic in y: it is the Hessian's constant diagonal, and
    0 for a linear one. The single loop can then run on the compiled CSR kernel.
    """

    value: Function
    grad_x: Function
    grad_y: Function
    _: KW_ONLY
    curvature: ArrayLike | None = None


@dataclass(frozen=True)
class Constraints:
    """The rows h(x, y) <= 0, with their Jacobians in x and in y as dense arrays or scipy.sparse matrices.

    `equality` marks the rows that are h = 0 instead, which must be affine in y: True, or a flag for each row.
    `affine` says that every row is affine in y, which allows the single loop.
    """

    value: Function
    jac_x: Function
    jac_y: Function
    _: KW_ONLY
    equality: ArrayLike = False
    affine: bool = False


@dataclass(frozen=True)
class Problem:
    """The upper objective f, the lower objective g, the lower constraints h, and the projections onto X and Y."""

    f: Objective
    g: Objective
    h: Constraints | None = None
    _: KW_ONLY
    project_x: Projection = Box()
    project_y: Projection = Box()
