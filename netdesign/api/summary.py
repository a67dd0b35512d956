"""The figures of summary.json."""

import hashlib
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil

from netdesign.capacity.candidates import from_prices
from netdesign.capacity.network import Network
from netdesign.capacity.plan import Plan
from netdesign.model.diagnostics import assumptions_of
from netdesign.model.outcome import pair_minutes
from netdesign.model.scenario import Scenario
from netdesign.model.settings import FORMAT_VERSION


def peak_memory_mb() -> float:
    if sys.platform == "win32":
        return float(psutil.Process().memory_info().peak_wset / 2**20)
    if sys.platform == "linux":  # ru_maxrss would count the process that started this one
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**10
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None


def _fingerprint(pairs: pd.DataFrame, column: str) -> str:
    """Equal for equal values, in any order of rows, so that two results can be told comparable."""
    values = pairs[["o_zone_id", "d_zone_id"]].assign(value=pairs[column].to_numpy(np.float32))
    return hashlib.sha256(np.sort(pd.util.hash_pandas_object(values, index=False).to_numpy()).tobytes()).hexdigest()[
        :16
    ]


def _trips(scenario: Scenario, plan: Plan) -> dict[str, float]:
    read, volume = scenario._tables.demand, scenario._pairs["volume"].to_numpy()
    factor, has_route = scenario._settings.factors.demand, np.isfinite(plan.pair_cost)
    return {
        "read": float(read["volume"].sum() * factor),
        "riders": float(plan.riders.sum()),
        "competing_mode": float((volume - plan.riders)[has_route].sum()),
        "no_route": float(volume[~has_route].sum()),
        "inside_zone": float(read["volume"][read["o_zone_id"] == read["d_zone_id"]].sum() * factor),
    }


def _serving_everyone(network: Network) -> dict[str, Any]:
    """Every link that may be open, with room for all who want it."""
    closed = np.where(network.arc_capacity(network.limits.maximum) > 0, 0.0, np.inf)
    limits = network.limits
    capacity = limits.on_links(limits.round_up(from_prices(network, closed).level))
    cost, riders = float(limits.link_costs(capacity).sum()), network.free_flow.riders
    return {
        "utility": float(network.worth @ riders) - cost,
        "cost": cost,
        "riders": float(riders.sum()),
        "within_limits": not limits.broken(capacity),
    }


def figures(scenario: Scenario, network: Network, plan: Plan, nothing: Plan) -> dict[str, Any]:
    """What a plan is worth and to whom. `nothing` is the existing network, scored."""
    settings, riders = scenario._settings, float(plan.riders.sum())
    revenue = float(scenario._pairs["fare"].to_numpy() @ plan.riders)
    rider_benefit = settings.objective.rider_value * riders
    utility, everyone = revenue + rider_benefit - plan.cost, _serving_everyone(network)
    undelayed = network.load(np.where(network.arc_capacity(plan.capacity) > 0, network.time, np.inf))
    return {
        "format_version": FORMAT_VERSION,
        "scenario": settings.name,
        "utility": utility,
        "revenue": revenue,
        "rider_benefit": rider_benefit,
        "cost": plan.cost,
        "riders": riders,
        "utility_error": plan.utility_error,
        "gain_over_nothing": plan.utility - nothing.utility,
        "gain_over_serving_everyone": utility - everyone["utility"],
        "cost_recovery": _ratio(revenue, plan.cost),
        "mode_share": _ratio(riders, float(network.volume.sum())),
        "passenger_minutes": float(np.nansum(plan.riders * pair_minutes(scenario, plan))),
        "trips_turned_away": max(float(undelayed.riders.sum()) - riders, 0.0),
        "trips": _trips(scenario, plan),
        "doing_nothing": brief(nothing),
        "serving_everyone": everyone,
    }


def brief(plan: Plan) -> dict[str, float]:
    return {"utility": plan.utility, "utility_error": plan.utility_error, "riders": float(plan.riders.sum())}


def provenance(scenario: Scenario) -> dict[str, Any]:
    return {
        "peak_memory_mb": peak_memory_mb(),
        "modelled_demand": scenario._settings.modelled_demand,
        "assumptions": assumptions_of(scenario),
        "settings": scenario.settings,
        "fingerprints": {column: _fingerprint(scenario._pairs, column) for column in ("volume", "alt_time")},
    }
