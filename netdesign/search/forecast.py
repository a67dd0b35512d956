"""A running forecast of what a change of set is worth, so that hopeless changes need not be scored.

It is a ridge regression on the changes scored so far. Its terms are the choices, and the pairs of choices that
share a node, since a corridor is worth more than its parts.
"""

import numpy as np
from scipy import sparse

from netdesign.arrays import Flags, Floats, Ints
from netdesign.model.choices import Menu

MOST_TERMS = 1500  # beyond it pairs are left out; and with more choices than this, nothing is forecast
RIDGE = 0.1  # an unseen term may be about three times the usual error
REFIT_EVERY = 60  # scored changes
MEMORY = 0.96  # of earlier changes, at each refit: they were made from other sets
ERROR_RATE = 0.03
FIT_WORK = 2e-11  # per cube of the terms seen


class Forecast:
    def __init__(self, menu: Menu) -> None:
        first, second = sparse.triu(menu.touching @ menu.touching.T, 1).nonzero()
        room = len(first) * (len(menu) + len(first) <= MOST_TERMS)
        self._first, self._second = (np.concatenate([np.arange(len(menu)), ends[:room]]) for ends in (first, second))
        size = len(self._first) * (len(self._first) <= MOST_TERMS)
        self._products, self._sums = np.zeros((size, size)), np.zeros(size)
        self._doubt, self._worth = np.eye(size) / RIDGE, np.zeros(size)
        self._error, self._seen = 0.0, 0

    def _terms(self, old: Flags, new: Flags) -> tuple[Ints, Floats]:
        before, after = (chosen[self._first] & chosen[self._second] for chosen in (old, new))
        changed = np.flatnonzero(before != after)
        return changed, np.where(after[changed], 1.0, -1.0)

    def hope(self, old: Flags, new: Flags) -> float:
        """The change in utility, plus its usual error."""
        if self._seen < REFIT_EVERY:
            return np.inf
        terms, signs = self._terms(old, new)
        doubt = signs @ self._doubt[terms[:, None], terms] @ signs
        return float(signs @ self._worth[terms] + self._error * np.sqrt(1 + doubt))

    def learn(self, old: Flags, new: Flags, change: float) -> float:
        """Returns the work that it took."""
        if not np.isfinite(change) or not len(self._sums):
            return 0.0
        terms, signs = self._terms(old, new)
        self._seen += 1
        miss = abs(change - signs @ self._worth[terms]) / np.sqrt(
            1 + signs @ self._doubt[terms[:, None], terms] @ signs
        )
        self._error += max(ERROR_RATE, 1 / self._seen) * (float(miss) - self._error)
        self._products[terms[:, None], terms] += np.outer(signs, signs)
        self._sums[terms] += signs * change
        if self._seen % REFIT_EVERY:
            return 0.0
        known = np.flatnonzero(self._products.diagonal())
        cells = np.ix_(known, known)
        self._doubt[cells] = inverse = np.linalg.inv(self._products[cells] + RIDGE * np.eye(len(known)))
        self._worth[known] = inverse @ self._sums[known]
        self._products *= MEMORY
        self._sums *= MEMORY
        return FIT_WORK * len(known) ** 3
