"""How each zone fares under a plan, and what became of every trip."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from netdesign.arrays import Floats
from netdesign.model.cases import Cases
from netdesign.model.drawing import Drawing
from netdesign.model.figures import TRIPS
from netdesign.model.outcome import Heading
from netdesign.model.words import percent

BADLY_SERVED = 0.5  # of the whole city's share who ride
ZONE_HEADINGS = {
    "trips": Heading("Trips", TRIPS),
    "riders_today": Heading("Riders today", TRIPS),
    "riders": Heading("Riders", TRIPS),
    "share": Heading("Share who ride", "%"),
    "minutes_today": Heading("Mean trip today", "minutes"),
    "minutes": Heading("Mean trip", "minutes"),
}


@dataclass(frozen=True)
class Travel:
    """Each pair's travellers under one plan."""

    riders: Floats  # (K,)
    minutes: Floats  # (K,) NaN without a route


def trip_fates(cases: Cases, travel: Travel) -> dict[str, float]:
    """`trips` in summary.json: the first is the sum of the others."""
    volume, has_route = cases.pairs["volume"].to_numpy(), ~np.isnan(travel.minutes)
    inside = float(cases.weights @ cases.inside_zone)
    return {
        "read": cases.mean(volume) + inside,
        "riders": cases.mean(travel.riders),
        "competing_mode": cases.mean((volume - travel.riders) * has_route),
        "no_route": cases.mean(volume * ~has_route),
        "inside_zone": inside,
    }


def pair_table(cases: Cases, travel: Travel) -> pd.DataFrame:
    """pairs.csv."""
    given = cases.pairs
    table = given[["o_zone_id", "d_zone_id", "volume"]].assign(
        riders=travel.riders, share=travel.riders / given["volume"], travel_time=travel.minutes
    )
    if "fare" in given and given["fare"].dtype == float:
        table["revenue"] = travel.riders * given["fare"]
    return cases.labelled(table, cases.of_pair)


def zone_table(
    cases: Cases, drawing: Drawing, plan: Travel, today: Travel, deterred: Floats | None = None
) -> pd.DataFrame:
    """A row for every zone, by the trips that start there, with the `reason` where it is badly served.

    `deterred` is each pair's travellers who would ride but for delays. The other columns are `zone_id`, `name` and
    those of `ZONE_HEADINGS`.
    """
    volume = cases.pairs["volume"].to_numpy()
    sums = pd.DataFrame({"trips": volume, "no_route": volume * np.isnan(plan.minutes)})
    sums["deterred"] = 0.0 if deterred is None else deterred
    for suffix, travel in (("", plan), ("_today", today)):
        sums[f"riders{suffix}"], sums[f"minutes{suffix}"] = travel.riders, np.nan_to_num(travel.riders * travel.minutes)
    zones = sums.mul(cases.pair_weight, axis=0).groupby(cases.pairs["o_zone_id"].to_numpy(object), sort=False).sum()
    every = list(dict.fromkeys([*zones.index, *cases.pairs["d_zone_id"].unique()]))
    zones = zones.reindex(every, fill_value=0.0)
    for suffix in ("", "_today"):
        zones[f"minutes{suffix}"] /= zones[f"riders{suffix}"]
    zones["share"] = zones["riders"] / zones["trips"]
    lost = zones["trips"] - zones["riders"]
    badly = zones["share"] <= BADLY_SERVED * zones["riders"].sum() / zones["trips"].sum()
    unrouted = [f"{percent(share)} of its trips have no route." for share in zones["no_route"] / zones["trips"]]
    reasons = {
        "No trips start here.": zones["trips"] == 0,
        "No route is open from here.": zones["no_route"] >= zones["trips"] * (1 - 1e-9),
        "": ~badly,
        "Delays on full links turn riders away.": zones["deterred"] > np.maximum(zones["no_route"], zones["riders"]),
    }
    otherwise = np.where(zones["no_route"] > lost / 2, unrouted, "The competing mode is quicker for most trips.")
    zones["reason"] = np.select(list(reasons.values()), list(reasons), otherwise)
    zones["zone_id"], zones["name"] = every, [drawing.zone_names.get(zone, "") for zone in every]
    return zones[["zone_id", "name", *ZONE_HEADINGS, "reason"]].reset_index(drop=True)
