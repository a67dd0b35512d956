"""Sharing out a run's effort.

Under a time limit, seconds are the clock's. Without one they are modelled from the scenario's size, so the
work done, and the plan found, do not depend on the machine or on the number of threads.
"""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

Outcome = TypeVar("Outcome")
MODELLED_CORES = 2


@dataclass(frozen=True)
class Progress:
    """What a running search reports."""

    stage: str
    fraction: float  # of the run, from 0 to 1
    utility: float | None  # of the best plan so far


class Stint:
    """The effort given to one task on one thread."""

    def __init__(self, effort: "Effort", seconds: float) -> None:
        self.effort, self.seconds = effort, max(seconds, 1e-9)
        self._started, self._spent = time.perf_counter(), 0.0

    @property
    def fraction(self) -> float:
        used = time.perf_counter() - self._started if self.effort.timed else self._spent
        return 1.0 if self.effort.interrupted else min(used / self.seconds, 1.0)

    def spend(self, modelled_seconds: float) -> bool:
        """Count work that was just done. Returns whether there is effort left."""
        self._spent += modelled_seconds
        self.effort.report(modelled_seconds)
        return self.fraction < 1.0

    def part(self, share: float) -> "Stint":
        """Hand a share of what is left to one piece of the task."""
        seconds = share * self.seconds * (1.0 - self.fraction)
        self._spent += seconds
        return Stint(self.effort, seconds)

    def next_batch(self, step_seconds: float) -> tuple[int, float, float]:
        """How many steps to run before looking at the clock again, and the fractions that they span."""
        start, length = self.fraction, min(0.05, self.seconds / 8)
        steps = max(1, math.ceil(min(length, self.seconds * (1.0 - start)) / step_seconds))
        return steps, start, min(start + steps * step_seconds / self.seconds, 1.0)


class Effort:
    def __init__(self, time_limit: float | None, threads: int, progress: Callable[[Progress], None] | None) -> None:
        self.time_limit, self.timed, self.threads = time_limit, time_limit is not None, threads
        self.interrupted, self.stage = False, "preparing"
        self.history: list[tuple[float, float]] = []  # seconds, and the best utility by then
        self._progress, self._started, self._reported = progress, time.perf_counter(), 0.0
        self._search_seconds, self._handed_out, self._worked = 0.0, 0.0, 0.0

    @property
    def elapsed(self) -> float:
        return time.perf_counter() - self._started

    @property
    def cores(self) -> int:
        return self.threads if self.timed else MODELLED_CORES

    @property
    def remaining(self) -> float:
        """The seconds left for searching."""
        used = self.elapsed if self.timed else self._handed_out
        return 0.0 if self.interrupted else max(self._search_seconds - used, 0.0)

    def plan(self, usual_seconds: float, reserve: float) -> None:
        """Search for `usual_seconds` of modelled work, or until `reserve` seconds before the time limit."""
        self._search_seconds = usual_seconds if self.time_limit is None else self.time_limit - reserve

    def run(self, tasks: Sequence[Callable[[Stint], Outcome]], seconds: float) -> list[Outcome]:
        """Run the tasks side by side, so that together they take `seconds`."""
        seconds = min(seconds, self.remaining)
        self._handed_out += seconds
        each = seconds / math.ceil(len(tasks) / self.cores)
        with ThreadPoolExecutor(self.threads) as pool:
            try:
                return list(pool.map(lambda task: task(Stint(self, each)), tasks))
            except BaseException:
                self.interrupted = True  # or leaving the pool would wait for the other tasks
                raise

    def allowance(self, modelled_seconds: float, share: float = 1.0) -> Callable[[float], bool]:
        """A watch for scoring outside the search. It allows that much work, and a share of the time left.

        After Ctrl-C it allows two more seconds, so that the plan to be saved is still scored.
        """
        left = modelled_seconds
        end = math.inf if self.time_limit is None else self.elapsed + share * (self.time_limit - self.elapsed)

        def watch(seconds: float) -> bool:
            nonlocal left, end
            left -= seconds
            self.report(seconds)
            if self.interrupted:
                end = min(end, self.elapsed + 2.0)
            return left > 0 and self.elapsed + 3 * seconds < end

        return watch

    def found(self, utility: float) -> None:
        if not self.history or utility > self.history[-1][1]:
            self.history.append((self.elapsed, utility))

    def report(self, modelled_seconds: float) -> None:
        self._worked += modelled_seconds / MODELLED_CORES
        if self._progress and self.elapsed > self._reported + 0.1:
            self._reported = self.elapsed
            done = self.elapsed / self.time_limit if self.time_limit else self._worked / (self._search_seconds or 1)
            self._progress(Progress(self.stage, min(done, 0.99), self.history[-1][1] if self.history else None))
