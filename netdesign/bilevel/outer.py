"""BLOCC's outer loop: projected gradient steps on the penalty F = f + gamma (g − v)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from netdesign.arrays import Floats


class Saddles(Protocol):
    """The two saddle problems at x. Each is solved from its last answer."""

    def value_gradient(self, x: Floats, gamma: float) -> Floats:
        """The x-gradient of g + mu·h at its saddle point, which is the gradient of v."""

    def penalised_gradient(self, x: Floats, gamma: float) -> Floats:
        """The x-gradient of f + gamma g + mu·h at its saddle point."""

    def project(self, x: Floats, step: Floats | float) -> Floats:
        """The nearest point of X, in the metric of a step that may differ by coordinate."""


class Schedule(Protocol):
    def next_gamma(self) -> float | None:
        """The penalty of the next step, or None to stop."""

    def step_size(self, x: Floats, gradient: Floats) -> Floats | float: ...


@dataclass(frozen=True)
class Step:
    gamma: float
    x: Floats  # where the saddle problems were solved
    following: Floats
    size: Floats | float


def descend(saddles: Saddles, schedule: Schedule, x: Floats) -> Iterator[Step]:
    while (gamma := schedule.next_gamma()) is not None:
        value_gradient = saddles.value_gradient(x, gamma)
        gradient = saddles.penalised_gradient(x, gamma) - gamma * value_gradient
        size = schedule.step_size(x, gradient)
        step = Step(gamma, x, saddles.project(x - size * gradient, size), size)
        yield step
        x = step.following
