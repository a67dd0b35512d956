"""A sweep from start to finish: resuming, passing plans between neighbours, and its table and page."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from netdesign.api.checking import check
from netdesign.api.guards import require_options
from netdesign.api.result import RESULT_FILES
from netdesign.api.scenario import Scenario, study_of
from netdesign.errors import InputError
from netdesign.io.atomic import replacing, require_writable
from netdesign.io.results import read_summary
from netdesign.io.tables import write_csv
from netdesign.report.charts import line_chart
from netdesign.report.pages import render
from netdesign.search.machine import available_threads
from netdesign.sweep.grid import Point, fingerprint, folder_name, grid_points, grid_warnings, shown
from netdesign.sweep.workers import Task, in_processes, on_cluster

FIGURES = ("utility", "revenue", "cost", "riders")
STAMP = "inputs.txt"
LOOSER_WHEN_LARGER = ("limits.budget", "limits.max_delay")


@dataclass
class Sweep:
    scenario: Scenario
    vary: Sequence[str]
    out: Path
    options: Mapping[str, Any]  # of `solve`
    workers: int | None = None
    scheduler: str | None = None
    summaries: dict[int, dict[str, Any]] = field(default_factory=dict)
    errors: dict[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_options(**self.options)
        require_writable(self.out)
        if (self.out / "summary.json").exists() or (self.out / "comparison.json").exists():
            raise InputError(f"{self.out}: it holds a result, whose report would be lost. Name another folder.")
        self.points = grid_points(self.scenario, self.vary)
        self.warnings = check(self.scenario)["warnings"] + grid_warnings(self.scenario, self.points)
        self.stamp = fingerprint(self.scenario, self.options).encode()
        for position in range(len(self.points)):
            folder = self._folder(position)
            is_whole = all((folder / name).is_file() for name in ("summary.json", STAMP))
            if is_whole and (folder / STAMP).read_bytes() == self.stamp:
                self.summaries[position] = read_summary(folder)

    def _folder(self, position: int) -> Path:
        return self.out / folder_name(self.points[position])

    def _perform(self, tasks: Mapping[int, Task], on_done: Callable[[], None]) -> None:
        if not tasks:
            return
        if self.scheduler:
            finished = on_cluster(self.scenario, tasks, self.scheduler)
        else:
            finished = in_processes(self.scenario, tasks, min(self.workers or available_threads(), len(tasks)))
        for position, outcome in finished:
            if isinstance(outcome, str):
                self.errors[position] = outcome
                self.summaries.pop(position, None)
            else:
                with replacing(self._folder(position), (*RESULT_FILES, STAMP)) as stage:
                    for name in outcome.keys() & set(RESULT_FILES):
                        (stage / name).write_bytes(outcome[name])
                    (stage / STAMP).write_bytes(self.stamp)
                self.summaries[position] = read_summary(self._folder(position))
                self.errors.pop(position, None)
            on_done()

    def _offers(self) -> dict[int, Task]:
        """A run that does worse than one under tighter limits, or fails, is given that one's plan."""
        offers = {}
        for position, point in enumerate(self.points):
            tighter = [other for other in self.summaries if _is_tighter(self.points[other], point)]
            best = max(tighter, key=lambda other: self.summaries[other]["utility"], default=None)
            own = self.summaries[position]["utility"] if position in self.summaries else -math.inf
            if best is not None and self.summaries[best]["utility"] > own:
                offer = {path.name: path.read_bytes() for path in self._folder(best).iterdir()}
                offers[position] = Task(point, self.options, offer)
        return offers

    def run(self, on_done: Callable[[], None]) -> None:
        waiting = [position for position in range(len(self.points)) if position not in self.summaries]
        workers = min(self.workers or available_threads(), len(waiting) or 1)
        options = {**self.options, "threads": None if self.scheduler else max(available_threads() // workers, 1)}
        try:
            self._perform({position: Task(self.points[position], options) for position in waiting}, on_done)
            self._perform(self._offers(), on_done)
        finally:
            if self.summaries or self.errors:
                self._write()

    def table(self) -> pd.DataFrame:
        rows = []
        for position, point in enumerate(self.points):
            summary = self.summaries.get(position, {})
            rows.append(
                {key: shown(value) for key, value in point.items()}
                | {name: summary.get(name, math.nan) for name in (*FIGURES, "utility_error")}
                | {"status": summary.get("status", "failed"), "folder": folder_name(point) if summary else ""}
                | {"error": "" if summary else self.errors.get(position, "The sweep stopped before this run.")}
            )
        table = pd.DataFrame(rows, dtype=object).astype(dict.fromkeys(FIGURES, float))
        return table.assign(demand_source="modelled") if study_of(self.scenario).settings.modelled_demand else table

    def _write(self) -> None:
        table, keys = self.table(), list(self.points[0])
        rows = table.to_dict("records")
        done = [row for row in rows if not row["error"]]
        charts = {key: [_curves(done, keys, key, figure) for figure in ("utility", "riders")] for key in keys if done}
        values = {"warnings": self.warnings, "keys": keys, "figures": FIGURES, "rows": rows, "charts": charts}
        with replacing(self.out, ("sweep.csv", "report.html")) as stage:
            write_csv(table, stage / "sweep.csv")
            (stage / "report.html").write_text(
                render("sweep.html", name=study_of(self.scenario).settings.name, **values), "utf-8"
            )


def _is_tighter(one: Point, other: Point) -> bool:
    """Whether every plan allowed at `one` is allowed at `other`, and worth the same there."""

    def allows(key: str, own: Any, others: Any) -> bool:
        return bool(
            own == others or (key in LOOSER_WHEN_LARGER and own is not None and (others is None or own < others))
        )

    return all(allows(key, value, other[key]) for key, value in one.items())


def _curves(rows: Sequence[Point], keys: Sequence[str], varied: str, figure: str) -> dict[str, Any]:
    series: dict[str, list[tuple[Any, float]]] = {}
    for row in rows:
        name = ", ".join(f"{key} = {row[key]}" for key in keys if key != varied)
        series.setdefault(name, []).append((row[varied], row[figure]))
    return line_chart(series, varied, figure.capitalize())
