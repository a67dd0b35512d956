"""`solve` and `evaluate`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from netdesign.api.guards import available_threads, interruptible, require_options, require_room, warm_up
from netdesign.api.result import Result
from netdesign.api.summary import brief, figures, provenance
from netdesign.arrays import Floats
from netdesign.capacity.blocc import Solver
from netdesign.capacity.evaluate import DEFAULT_TOLERANCE, score
from netdesign.capacity.network import Network, compile_network
from netdesign.capacity.plan import Plan
from netdesign.capacity.search import SCORING_SECONDS, Method, broken_limits, design, scoring_seconds
from netdesign.errors import SolverError
from netdesign.io.plans import Capacities, read_capacities
from netdesign.model.diagnostics import warnings_about
from netdesign.model.outcome import Outcome
from netdesign.model.scenario import Scenario
from netdesign.search.effort import Effort, Progress

DEMAND_FACTORS = {"less": 0.9, "more": 1.1}
QUICK_SCORING = 1.0  # modelled seconds, under which other demands are scored unasked
EVALUATION_SECONDS = 600.0  # of modelled work, at most


@dataclass
class _Run:
    scenario: Scenario
    effort: Effort
    sensitivity: bool | None

    def __post_init__(self) -> None:
        self.network: Network = compile_network(self.scenario)
        self.warnings = warnings_about(self.scenario)
        if self.sensitivity is None:
            self.sensitivity = scoring_seconds(self.network) < min(QUICK_SCORING, (self.effort.time_limit or 99) / 30)

    def score(self, capacity: Floats) -> Plan:
        return score(self.network, capacity, self.effort.allowance(SCORING_SECONDS, 0.25))[0]

    def _other_demands(self, plan: Plan) -> dict[str, Any] | None:
        if not self.sensitivity or self.effort.interrupted:
            return None
        self.effort.stage, scored = "other demands", {}
        for (name, factor), share in zip(DEMAND_FACTORS.items(), (0.4, 0.7), strict=True):
            watch = self.effort.allowance(15 * scoring_seconds(self.network) + 0.1, share)
            other = score(self.network.with_demand(factor), plan.capacity, watch, plan.price)[0]
            scored[name] = {"demand_factor": factor} | brief(other)
        return scored

    def result(self, plan: Plan, nothing: Plan, status: str, **how: Any) -> Result:
        if not np.isfinite([plan.utility, plan.utility_error]).all():
            raise SolverError("The plan's utility is not a finite number. Look for extreme values in the tables.")
        summary = figures(self.scenario, self.network, plan, nothing)
        summary["demand_sensitivity"] = self._other_demands(plan)
        summary["broken_limits"] = broken_limits(self.network, plan)
        self.warnings += [f"The plan breaks {limit}." for limit in summary["broken_limits"]]
        if plan.utility_error > how.get("tolerance", DEFAULT_TOLERANCE) * max(
            plan.income, 1e-6 * self.network.money_scale
        ):
            self.warnings.append(
                f"The utility is proved only to ±{plan.utility_error:.3g}. `evaluate` with --tolerance works longer."
            )
        if not self.scenario._drawing.geographic:
            self.warnings.append("There is no plan.geojson: it needs coordinates, and a crs in scenario.toml.")
        summary |= {"status": "interrupted" if self.effort.interrupted else status, **how}
        summary |= {"seconds": self.effort.elapsed, "warnings": self.warnings, **provenance(self.scenario)}
        summary["history"] = [{"seconds": seconds, "utility": utility} for seconds, utility in self.effort.history]
        return Result(Outcome(self.scenario, plan, summary))


def solve(
    scenario: Scenario,
    *,
    method: Method = "auto",
    gamma: float | None = None,
    solver: Solver | None = None,
    seed: int = 0,
    time_limit: float | None = None,
    threads: int | None = None,
    sensitivity: bool | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Search for the plan of highest utility under the scenario's limits, and certify its worth.

    `gamma` holds BLOCC's penalty fixed, and `solver` ("routes" or "csr") picks its inner solver; either one
    selects BLOCC. Without `time_limit`, in seconds, a seed gives the same plan at any number of `threads`.
    `sensitivity` forces or skips scoring at 10% less and more demand. `progress` is called with an object that
    has `stage`, `fraction` and `utility`. Ctrl-C returns the best plan so far, with the status "interrupted".
    """
    require_options(method=method, gamma=gamma, solver=solver, seed=seed, time_limit=time_limit, threads=threads)
    method, threads = "blocc" if gamma or solver else method, int(threads or available_threads())
    require_room(scenario, solver, threads)
    warm_up(method, solver or "routes")
    effort = Effort(time_limit, threads, progress)
    with interruptible(effort):
        run = _Run(scenario, effort, sensitivity)
        limits = run.network.limits
        nothing, smallest = run.score(limits.existing), limits.on_links(limits.floor)
        least = nothing if np.array_equal(smallest, limits.existing) else run.score(smallest)
        afterwards = 0.02 + 10 * run.network.round_seconds + 2e-6 * len(run.network.volume)
        if run.sensitivity:
            afterwards += min(4 * scoring_seconds(run.network), 0.2 * (time_limit or 0.0))
        found = design(run.network, effort, least, method, solver or "routes", gamma, int(seed), afterwards)
        status = (
            ("time_limit" if time_limit else "work_limit") if (limits.ceiling > limits.floor).any() else "converged"
        )
        how = {"method": method, "methods_used": found.methods, "seed": int(seed), "gamma": gamma}
        return run.result(found.plan, nothing, status, **how, time_limit=time_limit, threads=threads)


def adopt(scenario: Scenario, plan: Plan, summary: Mapping[str, Any]) -> Result:
    """The result of a plan that was found and scored under tighter limits. `summary` is that run's."""
    run = _Run(scenario, Effort(None, 1, None), summary["demand_sensitivity"] is not None)
    how = {key: summary[key] for key in ("method", "seed", "gamma", "time_limit", "threads")}
    how["methods_used"] = [*summary["methods_used"], "taken from a run under tighter limits"]
    return run.result(plan, run.score(run.network.limits.existing), summary["status"], **how)


def evaluate(
    scenario: Scenario,
    capacities: Capacities,
    *,
    tolerance: float | None = None,
    sensitivity: bool | None = None,
    encoding: str = "utf-8",
    progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Score total capacities as they are, even at a loss or outside the limits.

    `capacities` is a file or a DataFrame with `link_id` and `capacity`, a mapping or Series by link id, or a
    value for each link in order. `encoding` is that file's. With `tolerance`, work goes on until
    `utility_error` is within that share of income.
    """
    require_options(tolerance=tolerance)
    capacity, unlisted = read_capacities(scenario, capacities, encoding)
    require_room(scenario, None, 1)
    warm_up(None)
    effort = Effort(None, 1, progress)
    with interruptible(effort):
        run = _Run(scenario, effort, sensitivity)
        run.warnings += unlisted
        effort.stage = "scoring"
        effort.plan(3 * scoring_seconds(run.network), 0.0)
        plan, converged = score(run.network, capacity, effort.allowance(EVALUATION_SECONDS), tolerance=tolerance)
        existing = run.network.limits.existing
        nothing = plan if np.array_equal(capacity, existing) else run.score(existing)
        how = {
            "method": "evaluate",
            "methods_used": ["routes"],
            "seed": None,
            "tolerance": tolerance or DEFAULT_TOLERANCE,
        }
        return run.result(plan, nothing, "converged" if converged else "work_limit", **how)
