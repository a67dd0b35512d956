"""`import_osm`: streets, zones and demand put together."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse.csgraph import dijkstra

from netdesign.api.kinds import kind_named
from netdesign.api.scenario import Scenario
from netdesign.arrays import Floats, Ints
from netdesign.errors import InputError
from netdesign.importers.economics import with_placeholders
from netdesign.importers.gravity import modelled_demand, require_few_pairs
from netdesign.importers.osm.sources import download, graph_from_file
from netdesign.importers.osm.stations import catchment_km, corridors, place_stations, station_names
from netdesign.importers.osm.streets import Streets, streets_of
from netdesign.importers.osm.ways import WAY_KINDS
from netdesign.importers.osm.zones import WALK_KMH, with_zones
from netdesign.importers.zone_files import ZoneOptions, ZoneSource, read_zones
from netdesign.importers.zones import Zones
from netdesign.io.demand import read_demand
from netdesign.model.drawing import LONGITUDE_LATITUDE
from netdesign.model.schema import DEMAND_COLUMNS, LINK_COLUMNS, NODE_COLUMNS, parse_tables
from netdesign.model.settings import Files, Reading
from netdesign.model.table import Table

USUAL_ZONES = 30
RESIDENTS_PER_STREET_KM = 250


def _minutes_between(streets: Streets, nodes: Ints) -> Floats:
    return np.array([dijkstra(streets.minutes, indices=node)[nodes] for node in nodes])


def _at_stations(streets: Streets, count: int) -> tuple[pd.DataFrame, Ints]:
    access = place_stations(streets, count)
    zones = pd.DataFrame(
        {"zone_id": [str(number + 1) for number in range(count)], "name": station_names(streets, access)}
    )
    return zones.assign(x_coord=streets.points[access, 0], y_coord=streets.points[access, 1]), access


def _modelled(streets: Streets, places: pd.DataFrame, access: Ints) -> Table:
    require_few_pairs(zones := Zones(places))
    guess = RESIDENTS_PER_STREET_KM * catchment_km(streets, zones.points)
    basis = f"street density, at {RESIDENTS_PER_STREET_KM} residents per km of street"
    return modelled_demand(zones, _minutes_between(streets, access), guess, basis)


def import_osm(
    source: "str | os.PathLike[str] | nx.MultiDiGraph | None" = None,
    *,
    place: str | None = None,
    bbox: Sequence[float] | None = None,
    ways: Sequence[str] = ("roads",),
    stations: int | None = None,
    zones: ZoneSource | None = None,
    zones_crs: str | None = None,
    demand: str | os.PathLike[str] | pd.DataFrame | None = None,
    matrix: str | None = None,
    lookup: str | None = None,
    encoding: str = "utf-8",
) -> Scenario:
    """A scenario with placeholder economics, from a file or an OSMnx graph, a `place`, or a `bbox` (W, S, E, N).

    With `stations`, the network is that many stations and the corridors between them. Otherwise it is the
    streets, with `zones` (a file or a GeoDataFrame) or with zones placed where streets are dense. Without
    `demand`, demand is modelled. `matrix` and `lookup` choose within an OMX file.
    """
    ways = [ways] if isinstance(ways, str) else ways
    if sum(given is not None for given in (source, place, bbox)) != 1:
        raise InputError("Give one source of streets: a file, --place or --bbox.")
    if stations is not None and zones is not None:
        raise InputError("Give --zones or --stations, not both.")
    if not ways or set(ways) - WAY_KINDS.keys():
        raise InputError(f"ways is {','.join(ways)}. Choose from {', '.join(WAY_KINDS)}.")
    trips = None
    if isinstance(demand, pd.DataFrame):
        trips = Table.from_frame(demand, "demand", DEMAND_COLUMNS)
    elif demand is not None:
        trips = read_demand(Path(demand), Reading(encoding=encoding, files=Files(matrix=matrix, lookup=lookup)))

    notes: list[str] = []
    if isinstance(source, str | os.PathLike):
        graph, name = graph_from_file(Path(source), ways, notes), Path(source).name.partition(".")[0]
    else:
        graph, name = download(place, bbox, ways, notes) if source is None else source, place or "streets"
    by_node = trips is not None and zones is None and stations is None
    named_nodes = {*trips.text("o_zone_id"), *trips.text("d_zone_id")} if trips is not None and by_node else set()
    streets = streets_of(graph, ways, named_nodes, notes)

    nodes, links = streets.nodes, streets.links
    if zones is not None:
        given = read_zones(zones, ZoneOptions(zones_crs, encoding=encoding), trips)
        nearest, km = given.nearest(streets.points[streets.core], "the streets")
        places, access = given.table, streets.core[nearest]
        notes += given.notes
        nodes, links = with_zones(streets, places, access, km)
        notes.append(
            f"Joined {len(places):,} zones to their nearest junction "
            f"by walks of up to {km.max():.2f} km, at {WALK_KMH:g} km/h."
        )
    elif stations is not None:
        places, access = _at_stations(streets, stations)
        nodes = places.rename(columns={"zone_id": "node_id"})
        links = corridors(streets, access, _minutes_between(streets, access))
        notes.append(
            f"Placed {stations:,} stations where junctions are dense, joined by {len(links):,} one-way corridors."
        )
    elif not by_node:
        places, access = _at_stations(streets, min(USUAL_ZONES, len(streets.core)))
        nodes = nodes.join(places[["zone_id", "name"]].set_axis(access))
        nodes["zone_id"] = nodes["node_id"].where(nodes["zone_id"].notna())
        places["zone_id"] = nodes["node_id"].to_numpy()[access]
        notes.append(f"Placed {len(places)} zones where junctions are dense.")
    if trips is None:
        trips = _modelled(streets, places, access)

    node_table, link_table = (
        Table.from_frame(nodes, "nodes", NODE_COLUMNS),
        Table.from_frame(links, "links", LINK_COLUMNS),
    )
    tables, faults = parse_tables(
        {"node": node_table, "link": link_table, "demand": trips},
        kind_named("capacity").tables,
        Reading(format_version=2),
    )
    if faults:
        raise InputError(*faults, *["Without --zones, the demand must name OSM nodes."] * by_node)
    values: dict[str, Any] = {"name": name, "crs": LONGITUDE_LATITUDE, "length_unit": "km", "limits": {"two_way": True}}
    values |= {"assumptions": notes} | ({"modelled_demand": True, "period": "peak hour"} if demand is None else {})
    return with_placeholders(tables, values)
