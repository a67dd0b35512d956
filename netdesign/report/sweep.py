"""A sweep's page."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from netdesign.model.settings import Settings
from netdesign.report.charts import line_chart
from netdesign.report.pages import render

FIGURES = ("utility", "revenue", "cost", "riders")


@dataclass(frozen=True)
class SweepRun:
    point: Mapping[str, Any]  # by dotted setting
    folder: str  # relative to the sweep's; empty if the run failed
    summary: Mapping[str, Any] | None
    error: str


def _curves(rows: Sequence[Mapping[str, Any]], keys: Sequence[str], varied: str, figure: str) -> dict[str, Any]:
    series: dict[str, list[tuple[Any, float]]] = {}
    for row in rows:
        name = ", ".join(f"{key} = {row[key]}" for key in keys if key != varied)
        series.setdefault(name, []).append((row[varied], row[figure]))
    return line_chart(series, varied, figure.capitalize())


def sweep_page(settings: Settings, runs: Sequence[SweepRun], warnings: Sequence[str]) -> str:
    keys = list(runs[0].point)
    rows = [
        {key: value if type(value) in (int, float) else str(value).lower() for key, value in run.point.items()}
        | {name: (run.summary or {}).get(name, math.nan) for name in FIGURES}
        | {"folder": run.folder, "error": run.error}
        for run in runs
    ]
    done = [row for row in rows if not row["error"]]
    charts = {key: [_curves(done, keys, key, figure) for figure in ("utility", "riders")] for key in keys if done}
    values = {"warnings": warnings, "keys": keys, "figures": FIGURES, "rows": rows, "charts": charts}
    return render("sweep.html", name=settings.name, **values)
