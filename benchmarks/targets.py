"""Utility, time and memory against their targets, each run in a process of its own. Exits 1 on a miss."""

import math
from dataclasses import dataclass, field

import networkx as nx
from common import isolated, load, options, publish

import netdesign


@dataclass
class Target:
    scenario: str
    utility: float
    seconds: float
    options: dict = field(default_factory=dict)
    limits: dict = field(default_factory=dict)
    megabytes: float = math.inf
    seeds: int = 1


SMALL = [
    Target("paper-3node", 1.7615, 0.5, seeds=10),
    Target("paper-9node", 17.25, 0.5, seeds=10),
    Target("paper-seville", 225, 2, seeds=10),
    Target("paper-seville", 226.4, 30, {"time_limit": 30}),
    Target("paper-3node", 1.75, 1, {"method": "blocc"}, seeds=3),
    Target("paper-9node", 16, 3, {"method": "blocc"}, seeds=3),
    Target("paper-seville", 200, 15, {"method": "blocc"}, megabytes=500),
    Target("paper-3node", 1.75, 1, {"solver": "csr"}, seeds=3),
    Target("paper-9node", 16, 3, {"solver": "csr"}, seeds=3),
    Target("paper-seville", 200, 15, {"solver": "csr"}, megabytes=500),
    Target("paper-seville", 206.5, 20, limits={"budget": 300}),
    Target("paper-seville", 152.2, 20, limits={"budget": 160}),
    Target("paper-seville", 135.7, 20, limits={"two_way": True}),
    Target("paper-seville", 191.4, 20, limits={"max_capacity": 15}),
]
CITIES = [
    Target("anaheim", 17_700, 40, {"time_limit": 40}),
    Target("mumford3", 2_065_000, 40, {"time_limit": 40}),
    Target("chicago-sketch", 292_700, 40, {"time_limit": 40}, megabytes=1000),
    Target("chicago-sketch", 292_700, 60, megabytes=1000),
    Target("berlin-center", 35_600, 300, {"time_limit": 300}, megabytes=2000),
]


def limited(scenario, limits):
    if "max_capacity" not in limits:
        return scenario.with_settings({"limits": limits})
    graph = nx.MultiDiGraph(scenario.graph)
    nx.set_edge_attributes(graph, limits["max_capacity"], "max_capacity")
    return netdesign.Scenario(graph, scenario.demand, scenario.settings)


def measure(target, cities, keep):
    """The worst of the seeds, figure by figure."""
    scenario = limited(load(target.scenario, cities), target.limits)
    results = [netdesign.solve(scenario, seed=seed, **target.options) for seed in range(target.seeds)]
    run = ", ".join(f"{name} {value}" for name, value in (target.options | target.limits).items()) or "default"
    utility, error = min(r.utility for r in results), max(r.utility_error / r.revenue for r in results)
    seconds, memory = (max(result.summary[key] for result in results) for key in ("seconds", "peak_memory_mb"))
    if keep:
        results[0].save(f"{keep}/{target.scenario}/{run}", routes=True)
    met = utility >= target.utility and seconds <= target.seconds and memory <= target.megabytes
    return (
        target.scenario,
        run + f", worst of {target.seeds} seeds" * (target.seeds > 1),
        f"{utility:,.7g} ({target.utility:,})",
        f"{seconds:.2f} ({target.seconds})",
        f"{memory:,.0f}" + f" ({target.megabytes:,})" * (target.megabytes < math.inf),
        f"{error:.0e}",
        "yes" if met else "no",
    )


if __name__ == "__main__":
    given, rows = options(__doc__, keep=("", "a folder to save the results in"), only=("", "small or cities")), []

    def measured(targets):
        for target in targets:
            rows.append(isolated(measure, target, given.cities, given.keep))
            yield rows[-1]

    header = ["Scenario", "Run", "Utility (target)", "Seconds (target)", "Peak MB (target)", "Error / revenue", "Met"]
    for name, targets in {"small": SMALL, "cities": CITIES if given.cities else []}.items():
        if targets and given.only in ("", name):
            publish(name, header, measured(targets), given.write)
    raise SystemExit(any(row[-1] == "no" for row in rows))
