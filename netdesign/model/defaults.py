"""Filling the tables' gaps from `[defaults]`, and merging demand into pairs. Nothing is invented."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from netdesign.arrays import Flags, Floats, sum_by
from netdesign.errors import InputError, some_of
from netdesign.graph.topology import Topology, build_topology
from netdesign.model.schema import Tables
from netdesign.model.settings import KM_PER_UNIT, Settings


@dataclass
class Completion:
    """What was filled in, and what could not be."""

    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def fill(self, frame: pd.DataFrame, column: str, values: Floats | float, source: str) -> None:
        gaps = frame[column].isna().to_numpy() & ~np.isnan(values)
        if gaps.any():
            frame[column] = np.where(gaps, values, frame[column])
            self.notes.append(f"{gaps.sum():,} of {len(frame):,} {column} values come from {source}.")

    def require(self, frame: pd.DataFrame, source: str, column: str, gaps: Flags, otherwise: str) -> None:
        if gaps.any():
            rows = [str(row) for row in frame.index[gaps]]
            place = "every row" if gaps.all() else f"row{'s' * (len(rows) > 1)} {some_of(rows)}"
            self.faults.append(f"{source}, {place}, column {column}: no value. Fill it in, or {otherwise}.")


def _or_nan(setting: float | None) -> float:
    return np.nan if setting is None else setting


def link_km(links: pd.DataFrame, settings: Settings) -> Floats:
    return np.asarray(links["length"].to_numpy() * KM_PER_UNIT.get(settings.length_unit or "", np.nan))


def _complete_links(tables: Tables, settings: Settings, done: Completion) -> pd.DataFrame:
    links, defaults = tables.links.copy(), settings.defaults
    km = link_km(links, settings)
    speed_unit = settings.speed_unit or ("mph" if settings.length_unit in ("mile", "foot") else "km/h")
    speed = links["free_speed"].to_numpy() * (KM_PER_UNIT["mile"] if speed_unit == "mph" else 1.0)
    done.fill(links, "travel_time", 60 * km / np.where(speed > 0, speed, np.nan), f"free_speed, in {speed_unit}")
    done.fill(links, "travel_time", 60 * km / _or_nan(defaults.speed_kmh), "defaults.speed_kmh")

    links["existing_capacity"] = links["existing_capacity"].fillna(0.0)
    links["max_capacity"] = links["max_capacity"].fillna(np.inf)
    links.loc[np.isinf(links["existing_capacity"]) & links["capacity_cost"].isna(), "capacity_cost"] = 0.0
    rates = {
        "km": (defaults.capacity_cost_per_km, km),
        "minute": (defaults.capacity_cost_per_minute, links.travel_time),
    }
    terms = {
        f"defaults.capacity_cost_per_{unit}": rate * np.asarray(x)
        for unit, (rate, x) in rates.items()
        if rate is not None
    }
    if terms:
        done.fill(links, "capacity_cost", sum(terms.values()), " and ".join(terms))

    needs = "" if not np.isnan(km).any() else " with length_unit, and give each link a length"
    for column, setting in (("travel_time", "speed_kmh"), ("capacity_cost", "capacity_cost_per_km")):
        advice = f"set [defaults] {setting} in scenario.toml{needs}"
        if column == "travel_time" and (speed > 0).all() and settings.length_unit is None:
            advice = "set length_unit in scenario.toml, so that length and free_speed give it"
        gaps = links[column].isna()
        if column == "capacity_cost" and defaults.capacity_cost_per_minute is not None:
            gaps &= links["travel_time"].notna()  # the time's fault is the cause
        done.require(links, tables.link_source, column, gaps.to_numpy(), advice)
    if defaults.fare_per_km and np.isnan(km).any():
        done.faults.append(f"{tables.link_source}, column length: defaults.fare_per_km works only{needs}.")
    links["capacity_cost"] *= settings.factors.cost
    return links


def _complete_demand(
    trips: pd.DataFrame, links: pd.DataFrame, topology: Topology, settings: Settings, done: Completion
) -> None:
    def along_route(rate: float | None, link_values: Floats) -> Floats:
        if not rate:
            return np.zeros(len(trips))
        # A pair with no route has no riders, so its fare and competing time are never used.
        return rate * np.nan_to_num(topology.shortest(np.nan_to_num(link_values)), posinf=0.0)

    defaults, minutes = settings.defaults, links["travel_time"].to_numpy()
    fare_settings = defaults.fare_base, defaults.fare_per_km, defaults.fare_per_minute
    if trips["fare"].isna().any() and any(setting is not None for setting in fare_settings):
        by_km = along_route(defaults.fare_per_km, link_km(links, settings))
        fare = (defaults.fare_base or 0.0) + by_km + along_route(defaults.fare_per_minute, minutes)
        done.fill(trips, "fare", fare, "[defaults]")
    if trips["alt_time"].isna().any() and defaults.alt_time_factor is not None:
        alt_time = along_route(defaults.alt_time_factor, minutes) + (defaults.alt_time_extra or 0.0)
        done.fill(trips, "alt_time", alt_time, "defaults.alt_time_factor and the quickest time on the network")


def _merge_pairs(trips: pd.DataFrame, done: Completion) -> pd.DataFrame:
    """One row per pair, grouped by origin. Repeats add their volumes and average the rest by volume."""
    origin = pd.factorize(trips["o_zone_id"])[0]
    pair = pd.factorize(origin * len(trips) + pd.factorize(trips["d_zone_id"])[0])[0]
    first = np.unique(pair, return_index=True)[1]
    pairs = trips.iloc[first].copy()
    if repeats := len(trips) - len(pairs):
        volume = trips["volume"].to_numpy()
        pairs["volume"] = sum_by(pair, volume, len(pairs))
        for column in ("fare", "alt_time"):
            pairs[column] = sum_by(pair, volume * trips[column].to_numpy(), len(pairs)) / pairs["volume"]
        done.notes.append(
            f"{repeats:,} demand rows repeat a pair. Their trips are added up, at their mean fare and alt_time."
        )
    return pairs.iloc[np.argsort(origin[first], kind="stable")].reset_index(drop=True)


def complete(tables: Tables, settings: Settings) -> tuple[pd.DataFrame, pd.DataFrame, Topology, list[str]]:
    """Links and pairs without gaps, their topology, and notes on what was filled."""

    def topology_of(rows: pd.DataFrame) -> Topology:
        ends = rows["o_zone_id"].to_numpy(object), rows["d_zone_id"].to_numpy(object)
        return build_topology(tables.nodes, tables.links, *ends, settings.zones)

    done = Completion(list(tables.notes))
    links = _complete_links(tables, settings, done)
    demand = tables.demand[tables.demand["volume"] > 0]
    inside = demand["o_zone_id"] == demand["d_zone_id"]
    if inside.any():
        done.notes.append(f"{demand['volume'][inside].sum():,.6g} trips stay inside one zone and use no link.")
    trips = demand[~inside].copy()
    if trips[["fare", "alt_time"]].isna().any(axis=None):
        _complete_demand(trips, links, topology_of(trips), settings, done)
    for column, setting in (("fare", "fare_base"), ("alt_time", "alt_time_factor")):
        advice = f"set [defaults] {setting} in scenario.toml"
        done.require(trips, tables.demand_source, column, trips[column].isna().to_numpy(), advice)
    if done.faults:
        raise InputError(*done.faults)
    pairs = _merge_pairs(trips, done)
    pairs["volume"] *= settings.factors.demand
    pairs["fare"] *= settings.factors.fare
    return links.reset_index(drop=True), pairs, topology_of(pairs), done.notes
