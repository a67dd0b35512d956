"""Capacity plans against their targets, each row in a process of its own. Exits 1 on a miss."""

import math
from dataclasses import dataclass, field

import networkx as nx
from common import isolated, load, options, publish

import netdesign

LINK_CHANGES = {
    "max_capacity 15": lambda link: {"max_capacity": 15},
    "fixed costs": lambda link: {"fixed_cost": link["travel_time"] / 2},
}
SETTINGS = {
    "budget 300": {"limits.budget": 300},
    "budget 160": {"limits.budget": 160},
    "two-way": {"limits.two_way": True},
    "connected": {"limits.connected": True},
    "three forecasts": {"cases": {f"at {factor}": {"demand_factor": factor} for factor in (0.8, 1.0, 1.2)}},
    "return trips": {"cases": {"out": {}, "home": {"reverse": True}}},
    "value of time": {"objective.value_of_time": 7.5},
}


@dataclass
class Target:
    scenario: str
    utility: float
    seconds: float
    options: dict = field(default_factory=dict)
    change: str = ""
    megabytes: float = math.inf
    seeds: int = 1


def within(scenario, utility, seconds, **more):
    return Target(scenario, utility, seconds, {"time_limit": seconds}, **more)


TABLES = {
    "speed": [
        within("paper-seville", 226.3, 0.5, seeds=10),
        within("anaheim", 17_750, 40, seeds=5),
        within("mumford3", 2_072_000, 10, seeds=5),
        within("chicago-sketch", 294_100, 8, seeds=5, megabytes=1000),
        within("berlin-center", 38_700, 60, seeds=5, megabytes=2000),
    ],
    "small": [
        Target("paper-3node", 1.7615, 0.5, seeds=10),
        Target("paper-9node", 17.25, 0.5, seeds=10),
        Target("paper-seville", 225, 2, seeds=10),
        Target("paper-3node", 1.75, 1, {"method": "blocc"}),
        Target("paper-9node", 16, 3, {"method": "blocc"}),
        Target("paper-seville", 200, 15, {"method": "blocc"}, megabytes=500),
        Target("paper-seville", 200, 15, {"solver": "csr"}, megabytes=500),
        Target("paper-seville", 206.5, 20, change="budget 300"),
        Target("paper-seville", 152.2, 20, change="budget 160"),
        Target("paper-seville", 135.7, 20, change="two-way"),
        Target("paper-seville", 191.4, 20, change="max_capacity 15"),
    ],
    "investments": [
        Target("paper-seville", 194.9, 15, change="three forecasts"),
        Target("paper-seville", 134.6, 15, change="return trips"),
        Target("paper-seville", 506.4, 15, change="value of time"),
        Target("paper-seville", 159.0, 15, change="fixed costs"),
        within("anaheim", 14_830, 40, change="three forecasts"),
        within("anaheim", 12_760, 40, change="return trips"),
        Target("porto-alegre-projects", 236_005.55, 30),
        within("porto-alegre-brt", 234_400, 60, seeds=3),
        within("porto-alegre-brt", 233_800, 60, change="connected", seeds=3),
    ],
}


def changed(scenario, change):
    scenario = scenario.with_settings({"format_version": 2} | SETTINGS.get(change, {}))
    if change not in LINK_CHANGES:
        return scenario
    graph = nx.MultiDiGraph(scenario.graph)
    for *_, link in graph.edges(data=True):
        link.update(LINK_CHANGES[change](link))
    return netdesign.Scenario(graph, scenario.demand, scenario.settings)


def measure(target, cities, keep):
    """The worst of the seeds, figure by figure."""
    scenario = changed(load(target.scenario, cities), target.change)
    results = [netdesign.solve(scenario, seed=seed, **target.options) for seed in range(target.seeds)]
    stated = [f"{name} {value}" for name, value in target.options.items()]
    run, worst = ", ".join(filter(None, [target.change, *stated])) or "default", min(results, key=lambda r: r.utility)
    error = max(result.utility_error / (result.utility + result.cost) for result in results)
    seconds, memory = (max(result.summary[key] for result in results) for key in ("seconds", "peak_memory_mb"))
    if keep:
        netdesign.save(scenario, f"{keep}/{target.scenario}/{run}/scenario", overwrite=True)
        worst.save(f"{keep}/{target.scenario}/{run}/result", routes=True)
    met = worst.utility >= target.utility and seconds <= target.seconds and memory <= target.megabytes
    return (
        target.scenario,
        run + f", worst of {target.seeds} seeds" * (target.seeds > 1),
        f"{worst.utility:,.7g} ({target.utility:,.7g})"
        + ", proved best" * (worst.summary["utility_bound"] is not None),
        f"{seconds:.2f} ({target.seconds})",
        f"{memory:,.0f}" + f" ({target.megabytes:,})" * (target.megabytes < math.inf),
        f"{error:.0e}",
        "yes" if met else "no",
    )


if __name__ == "__main__":
    keep = "", "a folder to save each row's scenario and worst result in"
    patience = math.inf, "the most seconds for a row: it then has fewer seeds, and says how many"
    given, rows = options(__doc__, keep=keep, patience=patience, only=("", ", ".join(TABLES))), []

    def measured(targets):
        for target in targets:
            if given.cities or target.scenario.startswith("paper-"):
                target.seeds = max(1, int(min(target.seeds, given.patience / target.seconds)))
                rows.append(isolated(measure, target, given.cities, given.keep))
                yield rows[-1]

    header = ["Scenario", "Run", "Utility (target)", "Seconds (target)", "Peak MB (target)", "Error / income", "Met"]
    for name, targets in TABLES.items():
        if given.only in ("", name):
            publish(name, header, measured(targets), given.write)
    raise SystemExit(any(row[-1] == "no" for row in rows))
