"""Network design as one nonlinear program for Ipopt: the passengers' KKT conditions, with flows summed by origin."""

import time

import casadi
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

COMPLEMENTARITY_PENALTY = 100.0


class _Iterates(casadi.Callback):
    """Keeps each iterate's capacities, and when it came."""

    def __init__(self, variables, constraints, links):
        super().__init__()
        self.sizes = {"f": 1, "x": variables, "lam_x": variables, "g": constraints, "lam_g": constraints}
        self.links, self.seen, self.started = links, [], 0.0
        self.construct("iterates", {})

    def get_n_in(self):
        return casadi.nlpsol_n_out()

    def get_sparsity_in(self, i):
        return casadi.Sparsity.dense(self.sizes.get(casadi.nlpsol_out(i), 0))

    def eval(self, arguments):
        self.seen.append((time.perf_counter() - self.started, np.maximum(arguments[0].full()[: self.links, 0], 0)))
        return [0]


def design(scenario):
    """Ipopt's iterates as (seconds, capacities), from serving everyone. Building the model is not timed."""
    links, pairs, position = scenario.links, scenario.demand, pd.Index(scenario.nodes["node_id"]).get_indexer
    theta, n, size = scenario.settings["choice"]["time_sensitivity"], len(scenario.nodes), len(links)
    tail, head, minutes = (
        position(links["from_node_id"]),
        position(links["to_node_id"]),
        links["travel_time"].to_numpy(),
    )
    origin, destination = position(pairs["o_zone_id"]), position(pairs["d_zone_id"])
    incidence = casadi.DM(sparse.csc_matrix(np.eye(n)[:, head] - np.eye(n)[:, tail]))

    capacity, price = casadi.SX.sym("x", size), casadi.SX.sym("price", size)
    flow, potential = casadi.SX.sym("flow", size, n), casadi.SX.sym("potential", n, n)  # a column for each origin
    cell, away = (origin * n + destination).tolist(), np.flatnonzero(1 - np.eye(n)).tolist()
    riders = pairs["volume"].to_numpy() / (1 + casadi.exp(potential[cell] - theta * pairs["alt_time"].to_numpy()))
    arriving = casadi.SX.zeros(n * n)
    arriving[cell] = riders
    balance = (casadi.vec(incidence @ flow) - arriving)[away]
    reduced = casadi.repmat(theta * minutes + price, 1, n) - incidence.T @ potential
    room = capacity - casadi.sum2(flow)
    utility = casadi.dot(pairs["fare"].to_numpy(), riders) - casadi.dot(links["capacity_cost"].to_numpy(), capacity)
    objective = COMPLEMENTARITY_PENALTY * (casadi.dot(flow, reduced) + casadi.dot(price, room)) - utility

    distance, before = dijkstra(sparse.csr_array((theta * minutes, (tail, head))), return_predecessors=True)
    link_between, loaded = {ends: link for link, ends in enumerate(zip(tail, head, strict=True))}, np.zeros((n, size))
    wanted = pairs["volume"] / (1 + np.exp(distance[origin, destination] - theta * pairs["alt_time"]))
    for source, node, trips in zip(origin, destination, wanted, strict=True):
        while node != source:
            loaded[source, link_between[before[source, node], node]] += trips
            node = before[source, node]
    start = np.concatenate([loaded.sum(axis=0), np.zeros(size), loaded.ravel(), distance.ravel()])
    upper = np.concatenate([np.full(len(start) - n * n, np.inf), np.where(np.eye(n), 0, np.inf).ravel()])

    rows = casadi.vertcat(balance, casadi.vec(reduced), room)
    program = {"x": casadi.vertcat(capacity, price, casadi.vec(flow), casadi.vec(potential)), "f": objective, "g": rows}
    iterates = _Iterates(len(start), rows.shape[0], size)
    quiet = {"print_time": False, "ipopt.print_level": 0, "ipopt.sb": "yes", "iteration_callback": iterates}
    solver = casadi.nlpsol("design", "ipopt", program, quiet)
    iterates.started = time.perf_counter()
    solver(x0=start, lbx=0, ubx=upper, lbg=0, ubg=np.where(np.arange(rows.shape[0]) < len(away), 0, np.inf))
    return iterates.seen
