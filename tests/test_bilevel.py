from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from known_problems import KNOWN, affine, disc, yezza
from scipy import sparse

from netdesign import InputError, SolverError
from netdesign.bilevel import Box, Constraints, Objective, Problem, check_gradients, solve, solve_lower

SQUARE = Objective(lambda x, y: y @ y / 2, lambda x, y: 0 * x, lambda x, y: y)


@pytest.mark.parametrize("inner", ["auto", "accelerated"])
@pytest.mark.parametrize("name", KNOWN)
def test_known_optima(name, inner):
    problem, size, x, value = KNOWN[name]
    assert max(check_gradients(problem, 1.7, np.full(size, 0.9)).values()) < 1e-6
    starts = np.linspace(problem.project_x.lower, problem.project_x.upper, 5)[1:4]
    best = min((solve(problem, start, np.zeros(size), inner=inner) for start in starts), key=lambda found: found.value)
    assert (best.x[0], best.value, best.status) == (
        pytest.approx(x, abs=1e-3),
        pytest.approx(value, abs=1e-3),
        "converged",
    )


@given(st.integers(0, 10**6), st.sampled_from(["accelerated", "single-loop", "kernel"]), st.booleans())
def test_the_lower_level_agrees_with_clarabel(seed, inner, is_sparse):
    rng = np.random.default_rng(seed)
    weight, centre, of_x, of_y = (
        rng.uniform(0.5, 5, 6),
        rng.normal(size=6),
        rng.normal(size=(4, 2)),
        rng.normal(size=(4, 6)),
    )
    x, matrix = rng.normal(size=2), sparse.csr_matrix if is_sparse else np.array
    constant = -of_x @ x - of_y @ rng.uniform(-0.5, 0.5, 6)
    curvature = weight if inner == "kernel" else None
    g = Objective(
        lambda x, y: weight @ (y - centre) ** 2 / 2,
        lambda x, y: 0 * x,
        lambda x, y: weight * (y - centre),
        curvature=curvature,
    )
    rows = lambda x, y: of_x @ x + of_y @ y + constant  # noqa: E731
    h = Constraints(rows, lambda x, y: matrix(of_x), lambda x, y: matrix(of_y), equality=np.arange(4) == 0, affine=True)
    found = solve_lower(Problem(g, g, h, project_y=Box(-1, 1)), x, np.zeros(6), inner=inner.replace("kernel", "auto"))
    y = cp.Variable(6, bounds=[-1, 1])
    constraints = [rows(x, y)[0] == 0, rows(x, y)[1:] <= 0]
    value = cp.Problem(cp.Minimize(weight @ (y - centre) ** 2 / 2), constraints).solve(cp.CLARABEL)
    multipliers = np.hstack([row.dual_value for row in constraints])
    assert (found.value, found.residual) == pytest.approx((value, 0), abs=1e-6)
    assert np.hstack([found.y, found.gradient]) == pytest.approx(np.hstack([y.value, of_x.T @ multipliers]), abs=2e-3)


@pytest.mark.parametrize("gamma", [1, 10, 100])
def test_a_fixed_gamma_has_the_bias_of_the_closed_form(gamma):
    found = solve(yezza, 5.0, 0.0, gamma=gamma, step=0.5, tolerance=1e-8)
    assert (found.y_F - found.y_g)[0] == pytest.approx(1 / (1 + gamma), rel=1e-4)
    assert {record["gamma"] for record in found.history} == {gamma} and found.status == "biased"


def times(factor, function):
    """An objective or constraints in other units."""
    parts = [name for name in ("value", "grad_x", "grad_y", "jac_x", "jac_y") if hasattr(function, name)]

    def scaled(part):
        return lambda x, y: factor * np.asarray(part(x, y))

    return replace(function, **{name: scaled(getattr(function, name)) for name in parts})


@pytest.mark.parametrize(("of_f", "of_g", "of_h"), [(1e6, 1, 1e-7), (1e-6, 1, 1), (1, 1e-8, 1e6), (1e-5, 1e7, 1)])
@pytest.mark.parametrize("name", ["Yezza1996Ex41", "Outrata1990Ex2d", "disc"])
def test_units_do_not_change_the_answer(name, of_f, of_g, of_h):
    problem, size, x, value = KNOWN[name]
    problem = replace(problem, f=times(of_f, problem.f), g=times(of_g, problem.g), h=times(of_h, problem.h))
    assert max(check_gradients(problem, 1.7, np.full(size, 0.9)).values()) < 1e-6
    found = solve(problem, 2.5, np.zeros(size))
    assert found.status == "converged" and (found.x[0], found.value / of_f) == pytest.approx((x, value), abs=1e-4)


@pytest.mark.parametrize("inner", ["accelerated", "single-loop", "kernel"])
def test_each_row_may_have_its_own_units(inner):
    """y is the point nearest to 0 with y₀ >= x and y₁ >= 2x."""
    rows, factor = np.array([1e-7, 1e7]), 1e-9
    g = replace(times(factor, SQUARE), curvature=factor if inner == "kernel" else None)
    h = affine((rows * [1, 2])[:, None], -np.diag(rows), 0)
    found = solve_lower(Problem(g, g, h), 1.0, [0, 0], inner=inner.replace("kernel", "auto"))
    assert [*found.y, *found.multipliers * rows / factor, *found.gradient / factor] == pytest.approx([1, 2, 1, 2, 5])


