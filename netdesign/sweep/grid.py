"""The points of a sweep, from its --vary options."""

import hashlib
import itertools
import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from netdesign.api.kinds import parse_settings
from netdesign.api.scenario import Scenario, study_of
from netdesign.errors import InputError
from netdesign.model.settings import with_changes

MAX_RUNS = 10_000
Point = dict[str, Any]


def _value(text: str) -> Any:
    if text.casefold() in ("none", "inf"):
        return None
    try:
        return tomllib.loads(f"value = {text.casefold()}")["value"]
    except tomllib.TOMLDecodeError:
        return float(text) if re.fullmatch(r"\d*\.?\d+\.?", text) else text


def shown(value: Any) -> Any:
    return "none" if value is None else str(value).lower() if isinstance(value, bool) else value


def grid_points(scenario: Scenario, options: Sequence[str]) -> list[Point]:
    axes: dict[str, list[Any]] = {}
    for option in options:
        key, _, listed = (part.strip() for part in option.partition("="))
        values = [value.strip() for value in listed.split(",")]
        if key in axes or not key or "" in values:
            raise InputError(f"--vary {option}: name each setting once, with its values: limits.budget=100,200,300.")
        axes[key] = list(dict.fromkeys(map(_value, values)))
    faults: list[str] = []
    for key, value in ((key, value) for key, values in axes.items() for value in values):
        try:
            parse_settings(with_changes(scenario.settings, {key: value}), "--vary")
        except InputError as error:
            faults += error.faults
    points = list(itertools.islice(itertools.product(*axes.values()), MAX_RUNS + 1))
    if len(points) > MAX_RUNS:
        faults.append(f"--vary: the grid has more than {MAX_RUNS:,} runs. Use fewer values.")
    if faults:
        raise InputError(*dict.fromkeys(faults))
    return [dict(zip(axes, values, strict=True)) for values in points]


def grid_warnings(scenario: Scenario, points: Sequence[Point]) -> list[str]:
    found, settings = [], scenario.settings.get("choice", {})
    varies_fares = any(key == "factors.fare" or key.startswith("defaults.fare") for key in points[0])
    if varies_fares and any(not p.get("choice.fare_sensitivity", settings.get("fare_sensitivity")) for p in points):
        found.append(
            "Fares are varied, but choice.fare_sensitivity is 0: riders ignore the fare, so higher always earns more."
        )
    filled = {"fare": "fare", "alt_time": "alt_time", "capacity_cost": "capacity_cost", "speed": "travel_time"}
    tables = study_of(scenario).tables
    for key, (start, column) in itertools.product(points[0], filled.items()):
        table = tables.demand if column in tables.demand else tables.links
        if key.startswith(f"defaults.{start}") and table[column].notna().all():
            found.append(f"{key} changes nothing, because every {column} is given in its table. Try a factor.")
    return found


def fingerprint(scenario: Scenario, options: Mapping[str, Any]) -> str:
    """It changes whenever a finished run would no longer be the answer."""
    digest = hashlib.sha256(json.dumps([scenario.settings, options], sort_keys=True).encode())
    for table in (study_of(scenario).tables.nodes, study_of(scenario).tables.links, study_of(scenario).tables.demand):
        digest.update(pd.util.hash_pandas_object(table.astype(str), index=False).to_numpy().tobytes())
    return digest.hexdigest()[:16]


def folder_name(point: Point) -> str:
    name = "_".join(f"{key}={shown(value)}" for key, value in point.items())
    plain = re.sub(r"[^\w.=+-]", "-", name, flags=re.ASCII)[:100]
    return "runs/" + (name if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:8]}")
