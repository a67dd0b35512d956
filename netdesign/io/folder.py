"""Scenario folders, which may be GMNS folders."""

import os
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import tomli_w
from pydantic import ValidationError

from netdesign.errors import InputError
from netdesign.io.atomic import replacing
from netdesign.io.demand import read_demand
from netdesign.io.tables import read_table, read_text, write_csv
from netdesign.model.scenario import Scenario
from netdesign.model.schema import LINK_COLUMNS, NODE_COLUMNS, Tables, parse_tables
from netdesign.model.settings import Reading, Settings, parse_settings
from netdesign.model.table import Columns, Table, as_text, texts

SETTINGS_FILE = "scenario.toml"
SCENARIO_FILES = (SETTINGS_FILE, "node.csv", "link.csv", "demand.csv")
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


def _read_links(path: Path, reading: Reading) -> Table:
    links, shapes_path = read_table(path, LINK_COLUMNS, reading), path.with_name("geometry.csv")
    if "geometry_id" in links.cells and shapes_path.is_file():
        shapes = read_table(shapes_path, Columns(["geometry_id", "geometry"]), reading)
        by_id = dict(zip(shapes.text("geometry_id"), shapes.text("geometry"), strict=True))
        own_and_id = zip(links.text("geometry"), links.text("geometry_id"), strict=True)
        links.cells["geometry"] = texts(own or by_id.get(shape_id, "") for own, shape_id in own_and_id)
        links.faults += shapes.faults
    return links


def read_tables(folder: Path, reading: Reading) -> Tables:
    faults: list[str] = []

    def read(kind: str, reader: Callable[[Path], Table], required: bool = True) -> Table | None:
        named = getattr(reading.files, kind)
        paths = [folder / named] if named else find_table(folder, kind)
        if not paths and required:
            faults.append(f"{folder / kind}.csv: there is no such file. Add it, or name another under [files].")
        table = _attempt(faults, lambda: reader(paths[0])) if paths else None
        if table is not None and len(paths) > 1:
            table.notes.append(f"{paths[0].name} is read, and {paths[1].name} is not. [files] can say otherwise.")
        return table

    nodes = read("node", lambda path: read_table(path, NODE_COLUMNS, reading), required=False)
    links = read("link", lambda path: _read_links(path, reading))
    demand = read("demand", lambda path: read_demand(path, reading))
    tables, cell_faults = parse_tables(nodes, links, demand, reading.zones, whole=not faults)
    if faults or cell_faults:
        raise InputError(*faults, *cell_faults)
    return tables


def _attempt(faults: list[str], action: Callable[[], Read]) -> Read | None:
    try:
        return action()
    except InputError as error:
        faults += error.faults
        return None


def _read_settings_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file. `netdesign init {path.parent}` writes one to start from.")
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}. Write each setting as name = value, with text in quotes.") from None


def read_scenario(folder: Path, values: Mapping[str, Any] | None = None) -> Scenario:
    """The scenario in a folder, under its own settings or `values`. All faults are raised together."""
    faults: list[str] = []
    source = folder / SETTINGS_FILE
    values = _attempt(faults, lambda: _read_settings_file(source)) if values is None else values
    try:
        reading = Reading.model_validate({k: v for k, v in (values or {}).items() if k in Reading.model_fields})
    except ValidationError:
        reading = Reading()  # parse_settings names the fault
    settings = None
    if values is not None:
        inherited = {"name": folder.resolve().name} | (_attempt(faults, lambda: gmns_settings(folder, reading)) or {})
        settings = _attempt(faults, lambda: parse_settings({**inherited, **values}, str(source)))
    tables = _attempt(faults, lambda: read_tables(folder, reading))
    if faults or tables is None or settings is None:
        raise InputError(*faults)
    return Scenario._from_tables(tables, settings)


def settings_text(settings: Settings) -> str:
    values: dict[str, Any] = {"format_version": settings.format_version} | settings.model_dump(exclude_defaults=True)
    limits = values.pop("limits", {})
    hints = "".join(f"# {name} = {hint}\n" for name, hint in LIMIT_HINTS.items() if name not in limits)
    text = tomli_w.dumps(values | {"limits": limits}) + hints
    if settings.length_unit is None:
        text = text.replace("\n", '\n# length_unit = "km"  # or m, mile or foot\n', 1)
    if settings.placeholder_economics:
        warning = "# PLACEHOLDERS: put in your own values, then remove placeholder_economics above.\n"
        text = text.replace("\n[choice]\n", f"\n{warning}[choice]\n").replace(
            "\n[defaults]\n", f"\n{warning}[defaults]\n"
        )
    return text


def _without_empty_columns(frame: pd.DataFrame) -> pd.DataFrame:
    return frame[[name for name, column in frame.items() if any(map(as_text, column))]]


def save(scenario: Scenario, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a scenario as a folder that `load` reads. Files already there are kept unless `overwrite`."""
    folder, tables = Path(folder), scenario._tables
    require_no_scenario(folder, overwrite)
    plain = {"encoding": "utf-8", "decimal": None, "files": Reading().files}
    settings, demand = scenario._settings.model_copy(update=plain), tables.demand
    if settings.modelled_demand:
        demand = demand.assign(demand_source=np.full(len(demand), "modelled"))
    with replacing(folder, SCENARIO_FILES) as stage:
        (stage / SETTINGS_FILE).write_text(settings_text(settings), encoding="utf-8")
        for name, frame in zip(SCENARIO_FILES[1:], (tables.nodes, tables.links, demand), strict=True):
            write_csv(_without_empty_columns(frame), stage / name)


def require_no_scenario(folder: Path, overwrite: bool) -> None:
    if not overwrite and (present := [name for name in SCENARIO_FILES if (folder / name).exists()]):
        raise InputError(f"{folder}: it already has {', '.join(present)}. Name another folder, or use --overwrite.")
