"""The passengers' problem as an exponential-cone program for Clarabel. It shares no code with netdesign's solvers."""

import warnings

import cvxpy as cp
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order


def score(scenario, capacity, tolerance=1e-8):
    """The utility of a capacity for each link, each pair's riders, and Clarabel's own seconds.

    Flows are summed by origin, and only those that can be used get a variable. Zones must be single nodes.
    `tolerance` is Clarabel's on its gap and residuals.
    """
    nodes, links, pairs, settings = scenario.nodes, scenario.links, scenario.demand, scenario.settings
    capacity, choice, position = np.asarray(capacity, float), settings["choice"], pd.Index(nodes["node_id"]).get_indexer
    link = np.concatenate([np.flatnonzero(capacity > 0), np.flatnonzero((capacity > 0) & ~links["directed"])])
    ends = np.array([position(links[end])[link] for end in ("from_node_id", "to_node_id")])
    tail, head = np.where(np.arange(len(link)) < (capacity > 0).sum(), ends, ends[::-1])
    origin, destination, volume = position(pairs["o_zone_id"]), position(pairs["d_zone_id"]), pairs["volume"].to_numpy()
    is_centroid, count = (nodes["node_type"] == "centroid").to_numpy(), len(nodes)

    arcs, commodity, served = [], [], np.zeros(len(pairs), bool)
    for source in np.unique(origin):
        usable = ~is_centroid[tail] | (tail == source)
        graph = sparse.csr_array((np.ones(usable.sum()), (tail[usable], head[usable])), (count, count))
        reached = breadth_first_order(graph, source, return_predecessors=False)
        served |= (origin == source) & np.isin(destination, reached)
        arcs.append(np.flatnonzero(usable & np.isin(tail, reached) & (head != source)))
        commodity.append(np.full(len(arcs[-1]), source))
    arcs, commodity, riders, seconds = np.concatenate(arcs), np.concatenate(commodity), np.zeros(len(pairs)), 0.0

    if served.any():
        unit = volume[served].mean()
        weight, flow, share = volume[served] / unit, cp.Variable(len(arcs), nonneg=True), cp.Variable(served.sum())

        def matrix(rows, values, height):
            return sparse.csr_array((values * np.ones(len(rows)), (rows, np.arange(len(rows)))), (height, len(rows)))

        arriving = matrix(commodity * count + head[arcs], 1, count**2) - matrix(
            commodity * count + tail[arcs], 1, count**2
        )
        ending = matrix((origin * count + destination)[served], weight, count**2)
        balanced = np.unique(commodity * count + head[arcs])  # the origin's own row would be redundant
        limited = np.isfinite(capacity[link])
        appeal = choice["time_sensitivity"] * pairs["alt_time"] - choice["fare_sensitivity"] * pairs["fare"]
        time = choice["time_sensitivity"] * links["travel_time"].to_numpy()[link[arcs]]
        benefit = (
            cp.multiply(appeal.to_numpy()[served] + choice["constant"], share) + cp.entr(share) + cp.entr(1 - share)
        )
        rows = [arriving[balanced] @ flow == ending[balanced] @ share]
        rows += [matrix(arcs, 1, len(link))[limited] @ flow <= capacity[link][limited] / unit] if limited.any() else []
        program = cp.Problem(cp.Minimize(time @ flow - weight @ benefit), rows)
        with warnings.catch_warnings(action="ignore"):
            program.solve(cp.CLARABEL, tol_gap_abs=tolerance, tol_gap_rel=tolerance, tol_feas=tolerance)
        riders[served], seconds = volume[served] * share.value, program.solver_stats.solve_time

    paid = (capacity > links["existing_capacity"]) & (links["capacity_cost"] > 0)
    cost = (capacity[paid] - links["existing_capacity"][paid]) @ links["capacity_cost"][paid]
    return float((pairs["fare"] + settings["objective"]["rider_value"]) @ riders - cost), riders, seconds
