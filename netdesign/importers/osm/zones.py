"""The walks that join zones to the streets."""

from typing import Any

import numpy as np
import pandas as pd

from netdesign.arrays import Floats, Ints
from netdesign.importers.osm.streets import Streets

WALK_KMH = 5.0


def with_zones(streets: Streets, zones: pd.DataFrame, access: Ints, km: Floats) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The node and link tables with a centroid for each zone, and a free, unlimited walk to it and from it."""
    centroid = ("zone " if zones["zone_id"].isin(streets.nodes["node_id"]).any() else "") + zones["zone_id"]
    street = streets.nodes["node_id"].to_numpy()[access]
    walk: dict[str, Any] = {"name": "walk", "length": km.round(6), "travel_time": (60 * km / WALK_KMH).round(6)}
    walk |= {"existing_capacity": np.inf, "capacity_cost": 0.0}
    walks = [
        pd.DataFrame({"link_id": f"walk {way} " + zones["zone_id"], "from_node_id": start, "to_node_id": end, **walk})
        for way, start, end in (("from", centroid, street), ("to", street, centroid))
    ]
    nodes = pd.concat([streets.nodes, zones.assign(node_id=centroid, node_type="centroid")], ignore_index=True)
    return nodes, pd.concat([streets.links, *walks], ignore_index=True)
