"""Network design as one nonlinear program for Ipopt: the passengers' KKT conditions, with flows summed by origin."""

import itertools
import time

import casadi
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

PENALTIES = (100.0, 10.0, 1.0, 30.0, 3.0, 1000.0, 0.3)  # on complementarity; no one of them suits every scenario
MOST_DELAY = 3.0  # of a link in a random start, in logit units: enough to turn most of its riders away


class _Iterates(casadi.Callback):
    """Keeps each iterate's capacities and when it came, and stops Ipopt when the time is up."""

    def __init__(self, variables, constraints, links):
        super().__init__()
        self.sizes = {"f": 1, "x": variables, "lam_x": variables, "g": constraints, "lam_g": constraints}
        self.links, self.seen, self.started, self.seconds = links, [], 0.0, np.inf
        self.construct("iterates", {})

    def get_n_in(self):
        return casadi.nlpsol_n_out()

    def get_sparsity_in(self, i):
        return casadi.Sparsity.dense(self.sizes.get(casadi.nlpsol_out(i), 0))

    def elapsed(self):
        return time.perf_counter() - self.started

    def eval(self, arguments):
        self.seen.append((self.elapsed(), np.maximum(arguments[0].full()[: self.links, 0], 0)))
        return [int(self.elapsed() > self.seconds)]


class Program:
    """Built once, which is not timed, and solved from any start under any penalty."""

    def __init__(self, scenario):
        links, pairs, position = scenario.links, scenario.demand, pd.Index(scenario.nodes["node_id"]).get_indexer
        theta, n, size = scenario.settings["choice"]["time_sensitivity"], len(scenario.nodes), len(links)
        self.tail, self.head = position(links["from_node_id"]), position(links["to_node_id"])
        self.origin, self.destination = position(pairs["o_zone_id"]), position(pairs["d_zone_id"])
        self.time, self.appeal = theta * links["travel_time"].to_numpy(), theta * pairs["alt_time"].to_numpy()
        self.volume = pairs["volume"].to_numpy()
        incidence = casadi.DM(sparse.csc_matrix(np.eye(n)[:, self.head] - np.eye(n)[:, self.tail]))

        capacity, price, penalty = casadi.SX.sym("x", size), casadi.SX.sym("price", size), casadi.SX.sym("penalty")
        flow, potential = casadi.SX.sym("flow", size, n), casadi.SX.sym("potential", n, n)  # a column for each origin
        cell, away = (self.origin * n + self.destination).tolist(), np.flatnonzero(1 - np.eye(n)).tolist()
        riders = self.volume / (1 + casadi.exp(potential[cell] - self.appeal))
        arriving = casadi.SX.zeros(n * n)
        arriving[cell] = riders
        balance = (casadi.vec(incidence @ flow) - arriving)[away]
        reduced = casadi.repmat(self.time + price, 1, n) - incidence.T @ potential
        room = capacity - casadi.sum2(flow)
        utility = casadi.dot(pairs["fare"].to_numpy(), riders) - casadi.dot(links["capacity_cost"].to_numpy(), capacity)
        objective = penalty * (casadi.dot(flow, reduced) + casadi.dot(price, room)) - utility

        variables = casadi.vertcat(capacity, price, casadi.vec(flow), casadi.vec(potential))
        rows = casadi.vertcat(balance, casadi.vec(reduced), room)
        upper = np.concatenate([np.full((n + 2) * size, np.inf), np.where(np.eye(n), 0, np.inf).ravel()])
        is_balance = np.arange(rows.shape[0]) < len(away)
        self.bounds = {"lbx": 0, "ubx": upper, "lbg": 0, "ubg": np.where(is_balance, 0, np.inf)}
        self.iterates = _Iterates(len(upper), rows.shape[0], size)
        quiet = {"print_time": False, "show_eval_warnings": False, "ipopt.print_level": 0, "ipopt.sb": "yes"}
        program = {"x": variables, "p": penalty, "f": objective, "g": rows}
        self.solver = casadi.nlpsol("design", "ipopt", program, quiet | {"iteration_callback": self.iterates})

    def equilibrium(self, price):
        """The point that meets every constraint at these prices, with just the capacity that its riders use."""
        graph = sparse.csr_array((self.time + price, (self.tail, self.head)))
        graph.indices, graph.indptr = graph.indices.astype(np.int32), graph.indptr.astype(np.int32)  # for scipy 1.14
        distance, before = dijkstra(graph, return_predecessors=True)
        link_between = {ends: link for link, ends in enumerate(zip(self.tail, self.head, strict=True))}
        loaded = np.zeros((len(distance), len(price)))
        wanted = self.volume / (1 + np.exp(distance[self.origin, self.destination] - self.appeal))
        for source, node, trips in zip(self.origin, self.destination, wanted, strict=True):
            while node != source:
                loaded[source, link_between[before[source, node], node]] += trips
                node = before[source, node]
        return np.concatenate([loaded.sum(axis=0), price, loaded.ravel(), distance.ravel()])

    def runs(self, numbers, seconds=np.inf):
        """Each numbered run's iterates as (seconds, capacities), one run after another until the time is up.

        Runs take the penalties in turn. Run 0 starts from serving everyone, and the others from random delays.
        """
        self.iterates.started, self.iterates.seconds, found = time.perf_counter(), seconds, []
        for number in itertools.takewhile(lambda _: self.iterates.elapsed() < seconds, numbers):
            rng, size, self.iterates.seen = np.random.default_rng(number), len(self.time), []
            delayed = (rng.random(size) < rng.random()) & (number > 0)
            start = self.equilibrium(delayed * rng.uniform(0, MOST_DELAY, size))
            self.solver(x0=start, p=PENALTIES[number % len(PENALTIES)], **self.bounds)
            found.append(self.iterates.seen)
        return found
