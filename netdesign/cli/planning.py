"""The commands that make and judge plans. Each imports what it needs, so that --help is quick."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
MaxDelay = Annotated[float | None, Option(metavar="MIN", help="The longest delay allowed on an open link.")]


def _prepare(source: str, out: Path, gpkg: bool, **limits: float | None) -> "Scenario":
    from netdesign.io.atomic import require_writable
    from netdesign.io.exports import require_map

    require_writable(out)
    scenario = netdesign.load(source)
    if changes := {f"limits.{name}": value for name, value in limits.items() if value is not None}:
        scenario = scenario.with_settings(changes)
    if gpkg:
        require_map(scenario._drawing.geographic)
    return scenario


def _deliver(result: "Result", out: Path, **extras: bool) -> None:
    result.save(out, **extras)
    warn(result.summary["warnings"])
    print(f"{result}\n\nOpen {out / 'report.html'}")
    if result.status == "interrupted":
        raise Exit(130)


def solve(
    source: Source,
    out: Out,
    method: MethodOption = Method.auto,
    gamma: Annotated[float | None, Option(metavar="G", help="Run BLOCC with its penalty held at this value.")] = None,
    solver: Annotated[Solver | None, Option(help="Run BLOCC with this inner solver. It uses routes otherwise.")] = None,
    seed: Seed = 0,
    time_limit: TimeLimit = None,
    threads: Annotated[int | None, Option(metavar="N", help="By default, one for each core.")] = None,
    budget: Budget = None,
    two_way: TwoWay = None,
    capacity_unit: CapacityUnit = None,
    max_delay: MaxDelay = None,
    sensitivity: Sensitivity = None,
    routes: Routes = False,
    gpkg: Gpkg = False,
    xlsx: Xlsx = False,
) -> None:
    """Find how much capacity to put on each link. Ctrl-C saves the best plan so far."""
    scenario = _prepare(
        source, out, gpkg, budget=budget, two_way=two_way, capacity_unit=capacity_unit, max_delay=max_delay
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
        )
    _deliver(result, out, routes=routes, gpkg=gpkg, xlsx=xlsx)


def evaluate(
    source: Source,
    plan: Annotated[Path, Argument(metavar="PLAN.csv", help="A table of link_id and total capacity.")],
    out: Out,
    tolerance: Annotated[
        float | None, Option(metavar="T", help="Work until the proved error is within this share of revenue.")
    ] = None,
    encoding: Annotated[str, Option(metavar="NAME", help="Of PLAN.csv.")] = "utf-8",
    budget: Budget = None,
    two_way: TwoWay = None,
    capacity_unit: CapacityUnit = None,
    max_delay: MaxDelay = None,
    sensitivity: Sensitivity = None,
    routes: Routes = False,
    gpkg: Gpkg = False,
    xlsx: Xlsx = False,
) -> None:
    """Score a plan of your own, and say which limits it breaks."""
    scenario = _prepare(
        source, out, gpkg, budget=budget, two_way=two_way, capacity_unit=capacity_unit, max_delay=max_delay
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
) -> None:
    """Solve over a grid of settings. Run it again to resume."""
    from netdesign.report.words import number
    from netdesign.sweep.runner import FIGURES, Sweep

    options = {"method": method.value, "seed": seed, "time_limit": time_limit}
    job = Sweep(netdesign.load(source), vary, out, options, workers, scheduler)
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
    from netdesign.report import comparison
    from netdesign.report.words import number

    found = comparison.compare(first, second, out)
    warn(found["warnings"])
    print(f"{'':<28}{'A':>14}{'B':>14}{'Change':>14}")
    for key, row in found["figures"].items():
        cells = number(row["a"]), number(row["b"]), number(row["change"], signed=True)
        print(f"{comparison.FIGURES[key]:<28}" + "".join(f"{cell:>14}" for cell in cells))
    print(f"\nOpen {out / 'report.html'}")
