"""The geometry of a small line chart, which a template draws as SVG."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from netdesign.model.words import number

LEFT, RIGHT, TOP, BOTTOM = 70, 460, 12, 200


def _ticks(values: Sequence[float]) -> list[float]:
    low, high = min(values), max(values)
    span = max(high - low, 0.01 * abs(high)) or 1.0
    power = 10 ** math.floor(math.log10(span / 4))
    step = next(size * power for size in (1, 2, 5, 10) if span / (size * power) <= 5)
    first = math.floor(low / step)
    return [step * count for count in range(first, max(math.ceil(high / step), first + 1) + 1)]


def line_chart(series: Mapping[str, Sequence[tuple[Any, float]]], x_label: str, y_label: str) -> dict[str, Any]:
    """`series` maps a name to its points. Values of x that are not numbers become categories."""
    xs = list(dict.fromkeys(x for points in series.values() for x, _ in points))
    if all(isinstance(x, int | float) and not isinstance(x, bool) for x in xs):
        x_ticks = {tick: number(tick) for tick in _ticks(xs)}
        position = {x: float(x) for x in xs}
    else:
        x_ticks = {float(place): str(x) for place, x in enumerate(xs)}
        position = {x: float(place) for place, x in enumerate(xs)}
    y_ticks = _ticks([y for points in series.values() for _, y in points])

    def across(x: float) -> float:
        return round(float(np.interp(x, [min(x_ticks), max(x_ticks)], [LEFT, RIGHT])), 1)

    def up(y: float) -> float:
        return round(float(np.interp(y, [y_ticks[0], y_ticks[-1]], [BOTTOM, TOP])), 1)

    def label(x: Any) -> str:
        return number(x) if isinstance(x, float) else str(x)

    return {
        "box": (LEFT, RIGHT, TOP, BOTTOM),
        "x_label": x_label,
        "y_label": y_label,
        "x_ticks": [(across(tick), text) for tick, text in x_ticks.items()],
        "y_ticks": [(up(tick), number(tick)) for tick in y_ticks],
        "series": {
            name: sorted((across(position[x]), up(y), f"{label(x)}: {number(y)}") for x, y in points)
            for name, points in series.items()
        },
    }
