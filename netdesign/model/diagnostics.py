"""Looking for what would make a plan meaningless, in a scenario that is otherwise well formed."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from netdesign.arrays import Floats
from netdesign.errors import some_of
from netdesign.model.defaults import link_km
from netdesign.model.drawing import haversine_km, link_ends, node_points, on_sphere, to_degrees
from netdesign.model.scenario import Scenario
from netdesign.model.schema import node_zones
from netdesign.model.settings import KM_PER_UNIT

USUAL_DETOUR = 1.15  # a link's length over the straight line
FAR_KM = 3.0
HABITABLE = (-56.0, 79.0)  # latitudes


def _labels(scenario: Scenario) -> Iterator[str]:
    if scenario._settings.modelled_demand:
        yield "The demand is modelled, not counted."
    if scenario._settings.placeholder_economics:
        yield "Fares, costs and competing times are placeholders. Put in your own before trusting any sum of money."


def _reach(scenario: Scenario) -> Iterator[str]:
    limits, pairs = scenario._limits, scenario._pairs
    # An undirected link's capacity earns in both directions.
    price = np.where(limits.existing > 0, 0.0, limits.link_cost) / np.where(scenario._links["directed"], 1, 2)
    building = scenario._topology.shortest(np.where(limits.maximum > 0, price, np.inf))
    stranded = np.isinf(building)
    if stranded.any():
        lost = pairs[stranded].nlargest(3, "volume")
        examples = ", ".join(f"{a} to {b}" for a, b in zip(lost["o_zone_id"], lost["d_zone_id"], strict=True))
        yield (
            f"{pairs['volume'][stranded].sum():,.6g} trips in {stranded.sum():,} pairs are unreachable: they have "
            f"no route even with every link open, such as {examples}. Look for missing or one-way links."
        )
    worth = pairs["fare"].to_numpy() + scenario._settings.objective.rider_value
    if not stranded.all() and not (worth > building).any():
        yield (
            "Nothing is worth building: no trip's fare and rider_value cover the capacity_cost of its cheapest "
            "route. Check that costs are per passenger for one period, not for the link's lifetime."
        )
    elif not stranded.all():
        choice, quickest = (
            scenario._settings.choice,
            scenario._topology.shortest(scenario._links["travel_time"].to_numpy()),
        )
        advantage = choice.time_sensitivity * (pairs["alt_time"] - quickest) - choice.fare_sensitivity * pairs["fare"]
        if advantage.max() + choice.constant < np.log(1e-3):
            yield "Next to nobody would ride: the competing mode wins every trip. Check the units of alt_time."


def _lengths(scenario: Scenario, degrees: Floats) -> Iterator[str]:
    start, end = link_ends(scenario._tables.nodes, scenario._links)
    km, straight = link_km(scenario._links, scenario._settings), haversine_km(degrees[start], degrees[end])
    measured = (km > 0) & (straight > 0.005)
    if not measured.any():
        return
    ratio = km[measured] / straight[measured]
    usual, unit = float(np.median(ratio)), scenario._settings.length_unit or "km"
    mirrored = km[measured] / haversine_km(degrees[start, ::-1], degrees[end, ::-1])[measured]

    def scatter(ratios: Floats) -> float:
        return float(np.median(np.abs(np.log(ratios / np.median(ratios)))))

    if len(ratio) >= 5 and scatter(ratio) > max(2 * scatter(mirrored), 0.02):
        yield "Longitude and latitude look swapped: the lengths fit better that way round. x_coord is the longitude."
    elif usual < 0.8 or np.quantile(ratio, 0.1) > 1.5:  # even the straightest links
        misfit = {
            name: abs(np.log(usual * size / KM_PER_UNIT[unit] / USUAL_DETOUR)) for name, size in KM_PER_UNIT.items()
        }
        likely = min(misfit, key=misfit.__getitem__)
        advice = f'If they are in {"feet" if likely == "foot" else likely}, set length_unit = "{likely}".'
        times = f"{usual:,.0f}" if usual > 100 else f"{usual:.3g}"
        yield (
            f"Lengths, read in {unit}, are typically {times} times the distance between their end nodes. "
            + (advice if likely != unit and misfit[likely] < 0.5 else "Check length_unit and crs.")
        )
    elif (short := (ratio < 0.5) & (straight[measured] > 0.1)).any():
        ids = scenario._links["link_id"][measured][short].tolist()
        yield f"These links are under half as long as the distance between their end nodes: {some_of(ids)}."


def _positions(scenario: Scenario, degrees: Floats) -> Iterator[str]:
    nodes, placed = scenario._tables.nodes, ~np.isnan(degrees[:, 0])
    latitude = float(np.median(degrees[placed, 1]))
    if not HABITABLE[0] < latitude < HABITABLE[1]:
        yield f"The network lies at latitude {latitude:.0f}, where no city is. Are x_coord and y_coord swapped?"
    linked = np.isin(np.arange(len(nodes)), link_ends(nodes, scenario._links))
    on_network = placed & linked & (nodes["node_type"].str.casefold() != "centroid").to_numpy()
    zone = node_zones(nodes, scenario._settings.zones)
    in_use = placed & np.isin(zone, list({*scenario._pairs["o_zone_id"], *scenario._pairs["d_zone_id"]}))
    if on_network.sum() < 3 or not in_use.any():
        return
    tree = KDTree(on_sphere(degrees[on_network]))
    nearest = tree.query(on_sphere(degrees[in_use]), k=2)[0]
    gap = np.where(on_network[in_use], nearest[:, 1], nearest[:, 0])
    far = gap > max(FAR_KM, 10 * float(np.median(gap)) if len(gap) > 4 or on_network[in_use].all() else 0.0)
    if far.any():
        swapped = tree.query(on_sphere(degrees[in_use][far, ::-1]))[0].max() < gap[far].min() / 10
        yield (
            f"These zones are far from the network, by up to {gap.max():,.0f} km: "
            f"{some_of(zone[in_use][far].tolist())}." + " Their longitude and latitude look swapped." * bool(swapped)
        )


def warnings_about(scenario: Scenario) -> list[str]:
    found = [*_labels(scenario), *_reach(scenario)]
    points, crs = node_points(scenario._tables.nodes), scenario._settings.crs
    if crs and not np.isnan(points).all():
        degrees = to_degrees(points, crs)
        degrees = np.where(np.isfinite(degrees), degrees, np.nan)
        found += [*_lengths(scenario, degrees), *_positions(scenario, degrees)]
    return found


def assumptions_of(scenario: Scenario) -> list[str]:
    return [*scenario._settings.assumptions, *scenario._notes]


def check(scenario: Scenario) -> dict[str, Any]:
    """The scenario's size, with `warnings` about it and `notes` on what was assumed.

    `variables` and `constraints` count the paper's form, which has a flow for each pair on each link.
    """
    nodes, links, pairs = len(scenario._tables.nodes), len(scenario._links), len(scenario._pairs)
    directions = links + int((~scenario._links["directed"]).sum())
    return {
        "name": scenario._settings.name,
        "nodes": nodes,
        "links": links,
        "pairs": pairs,
        "trips": float(scenario._pairs["volume"].sum()),
        "variables": links + pairs + pairs * directions,
        "constraints": directions + pairs * nodes,
        "warnings": warnings_about(scenario),
        "notes": assumptions_of(scenario),
    }
