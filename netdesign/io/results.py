"""Reading a result folder back."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from netdesign.errors import InputError
from netdesign.io.tables import read_table, read_text
from netdesign.model.drawing import Drawing
from netdesign.model.settings import FORMAT_VERSION, Reading
from netdesign.model.table import Columns

SUMMARY_KEYS = ("scenario", "utility", "revenue", "cost", "riders", "settings", "fingerprints", "warnings")


@dataclass(frozen=True)
class SavedResult:
    folder: Path
    summary: dict[str, Any]
    links: pd.DataFrame
    pairs: pd.DataFrame
    drawing: Drawing


def _read_json(path: Path, keys: tuple[str, ...]) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. Name a folder that `solve` or `evaluate` wrote.")
    try:
        values = json.loads(read_text(path))
    except ValueError:
        values = None
    if isinstance(values, dict) and values.get("format_version", 1) > FORMAT_VERSION:
        raise InputError(f"{path}: its format_version is newer than this netdesign reads. Upgrade netdesign.")
    if not isinstance(values, dict) or not values.keys() >= set(keys):
        raise InputError(f"{path}: it is damaged, or netdesign did not write it. Run `solve` or `evaluate` again.")
    return values


def _read_frame(path: Path, words: list[str], numbers: list[str], may_be_empty: list[str]) -> pd.DataFrame:
    table = read_table(path, Columns(words + numbers + may_be_empty), Reading())
    columns: dict[str, Any] = {name: pd.Series(table.text(name), dtype=object) for name in words}
    columns |= {name: table.numbers(name, required=name in numbers, infinite=True) for name in numbers + may_be_empty}
    if table.faults:
        raise InputError(*table.faults)
    return pd.DataFrame(columns)


def read_summary(folder: Path) -> dict[str, Any]:
    return _read_json(folder / "summary.json", SUMMARY_KEYS)


def read_result(folder: Path) -> SavedResult:
    summary, fields = read_summary(folder), tuple(Drawing.__dataclass_fields__)
    layout = _read_json(folder / "layout.json", fields)
    link_words = ["link_id", "direction", "name", "from_node_id", "to_node_id"]
    links = _read_frame(folder / "plan.csv", link_words, ["capacity", "flow", "cost"], [])
    pairs = _read_frame(folder / "pairs.csv", ["o_zone_id", "d_zone_id"], ["volume", "riders"], ["travel_time"])
    return SavedResult(folder, summary, links, pairs, Drawing(**{name: layout[name] for name in fields}))
