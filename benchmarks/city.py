"""A seeded city of any size: python benchmarks/city.py SIDE ZONES FOLDER"""

import sys

import networkx as nx
import numpy as np
import pandas as pd

import netdesign


def generate(side, zones, seed=0):
    """A jittered grid of side × side junctions with gaps and fast avenues, and gravity demand between zones."""
    rng, graph = np.random.default_rng(seed), nx.DiGraph()
    km = np.indices((side, side)).reshape(2, -1).T + rng.uniform(-0.3, 0.3, (side * side, 2))
    graph.add_nodes_from((node, {"x_coord": x, "y_coord": y}) for node, (x, y) in enumerate(km))
    for a, b in nx.grid_2d_graph(side, side).edges:
        along_x = a[1] == b[1]
        is_avenue = a[along_x] % 5 == 0
        if along_x or is_avenue or rng.random() > 0.25:  # every row is whole, so the city stays in one piece
            start, end = a[0] * side + a[1], b[0] * side + b[1]
            length = np.linalg.norm(km[start] - km[end])
            link = {
                "travel_time": length * (1.2 if is_avenue else 2.0),
                "capacity_cost": length * rng.uniform(0.2, 0.4),
            }
            graph.add_edges_from([(start, end), (end, start)], **link)
    places = rng.choice(side * side, zones, replace=False)
    size = rng.lognormal(0, 0.5, zones) * np.exp(-np.linalg.norm(km[places] - side / 2, axis=1) / side)
    origin, destination = np.nonzero(1 - np.eye(zones))
    apart = np.linalg.norm(km[places[origin]] - km[places[destination]], axis=1)
    volume = size[origin] * size[destination] * np.exp(-4 * apart / side)
    demand = {
        "o_zone_id": places[origin],
        "d_zone_id": places[destination],
        "volume": volume * 1000 * zones / volume.sum(),
    }
    typical = np.average(apart, weights=volume)
    demand |= {"fare": 0.24 * typical + 0.17 * apart, "alt_time": 2 + 2.1 * apart}
    settings = {"name": f"city-{side}-{zones}", "modelled_demand": True, "choice.time_sensitivity": 0.2}
    return netdesign.Scenario(graph, pd.DataFrame(demand), settings)


if __name__ == "__main__":
    netdesign.save(generate(int(sys.argv[1]), int(sys.argv[2])), sys.argv[3])
