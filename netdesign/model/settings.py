"""The settings of scenario.toml."""

import difflib
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from netdesign.errors import InputError

FORMAT_VERSION = 1
KM_PER_UNIT = {"km": 1.0, "m": 0.001, "mile": 1.609344, "foot": 0.0003048}

Amount = Annotated[float, Field(ge=0)]
Positive = Annotated[float, Field(gt=0)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Choice(_Section):
    time_sensitivity: Positive
    fare_sensitivity: Amount = 0.0
    constant: float = 0.0


class Defaults(_Section):
    speed_kmh: Positive | None = None
    capacity_cost_per_km: Amount | None = None
    capacity_cost_per_minute: Amount | None = None
    fare_base: Amount | None = None
    fare_per_km: Amount | None = None
    fare_per_minute: Amount | None = None
    alt_time_factor: Amount | None = None
    alt_time_extra: Amount | None = None


class Objective(_Section):
    rider_value: Amount = 0.0


class LimitSettings(_Section):
    budget: Amount | None = None
    two_way: bool = False
    capacity_unit: Positive | None = None
    max_delay: Amount | None = None


class Factors(_Section):
    demand: Positive = 1.0
    fare: Amount = 1.0
    cost: Amount = 1.0


class Files(_Section):
    node: str | None = None
    link: str | None = None
    demand: str | None = None
    matrix: str | None = None
    lookup: str | None = None


class Reading(_Section):
    """What it takes to read the tables. It is checked apart, so that other faults do not hide theirs."""

    encoding: str = "utf-8"
    decimal: Literal[".", ","] | None = None
    zones: Literal["zone_id", "node_id"] | None = None
    files: Files = Files()


class Settings(Reading):
    format_version: Annotated[int, Field(ge=1)] = FORMAT_VERSION
    name: str = "scenario"
    crs: str | None = None
    currency: str | None = None
    period: str | None = None
    length_unit: Literal["km", "m", "mile", "foot"] | None = None
    speed_unit: Literal["km/h", "mph"] | None = None
    modelled_demand: bool = False
    placeholder_economics: bool = False
    assumptions: list[str] = []
    choice: Choice
    defaults: Defaults = Defaults()
    objective: Objective = Objective()
    limits: LimitSettings = LimitSettings()
    factors: Factors = Factors()


def _setting_names(section: type[BaseModel] = Settings, prefix: str = "") -> list[str]:
    names = []
    for name, field in section.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            names += _setting_names(field.annotation, f"{name}.")
        else:
            names.append(prefix + name)
    return names


def _explain(error: Mapping[str, Any]) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] == "missing":
        return f"{key} is missing. Add it, such as time_sensitivity = 0.25 under [choice]."
    if error["type"] == "extra_forbidden":
        names = _setting_names()
        close = [name for name in names if name.split(".")[-1] == key.split(".")[-1]]
        close = close or difflib.get_close_matches(key, names, 1)
        return f"unknown setting {key}. " + (f"Did you mean {close[0]}?" if close else "Remove it.")
    return f"{key} is {error['input']!r}. {error['msg']}."


def parse_settings(values: Mapping[str, Any], source: str) -> Settings:
    version = values.get("format_version", FORMAT_VERSION)
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(
            f"{source}: format_version {version} is newer than this netdesign reads ({FORMAT_VERSION}). "
            "Upgrade netdesign."
        )
    try:
        return Settings.model_validate({"choice": {}, **values})
    except ValidationError as invalid:
        raise InputError(*(f"{source}: {_explain(error)}" for error in invalid.errors())) from None


def with_changes(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`values` with `changes` applied. A key is dotted (`limits.budget`), or a section with a mapping."""
    merged = dict(values)
    for key, value in changes.items():
        section, dot, name = key.partition(".")
        change = {name: value} if dot else value
        if isinstance(change, Mapping):
            old = merged.get(section)
            merged[section] = with_changes(old if isinstance(old, Mapping) else {}, change)
        else:
            merged[section] = value.item() if isinstance(value, np.generic) else value
    return merged
