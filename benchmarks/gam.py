"""GAM (Xu and Zhu, 2023) as Jiang et al. run it: implicit differentiation of an SVM with a weight per row."""

import numpy as np


def _fit(training, weight, u):
    """Minimise |w|²/2 + Σ weight × slack²/2 by Newton's method on the active rows. Returns u and the KKT matrix."""
    ridge = np.diag([*np.ones(len(u) - 1), 1e-9])  # the intercept is free
    for _ in range(100):
        active = training @ u < 1
        weighted = training[active].T * weight[active]
        hessian = ridge + weighted @ training[active]
        u = np.linalg.solve(hessian, weighted.sum(axis=1))
        if np.array_equal(active, training @ u < 1):
            break
    return u, hessian


def hypergradient(training, validation, c, u):
    """The lower level's classifier at c, and the validation loss's gradient in c."""
    u, hessian = _fit(training, np.exp(c), u)
    adjoint = np.linalg.solve(hessian, -validation.T @ np.exp(1 - validation @ u))
    return u, np.exp(c) * np.maximum(1 - training @ u, 0) * (training @ adjoint)


def tune(training, validation, seed):
    c, u = np.random.default_rng(seed).uniform(-7, -6, len(training)), np.zeros(training.shape[1])
    for _ in range(80):
        u, gradient = hypergradient(training, validation, c, u)
        c = c - 0.05 * gradient
    return u
