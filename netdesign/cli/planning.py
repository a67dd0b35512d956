"""The commands that make and judge plans. Each imports what it needs, so that --help is quick."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

import netdesign
from netdesign.cli.console import (
    Method,
    MethodOption,
    Out,
    Seed,
    Source,
    TimeLimit,
    progress_bar,
    search_progress,
    warn,
)

if TYPE_CHECKING:
    from netdesign import Result, Scenario


class Solver(StrEnum):
    routes = "routes"
    csr = "csr"


Routes = Annotated[bool, Option("--routes", help="Also write routes.csv.")]
Gpkg = Annotated[bool, Option("--gpkg", help="Also write plan.gpkg, a GeoPackage.")]
Xlsx = Annotated[bool, Option("--xlsx", help="Also write plan.xlsx, a workbook of every table.")]
Sensitivity = Annotated[
    bool | None, Option(help="Score the plan at 10% less and more demand. By default, where that is quick.")
]
Budget = Annotated[float | None, Option(metavar="B", help="The most that added capacity may cost.")]
TwoWay = Annotated[bool | None, Option(help="Give opposite links the same capacity.")]
CapacityUnit = Annotated[float | None, Option(metavar="U", help="Add capacity in whole vehicles of this size.")]
Set = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a setting, as in limits.budget=300. none removes it. May be repeated.",
    ),
]
PLAN_HELP = "A result's folder; or a table of link_id and total capacity, or of line_id and frequency or headway."
MaxDelay = Annotated[float | None, Option(metavar="MIN", help="The longest delay allowed on an open link.")]


def _prepare(source: str, out: Path, gpkg: bool, settings: list[str] | None, **limits: float | None) -> "Scenario":
    from netdesign.api.scenario import study_of
    from netdesign.io.atomic import require_writable
    from netdesign.io.exports import require_map

    require_writable(out)
    scenario = _loaded(
        source, settings, {f"limits.{name}": value for name, value in limits.items() if value is not None}
    )
    if gpkg:
        require_map(study_of(scenario).drawing.geographic)
    return scenario


def _loaded(source: str, settings: list[str] | None, changes: dict[str, Any]) -> "Scenario":
    from netdesign.model.assignments import parse_assignments

    return netdesign.load(source, parse_assignments(settings or []) | changes)


def _deliver(result: "Result", out: Path, **extras: bool) -> None:
    result.save(out, **extras)
    warn(result.summary["warnings"])
    print(f"{result}\n\nOpen {out / 'report.html'}")
    if result.status == "interrupted":
        raise Exit(130)


def solve(
    source: Source,
    out: Out,
    start: Annotated[Path | None, Option(metavar="PLAN", help=f"Start from this plan. {PLAN_HELP}")] = None,
    method: MethodOption = Method.auto,
    gamma: Annotated[float | None, Option(metavar="G", help="Run BLOCC with its penalty held at this value.")] = None,
    solver: Annotated[Solver | None, Option(help="Run BLOCC with this inner solver. It uses routes otherwise.")] = None,
    seed: Seed = 0,
    time_limit: TimeLimit = None,
    threads: Annotated[int | None, Option(metavar="N", help="By default, one for each core.")] = None,
    settings: Set = None,
    budget: Budget = None,
    two_way: TwoWay = None,
    capacity_unit: CapacityUnit = None,
    max_delay: MaxDelay = None,
    sensitivity: Sensitivity = None,
    routes: Routes = False,
    gpkg: Gpkg = False,
    xlsx: Xlsx = False,
) -> None:
    """Find the best plan: capacities, projects, frequencies or wider roads. Ctrl-C saves the best plan so far."""
    scenario = _prepare(
        source, out, gpkg, settings, budget=budget, two_way=two_way, capacity_unit=capacity_unit, max_delay=max_delay
    )
    with search_progress() as progress:
        result = netdesign.solve(
            scenario,
            method=method.value,
            gamma=gamma,
            solver=solver.value if solver else None,
            seed=seed,
            time_limit=time_limit,
            threads=threads,
            sensitivity=sensitivity,
            progress=progress,
            start=start,
        )
    _deliver(result, out, routes=routes, gpkg=gpkg, xlsx=xlsx)


def evaluate(
    source: Source,
    out: Out,
    plan: Annotated[Path | None, Argument(metavar="[PLAN]", help=PLAN_HELP)] = None,
    tolerance: Annotated[
        float | None, Option(metavar="T", help="Work until the proved error is within this share of revenue.")
    ] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Of PLAN.")] = "utf-8",
    settings: Set = None,
    budget: Budget = None,
    two_way: TwoWay = None,
    capacity_unit: CapacityUnit = None,
    max_delay: MaxDelay = None,
    sensitivity: Sensitivity = None,
    routes: Routes = False,
    gpkg: Gpkg = False,
    xlsx: Xlsx = False,
) -> None:
    """Score a plan of your own, or things as they are today."""
    scenario = _prepare(
        source, out, gpkg, settings, budget=budget, two_way=two_way, capacity_unit=capacity_unit, max_delay=max_delay
    )
    with search_progress() as progress:
        result = netdesign.evaluate(
            scenario, plan, tolerance=tolerance, sensitivity=sensitivity, encoding=encoding, progress=progress
        )
    _deliver(result, out, routes=routes, gpkg=gpkg, xlsx=xlsx)


def sweep(
    source: Source,
    vary: Annotated[
        list[str],
        Option(
            metavar="KEY=A,B,C",
            help="A setting and its values, such as limits.budget=100,200,none. factors.demand, factors.fare "
            "and factors.cost scale the tables. Repeat it for a grid.",
        ),
    ],
    out: Out,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    workers: Annotated[
        int | None, Option(metavar="N", min=1, help="Local processes. By default, one per core.")
    ] = None,
    method: MethodOption = Method.auto,
    seed: Seed = 0,
    time_limit: TimeLimit = None,
    settings: Set = None,
) -> None:
    """Solve over a grid of settings. Run it again to resume."""
    from netdesign.model.words import number
    from netdesign.sweep.runner import FIGURES, Sweep

    options = {"method": method.value, "seed": seed, "time_limit": time_limit}
    job = Sweep(_loaded(source, settings, {}), vary, out, options, workers, scheduler)
    warn(job.warnings)
    total, resumed = len(job.points), len(job.summaries)
    with progress_bar() as show:
        job.run(lambda: show(f"{len(job.summaries)} of {total} runs", len(job.summaries) / total))
    table = job.table()[[*job.points[0], *FIGURES]]
    print(table.to_string(index=False, float_format=number, na_rep="failed"))
    print(f"\n{resumed} of {total} runs were already done. " * bool(resumed) + f"Open {out / 'report.html'}")
    warn(f"The run {job.points[position]} failed: {error}" for position, error in job.errors.items())
    if job.errors:
        raise Exit(1)


def compare(
    first: Annotated[Path, Argument(metavar="RESULT_A", help="A result folder.")],
    second: Annotated[Path, Argument(metavar="RESULT_B", help="Another. Changes are from A to B.")],
    out: Out,
) -> None:
    """Put two results side by side, with a map of the differences."""
    from netdesign.model.words import number
    from netdesign.report import comparison

    found = comparison.compare(first, second, out)
    warn(found["warnings"])
    print(f"{'':<28}{'A':>14}{'B':>14}{'Change':>14}")
    for key, row in found["figures"].items():
        cells = number(row["a"]), number(row["b"]), number(row["change"], signed=True)
        print(f"{comparison.FIGURES[key]:<28}" + "".join(f"{cell:>14}" for cell in cells))
    print(f"\nOpen {out / 'report.html'}")
