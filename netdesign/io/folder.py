"""Scenario folders, which may be GMNS folders."""

import tomllib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import tomli_w

from netdesign.errors import InputError
from netdesign.io.demand import read_demand
from netdesign.io.tables import read_table, read_text
from netdesign.model.schema import Schema, Tables, parse_tables
from netdesign.model.settings import Reading, Settings
from netdesign.model.table import Columns, Table, as_text, texts

SETTINGS_FILE = "scenario.toml"
SCENARIO_FILES = (
    SETTINGS_FILE,
    "node.csv",
    "link.csv",
    "demand.csv",
    "project.csv",
    "line.csv",
    "pattern.csv",
    "walk.csv",
)
TABLE_SUFFIXES = (".csv", ".xlsx", ".tsv", ".txt", ".omx")
CONFIG_COLUMNS = Columns([], ["dataset_name", "long_length", "speed", "crs", "currency"])
GMNS_LENGTHS = {"km": "km", "kilomet": "km", "mi": "mile", "m": "m", "met": "m", "f": "foot"}  # by how they start
LIMIT_HINTS = {
    "budget": "300  # on the cost of added capacity",
    "two_way": "true  # opposite links get the same capacity",
    "capacity_unit": "80  # capacity is added in whole vehicles of this size",
    "max_delay": "5  # minutes, on any open link",
}

Read = TypeVar("Read")


def find_table(folder: Path, kind: str) -> list[Path]:
    """The files that are named like a table of this kind, the one to read first."""
    present = {path.name.casefold(): path for path in sorted(folder.iterdir())}
    names = [stem + suffix for suffix in TABLE_SUFFIXES for stem in (kind, kind + "s")]
    return [present[name] for name in names if name in present]


def gmns_settings(folder: Path, reading: Reading) -> dict[str, Any]:
    if not (folder / "config.csv").is_file():
        return {}
    table = read_table(folder / "config.csv", CONFIG_COLUMNS, reading)
    given = {name: table.text(name)[0] if len(table) else "" for name in CONFIG_COLUMNS.optional}
    starts = [start for start in GMNS_LENGTHS if given["long_length"].casefold().startswith(start)]
    settings = {
        "name": given["dataset_name"],
        "currency": given["currency"],
        "crs": f"EPSG:{given['crs']}" if given["crs"].isdigit() else given["crs"],
        "length_unit": GMNS_LENGTHS[max(starts, key=len)] if starts else given["long_length"],
        "speed_unit": {"kph": "km/h", "kmh": "km/h", "kmph": "km/h"}.get(speed := given["speed"].casefold(), speed),
    }
    return {name: value for name, value in settings.items() if value}


def _read(path: Path, schema: Schema, reading: Reading) -> Table:
    columns = schema.columns(reading.format_version)
    if schema.name == "demand":
        return read_demand(path, reading, columns)
    links, shapes_path = read_table(path, columns, reading), path.with_name("geometry.csv")
    if "geometry_id" in links.cells and shapes_path.is_file():
        shapes = read_table(shapes_path, Columns(["geometry_id", "geometry"]), reading)
        by_id = dict(zip(shapes.text("geometry_id"), shapes.text("geometry"), strict=True))
        own_and_id = zip(links.text("geometry"), links.text("geometry_id"), strict=True)
        links.cells["geometry"] = texts(own or by_id.get(shape_id, "") for own, shape_id in own_and_id)
        links.faults += shapes.faults
    return links


def read_tables(folder: Path, reading: Reading, schemas: Mapping[str, Schema]) -> Tables:
    faults: list[str] = []
    given = {}
    for name, schema in schemas.items():
        named = getattr(reading.files, name)
        paths = [folder / named] if named else find_table(folder, name)
        if not paths and schema.required:
            faults.append(f"{folder / name}.csv: there is no such file. Add it, or name another under [files].")
        if not paths or schema.since > reading.format_version:
            continue
        if (table := attempt(faults, partial(_read, paths[0], schema, reading))) is not None:
            given[name] = table
            if len(paths) > 1:
                table.notes.append(f"{paths[0].name} is read, and {paths[1].name} is not. [files] can say otherwise.")
    tables, cell_faults = parse_tables(given, schemas, reading, whole=not faults)
    if faults or cell_faults:
        raise InputError(*faults, *cell_faults)
    return tables


def attempt(faults: list[str], action: Callable[[], Read]) -> Read | None:
    try:
        return action()
    except InputError as error:
        faults += error.faults
        return None


def read_settings_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. `netdesign init {path.parent}` writes one to start from.")
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}. Write each setting as name = value, with text in quotes.") from None


def settings_text(settings: Settings) -> str:
    values: dict[str, Any] = {"format_version": settings.format_version} | settings.model_dump(exclude_defaults=True)
    limits = values.pop("limits", {})
    hints = "".join(
        f"# {name} = {hint}\n"
        for name, hint in LIMIT_HINTS.items()
        if name not in limits and name in type(settings.limits).model_fields
    )
    text = tomli_w.dumps(values | {"limits": limits}) + hints
    if settings.length_unit is None:
        text = text.replace("\n", '\n# length_unit = "km"  # or m, mile or foot\n', 1)
    if settings.placeholder_economics:
        warning = "# PLACEHOLDERS: put in your own values, then remove placeholder_economics above.\n"
        text = text.replace("\n[choice]\n", f"\n{warning}[choice]\n").replace(
            "\n[defaults]\n", f"\n{warning}[defaults]\n"
        )
    return text


def without_empty_columns(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[[name for name, column in frame.items() if any(map(as_text, column))]]


def require_no_scenario(folder: Path, overwrite: bool) -> None:
    if not overwrite and (present := [name for name in SCENARIO_FILES if (folder / name).exists()]):
        raise InputError(f"{folder}: it already has {', '.join(present)}. Name another folder, or use --overwrite.")