def test_a_constant_in_f_hides_no_bias():
    found = solve(replace(yezza, f=replace(yezza.f, value=lambda x, y: yezza.f.value(x, y) + 1e6)), 5.0, 0.0)
    assert found.status == "converged" and found.x[0] == pytest.approx(3, abs=1e-4)


@pytest.mark.filterwarnings("ignore:overflow")
def test_sizes_at_a_far_start_are_not_trusted():
    """y follows x, and f is least at 1. Both curve a million times more at the start than there."""
    f = Objective(lambda x, y: np.cosh(y - 1), lambda x, y: 0 * x, lambda x, y: np.sinh(y - 1))
    g = Objective(lambda x, y: np.cosh(y - x), lambda x, y: -np.sinh(y - x), lambda x, y: np.sinh(y - x))
    found = solve(Problem(f, g, project_x=Box(-20, 20)), 16.0, 0.0)
    assert found.status == "converged" and [*found.x, *found.y_g] == pytest.approx([1, 1], abs=1e-3)


def test_a_steep_term_at_its_bound_hides_no_other():
    f = Objective(lambda x, y: 1e6 * x[0] + (y - 1) ** 2, lambda x, y: [1e6, 0], lambda x, y: 2 * (y - 1))
    g = Objective(lambda x, y: (y - x[1]) ** 2, lambda x, y: [0, 2 * (x[1] - y[0])], lambda x, y: 2 * (y - x[1]))
    assert solve(Problem(f, g, project_x=Box(0, 5)), [0, 3], 0.0).x == pytest.approx([0, 1], abs=1e-4)


def test_a_wrong_gradient_is_found_in_small_units():
    with pytest.raises(InputError, match=r"f\.grad_x"):
        check_gradients(replace(disc, f=times(1e-9, replace(disc.f, grad_x=lambda x, y: x))), 1.7, [1, 3])


def test_the_multipliers_of_the_disc():
    found = solve(disc, 1.0, [0, 0])
    assert found.mu_g[0] == pytest.approx(5 / found.x[0] - 1, rel=1e-4)
    assert found.mu_F[0] / found.gamma == pytest.approx(found.mu_g[0], rel=1e-3)


def test_any_projection_and_no_constraints():
    """y follows x, which is confined to the unit ball and wants to be at (3, 4)."""
    f = Objective(lambda x, y: np.sum((y - [3, 4]) ** 2), lambda x, y: 0 * x, lambda x, y: 2 * (y - [3, 4]))
    g = Objective(lambda x, y: np.sum((y - x) ** 2), lambda x, y: 2 * (x - y), lambda x, y: 2 * (y - x))
    found = solve(Problem(f, g, project_x=lambda x: x / max(np.linalg.norm(x), 1)), [-1, 0], [0, 0])
    assert found.x == pytest.approx([0.6, 0.8], abs=1e-4)


def test_why_a_run_ended():
    assert solve(yezza, 9.0, 0.0, max_iterations=2).status == "iteration_limit"
    stopped = solve(yezza, 9.0, 0.0, callback=lambda x, record: x[0] < 8)
    assert stopped.status == "stopped" and 3.1 < stopped.x[0] < 8


@pytest.mark.parametrize("inner", ["accelerated", "single-loop", "kernel"])
def test_an_infeasible_lower_level(inner):
    g = replace(SQUARE, curvature=1.0 if inner == "kernel" else None)
    with pytest.raises(SolverError, match=r"infeasible at x = \[2"):
        solve(Problem(g, g, affine([[1], [0]], [[-1], [1]], [0, -1])), 2.0, 0.0, inner=inner.replace("kernel", "auto"))


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        (
            {"f": replace(SQUARE, grad_y=lambda x, y: y[:1])},
            InputError,
            r"f.grad_y returned the shape \(1,\). It must be \(2,\)",
        ),
        ({"f": replace(SQUARE, value=lambda x, y: None)}, InputError, "f.value returned None"),
        ({"g": replace(SQUARE, grad_x=lambda x, y: x * np.nan)}, SolverError, "g.grad_x returned NaN"),
        ({"h": replace(disc.h, jac_y=lambda x, y: np.eye(2))}, InputError, "h.jac_y returned the shape"),
        ({"h": replace(disc.h, equality=[True, False])}, InputError, "a flag for each of the 1 rows"),
        ({"h": replace(disc.h, affine=True), "g": replace(disc.g, curvature=2)}, InputError, "`affine` does not hold"),
        ({"project_y": Box([0, 0, 0])}, InputError, "project_y does not fit"),
    ],
)
def test_clear_errors(changes, error, message):
    with pytest.raises(error, match=message):
        solve(replace(disc, **changes), 1.0, [0, 0])


def test_the_gradient_check_names_the_wrong_entry():
    with pytest.raises(InputError, match=r"^h.jac_y\[0, 1\] is 3, and finite differences give 6.$"):
        check_gradients(replace(disc, h=replace(disc.h, jac_y=lambda x, y: y * [2, 1])), 1.0, [1, 3])
