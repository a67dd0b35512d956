"""Placeholder economics: values to start from, under which some links are worth building."""

from dataclasses import replace
from typing import Any

import numpy as np

from netdesign.api.kinds import parse_settings
from netdesign.api.scenario import Scenario, scenario_from, study_of
from netdesign.model.defaults import topology_of
from netdesign.model.schema import Tables
from netdesign.model.settings import FORMAT_VERSION, with_changes

BASE_FARE, TYPICAL_FARE = 1.2, 2.0
TYPICAL_COST = 1.8  # of the capacity that a trip of typical length uses
USUAL_TRIP_MINUTES = 15.0


def placeholders(values: dict[str, Any], trip_minutes: float = USUAL_TRIP_MINUTES) -> dict[str, Any]:
    """`values` with economics scaled to a typical trip, so that it just pays its way."""
    directions = 2 if values.get("limits", {}).get("two_way") else 1  # the way back may be empty
    economics = {
        "format_version": FORMAT_VERSION,
        "placeholder_economics": True,
        "choice.time_sensitivity": 0.25,
        "defaults.capacity_cost_per_minute": float(f"{TYPICAL_COST / directions / trip_minutes:.3g}"),
        "defaults.fare_base": BASE_FARE,
        "defaults.fare_per_minute": float(f"{(TYPICAL_FARE - BASE_FARE) / trip_minutes:.3g}"),
        "defaults.alt_time_factor": 1.2,
        "defaults.alt_time_extra": 2.0,
    }
    return with_changes(values, economics)


def typical_trip_minutes(scenario: Scenario) -> float:
    study = study_of(scenario)
    minutes = topology_of(study.tables, study.settings, study.cases.pairs).shortest(
        study.links["travel_time"].to_numpy()
    )
    volume = np.where(np.isfinite(minutes), study.cases.pairs["volume"], 0.0)
    total = volume @ np.nan_to_num(minutes, posinf=0.0)
    return float(total / volume.sum()) if total > 0 else USUAL_TRIP_MINUTES


def with_placeholders(tables: Tables, values: dict[str, Any]) -> Scenario:
    """An imported scenario. Competing times go into the demand, so that a new link does not change them."""
    draft = scenario_from(tables, parse_settings(placeholders(values), "options"))
    ends = ["o_zone_id", "d_zone_id"]
    competing = tables.demand[ends].merge(draft.demand[[*ends, "alt_time"]], how="left")["alt_time"].to_numpy()
    demand = tables.demand.assign(
        alt_time=np.where(tables.demand["alt_time"].isna(), competing.round(4), tables.demand["alt_time"])
    )
    notes = [*values.get("assumptions", []), *tables.notes]
    if tables.demand["alt_time"].isna().any():
        notes.append("Assumed that the competing mode takes 1.2 times the network's quickest time, plus 2 minutes.")
    no_defaults = {"defaults.alt_time_factor": None, "defaults.alt_time_extra": None, "assumptions": notes}
    settings = with_changes(placeholders(values, typical_trip_minutes(draft)), no_defaults)
    return scenario_from(
        replace(tables, frames={**tables.frames, "demand": demand}, notes=()), parse_settings(settings, "options")
    )
