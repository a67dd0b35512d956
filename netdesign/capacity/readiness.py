"""Before a run: refusing what cannot fit, and compiling."""

import math
from functools import cache

import pandas as pd

from netdesign.capacity.evaluate import score
from netdesign.capacity.matrix_solver import require_room_for_matrices
from netdesign.capacity.network import compile_network
from netdesign.capacity.problem import Problem, build_problem
from netdesign.capacity.search import design
from netdesign.capacity.settings import TABLES, CapacitySettings
from netdesign.errors import InputError
from netdesign.model.schema import parse_tables
from netdesign.model.settings import Choice
from netdesign.model.table import Table
from netdesign.seam import Method, Options, Solver
from netdesign.search.effort import Effort
from netdesign.search.machine import available_bytes

BYTES_PER_ROUTE_ARC = 60  # with a few routes per pair, in a few copies
BYTES_PER_PAIR = 1000


def require_room_for_routes(pairs: int, nodes: int) -> None:
    route_length = 0.5 * math.sqrt(nodes)  # as on a grid
    needed = pairs * (BYTES_PER_PAIR + BYTES_PER_ROUTE_ARC * route_length)
    if needed > (memory := available_bytes()):
        raise InputError(
            f"The routes of {pairs:,} pairs need about {needed / 1e9:,.0f} GB, and this machine has "
            f"{memory / 1e9:,.0f} GB. Merge zones, or leave out the pairs with the fewest trips."
        )


def get_ready(problem: Problem, options: Options) -> None:
    if options.solver == "csr":
        require_room_for_matrices(problem.topology, "origin", 2 * options.threads * len(problem.cases))
    require_room_for_routes(len(problem.topology.origin), problem.topology.node_count)
    warm_up(options.method if options.searching else None, options.solver or "routes")


def _one_link() -> Problem:
    frames = {
        "link": {"from_node_id": "a", "to_node_id": "b", "travel_time": 1, "capacity_cost": 1},
        "demand": {"o_zone_id": "a", "d_zone_id": "b", "volume": 1, "fare": 2, "alt_time": 2},
    }
    given = {name: Table.from_frame(pd.DataFrame([row]), name, TABLES[name].columns()) for name, row in frames.items()}
    settings = CapacitySettings(choice=Choice(time_sensitivity=1.0))
    return build_problem(parse_tables(given, TABLES, settings)[0], settings)


@cache
def warm_up(method: Method | None, solver: Solver = "routes") -> None:
    """Compile the kernels, or load them from the cache, before any clock starts."""
    network, effort = compile_network(_one_link()), Effort(None, 1, None)
    plan = score(network, network.free_flow.load / 2, effort.allowance(0.01))[0]
    if method:
        design(network, effort, plan, method, solver, None, 0, seconds=0.004)
