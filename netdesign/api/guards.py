"""What surrounds a run: checks on its options and its size, compiling, and Ctrl-C."""

import math
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from numbers import Integral, Real
from typing import Any, get_args

import psutil

from netdesign.capacity.blocc import Solver
from netdesign.capacity.evaluate import score
from netdesign.capacity.matrix_solver import require_room_for_matrices
from netdesign.capacity.network import compile_network
from netdesign.capacity.search import Method, design
from netdesign.errors import InputError
from netdesign.importers.paper import three_node
from netdesign.model.scenario import Scenario
from netdesign.search.effort import Effort

BYTES_PER_ROUTE_ARC = 60  # with a few routes per pair, in a few copies
BYTES_PER_PAIR = 1000


def available_threads() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def require_options(**options: Any) -> None:
    faults = []
    for name, value in options.items():
        if name in ("method", "solver"):
            choices = get_args(Method if name == "method" else Solver)
            fits, wanted = value in choices, f"one of {', '.join(choices)}"
        elif name in ("seed", "threads"):
            least = int(name == "threads")
            fits, wanted = isinstance(value, Integral) and int(value) >= least, f"a whole number from {least} up"
        else:
            fits, wanted = isinstance(value, Real) and 0 < float(value) < math.inf, "a positive number"
        if not fits and (value is not None or name in ("method", "seed")):
            faults.append(f"{name} is {value!r}. It must be {wanted}.")
    if options.get("method") == "prices" and (options.get("gamma") or options.get("solver")):
        faults.append("gamma and solver belong to BLOCC. Leave them out, or use the method blocc.")
    if faults:
        raise InputError(*faults)


def require_room(scenario: Scenario, solver: Solver | None, threads: int) -> None:
    topology = scenario._topology
    if solver == "csr":
        require_room_for_matrices(topology, "origin", 2 * threads)
    route_length = 0.5 * math.sqrt(topology.node_count)  # as on a grid
    needed = len(topology.origin) * (BYTES_PER_PAIR + BYTES_PER_ROUTE_ARC * route_length)
    if needed > (memory := psutil.virtual_memory().total):
        raise InputError(
            f"The routes of {len(topology.origin):,} pairs need about {needed / 1e9:,.0f} GB, and this machine has "
            f"{memory / 1e9:,.0f} GB. Merge zones, or leave out the pairs with the fewest trips."
        )


@cache
def warm_up(method: Method | None, solver: Solver = "routes") -> None:
    """Compile the kernels, or load them from the cache, before any clock starts."""
    network, effort = compile_network(three_node()), Effort(None, 1, None)
    plan = score(network, network.free_flow.load / 2, effort.allowance(0.01))[0]
    if method:
        design(network, effort, plan, method, solver, None, 0, seconds=0.004)


@contextmanager
def interruptible(effort: Effort) -> Iterator[None]:
    """The first Ctrl-C ends the search and keeps its best plan. The second stops at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def interrupt(*_: object) -> None:
        if effort.interrupted:
            raise KeyboardInterrupt
        effort.interrupted = True

    earlier = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
