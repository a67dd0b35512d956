"""The HTML pages. Each is one file, with the map library inside it."""

import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from netdesign.io.exports import flattened
from netdesign.model.drawing import Drawing
from netdesign.model.outcome import Outcome
from netdesign.model.words import number, percent
from netdesign.report import words
from netdesign.report.charts import line_chart

ZONES_SHOWN = 5
LABELLED_ZONES = 60


def _leaflet(name: str) -> str:
    text = (files("xstatic.pkg.leaflet") / "data" / name).read_text(encoding="utf-8")
    return re.sub(r"//# sourceMappingURL=.*|url\((?:images/|#)[^)]*\)", "", text)


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.PackageLoader("netdesign.report")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters |= {"number": number, "percent": percent}
    environment.globals |= {"leaflet": _leaflet, "money": words.money}
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def map_data(
    drawing: Drawing, links: pd.DataFrame, lines: Sequence[list[list[float]] | None], columns: Sequence[str]
) -> dict[str, Any]:
    """What the page's script draws: a row of text and numbers for each link, and its points, north first."""
    corners = np.array([point for line in lines if line for point in (line[0], line[-1])] or [[0.0, 0.0]])
    origin, scale = (
        (0.0, 1.0) if drawing.geographic else (corners.min(axis=0), 256 / (np.ptp(corners, axis=0).max() or 1))
    )

    def placed(points: Any) -> Any:
        return np.round((np.array(points) - origin) * scale, 5)[..., ::-1].tolist()

    def brief(value: float) -> float | str | None:
        return None if value != value else str(value) if np.isinf(value) else float(f"{value:.6g}")

    cells = [links["link_id"].tolist(), links["name"].tolist(), words.link_labels(links, drawing)]
    cells += [[brief(value) for value in links[column].tolist()] for column in columns]
    zones = drawing.zones if len(drawing.zones) <= LABELLED_ZONES else {}
    return {
        "geographic": drawing.geographic,
        "columns": ["id", "name", "ends", *columns, "line"],
        "rows": list(zip(*cells, [line and placed(line) for line in lines], strict=True)),
        "zones": [(drawing.zone_names.get(zone, zone), placed(point)) for zone, point in zones.items()],
    }


def _answer(outcome: Outcome) -> dict[str, Any]:
    return {
        "summary": outcome.summary,
        "headline": " ".join(outcome.headline),
        "accounts": words.accounts(outcome),
    }


def notebook_summary(outcome: Outcome) -> str:
    return render("notebook.html", **_answer(outcome))


def result_page(outcome: Outcome) -> str:
    summary, zones = (
        outcome.summary,
        outcome.zones.assign(zone=outcome.zones["zone_id"], volume=outcome.zones["trips"]).to_dict("records"),
    )
    history = [(point["seconds"], point["utility"]) for point in summary["history"]]
    history = history[1:] if len(history) > 3 else history  # doing nothing would flatten the rest
    shown = min(ZONES_SHOWN, (len(zones) + 1) // 2)
    columns = [
        c for c in ("capacity", "added_capacity", "flow", "load_factor", "delay", "cost") if c in outcome.tables["plan"]
    ]
    return render(
        "result.html",
        **_answer(outcome),
        data=map_data(outcome.drawing, outcome.tables["plan"], outcome.shapes, columns),
        best=zones[:shown],
        worst=zones[shown:][::-1][:shown],
        trips=words.trip_fates(summary),
        ending=words.ENDINGS[summary["status"]],
        progress=history and line_chart({"": history}, "Seconds", "Best utility so far"),
        settings=flattened(outcome.settings.model_dump(exclude_defaults=True, exclude={"assumptions"})),
    )
