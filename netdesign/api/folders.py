"""A scenario from its folder, and back."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from netdesign.api.kinds import kind_of, parse_settings
from netdesign.api.scenario import Scenario, scenario_from, study_of
from netdesign.errors import InputError
from netdesign.io.atomic import replacing
from netdesign.io.folder import (
    SCENARIO_FILES,
    SETTINGS_FILE,
    attempt,
    gmns_settings,
    read_settings_file,
    read_tables,
    require_no_scenario,
    settings_text,
    without_empty_columns,
)
from netdesign.io.tables import write_csv
from netdesign.model.settings import Reading, with_changes


def read_scenario(
    folder: Path, values: Mapping[str, Any] | None = None, changes: Mapping[str, Any] | None = None
) -> Scenario:
    """The scenario in a folder, under its own settings or `values`. All faults are raised together."""
    faults: list[str] = []
    source = folder / SETTINGS_FILE
    values = attempt(faults, lambda: read_settings_file(source)) if values is None else values
    values = values if values is None else with_changes(values, changes or {})
    try:
        reading = Reading.model_validate({k: v for k, v in (values or {}).items() if k in Reading.model_fields})
    except ValidationError:
        reading = Reading()  # parse_settings names the fault
    settings, schemas = None, kind_of(values or {}, str(source)).tables
    if values is not None:
        inherited = {"name": folder.resolve().name} | (attempt(faults, lambda: gmns_settings(folder, reading)) or {})
        settings = attempt(faults, lambda: parse_settings({**inherited, **values}, str(source)))
    tables = attempt(faults, lambda: read_tables(folder, reading, schemas))
    if faults or tables is None or settings is None:
        raise InputError(*faults)
    return scenario_from(tables, settings)


def save(scenario: Scenario, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
    """Write a scenario as a folder that `load` reads. Files already there are kept unless `overwrite`."""
    folder, study = Path(folder), study_of(scenario)
    require_no_scenario(folder, overwrite)
    plain: dict[str, Any] = {"encoding": "utf-8", "decimal": None, "files": Reading().files, "columns": {}}
    settings, frames = study.settings.model_copy(update=plain), dict(study.tables.frames)
    if settings.modelled_demand:
        frames["demand"] = frames["demand"].assign(demand_source="modelled")
    with replacing(folder, SCENARIO_FILES) as stage:
        (stage / SETTINGS_FILE).write_text(settings_text(settings), encoding="utf-8")
        for name, frame in frames.items():
            if len(frame):
                write_csv(without_empty_columns(frame), stage / f"{name}.csv")
