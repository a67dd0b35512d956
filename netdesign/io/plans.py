"""Reading a user's capacities, from a file or from Python."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from netdesign.arrays import Floats
from netdesign.errors import InputError, some_of
from netdesign.io.tables import read_table
from netdesign.model.scenario import Scenario
from netdesign.model.settings import Reading
from netdesign.model.table import Columns, Table

PLAN_COLUMNS = Columns(["link_id", "capacity"], ["direction"], {"link_id": ("id", "link")})
Capacities: TypeAlias = (
    str | os.PathLike[str] | pd.DataFrame | pd.Series | Mapping[Any, float] | Sequence[float] | Floats
)


def _as_table(scenario: Scenario, given: Capacities, encoding: str) -> Table:
    if isinstance(given, str | os.PathLike):
        return read_table(Path(given), PLAN_COLUMNS, Reading(encoding=encoding))
    if isinstance(given, pd.DataFrame):
        frame = given.reset_index() if given.index.name == "link_id" else given
        return Table.from_frame(frame, "capacities", PLAN_COLUMNS)
    ids = scenario._limits.link_ids
    if isinstance(given, Mapping | pd.Series):
        rows = list(given.items())
    elif len(given) == len(ids):
        rows = list(zip(ids, given, strict=True))
    else:
        raise InputError(f"capacities: there are {len(given):,} values for {len(ids):,} links. Give one for each.")
    frame = pd.DataFrame(rows, [f"link {link}" for link, _ in rows], ["link_id", "capacity"], dtype=object)
    return Table.from_frame(frame, "capacities", PLAN_COLUMNS)


def read_capacities(scenario: Scenario, given: Capacities, encoding: str) -> tuple[Floats, list[str]]:
    """Each link's total capacity, and warnings. A link that is not listed stays as it is."""
    table, limits = _as_table(scenario, given, encoding), scenario._limits
    ids, values = table.text("link_id", required=True), table.numbers("capacity", required=True, infinite=True)
    link = pd.Index(limits.link_ids).get_indexer(ids)
    known = link >= 0
    table.complain("link_id", ~known & (ids != ""), "{} is not a link of the scenario. Correct it.")
    rows = pd.Series(values).groupby(link)
    repeated = known & (rows.cumcount().to_numpy() >= np.where(scenario._links["directed"], 1, 2)[link])
    table.complain("link_id", repeated, "{} is repeated. Give each link one row.")
    differs = known & ~repeated & ~np.isnan(values) & (rows.transform("first").to_numpy() != values)
    table.complain("capacity", differs, "{} differs from the link's other row. An undirected link has one capacity.")
    endless = known & np.isinf(values) & np.isfinite(limits.existing[link]) & (limits.link_cost[link] > 0)
    table.complain("capacity", endless, "{} would cost without end. Write a finite number.")
    if table.faults:
        raise InputError(*table.faults)
    capacity = limits.existing.copy()
    capacity[link] = values
    unlisted = [limits.link_ids[position] for position in np.setdiff1d(np.arange(len(capacity)), link)]
    warning = f"{len(unlisted):,} links are not in the plan and get no added capacity: {some_of(unlisted)}."
    return capacity, [warning] if unlisted else []
