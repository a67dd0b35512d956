"""Traffic assignment by pytraf and by AequilibraE 2. Each returns the gap that it reached, and the links' flows.

They take a scenario's link and demand tables, for a network of directed links without centroids.
"""

import numpy as np
import pandas as pd


def _numbered(links, demand):
    """The ends of links and of trips as numbers from 0, with the zones first."""
    ends = [demand["o_zone_id"], demand["d_zone_id"], links["from_node_id"], links["to_node_id"]]
    nodes = pd.Index(pd.concat(ends).unique())
    return [nodes.get_indexer(column) for column in ends]


def with_pytraf(links, demand, gap, threads):
    import pytraf

    origin, destination, tail, head = _numbered(links, demand)
    columns = {"travel_time": "free_flow_time", "existing_capacity": "capacity", "bpr_alpha": "b", "bpr_beta": "power"}
    network = pytraf.Network.from_tables(
        links[list(columns)].rename(columns=columns).assign(from_node=tail, to_node=head)
    )
    trips = {"origin": origin, "destination": destination, "flow": demand["volume"].to_numpy()}
    result = network.assign(pytraf.Demand.from_table(network, trips), gap=gap, max_iter=10_000, threads=threads)
    return result.relative_gap, result.links.flow


def with_aequilibrae(links, demand, gap, threads, iterations=1000):
    """Bi-conjugate Frank-Wolfe, its fastest method. It refuses times of 0, so those become a billionth."""
    from aequilibrae.matrix import AequilibraeMatrix
    from aequilibrae.routing.network import Network
    from aequilibrae.traffic import TrafficAssignment, TrafficClass
    from aequilibrae.traffic.vdf import bpr

    origin, destination, tail, head = _numbered(links, demand)
    zones = np.arange(1, max(origin.max(), destination.max()) + 2)
    table = links[["existing_capacity", "bpr_alpha", "bpr_beta"]].assign(
        link_id=np.arange(1, len(links) + 1),
        a_node=tail + 1,
        b_node=head + 1,
        direction=1,
        modes="c",
        time=links["travel_time"].clip(lower=1e-9),
    )
    matrix = AequilibraeMatrix(index=zones)
    matrix["cars"] = np.zeros((len(zones), len(zones)))
    matrix["cars"][origin, destination] = demand["volume"]
    cars = TrafficClass(name="car", mode="c", cost="time", demand=matrix, graph_options={"block_centroid_flows": False})
    assignment = TrafficAssignment(
        network=Network(table, centroids=zones),
        classes=[cars],
        time_field="time",
        capacity_field="existing_capacity",
        vdf=bpr,
        name_mapping={"alpha": "bpr_alpha", "beta": "bpr_beta"},
        algorithm="bfw",
    )
    flows = assignment.execute(max_iterations=iterations, rgap=gap, cores=threads)
    return assignment.assignment.convergence_report["rgap"][-1], flows["cars_tot"].to_numpy()
