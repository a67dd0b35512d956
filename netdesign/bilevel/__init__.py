"""BLOCC (Jiang et al., NeurIPS 2024) for bilevel problems whose constraints couple the two levels.

    minimise f(x, y*(x)) over x in X,   where   y*(x) = argmin { g(x, y) : y in Y, h(x, y) <= 0 }

g must be strongly convex in y, h convex in y, and the lower level feasible for every x in X.
"""

from netdesign.bilevel.gradients import check_gradients
from netdesign.bilevel.problem import Box, Constraints, Objective, Problem
from netdesign.bilevel.solver import LowerSolution, Solution, solve, solve_lower

__all__ = [
    "Box",
    "Constraints",
    "LowerSolution",
    "Objective",
    "Problem",
    "Solution",
    "check_gradients",
    "solve",
    "solve_lower",
]
