"""A scored plan under the user's own ids, in a form that files, pages and the terminal use for every kind."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from netdesign.model.accounts import Accounts
from netdesign.model.drawing import Drawing
from netdesign.model.settings import Settings

Line = list[list[float]]


@dataclass(frozen=True)
class Findings:
    """What `check` says of a scenario."""

    sizes: Mapping[str, int]  # by a plural noun, such as "lines"
    warnings: Sequence[str]
    notes: Sequence[str]


@dataclass(frozen=True)
class Figure:
    """One number of a result. `unit` may hold {money} and {period}; "%" marks a share from 0 to 1."""

    key: str  # as in summary.json, and in each case's entry there
    label: str
    unit: str
    value: float | None
    today: float | None = None  # without the plan, where that can be compared


@dataclass(frozen=True)
class Heading:
    """A column's plain name and unit, as for a `Figure`."""

    label: str
    unit: str = ""


@dataclass(frozen=True)
class View:
    """One way of drawing the rows of the plan. `width` and `colour` are columns of it, or of its details."""

    key: str  # "change", "today" and "plan" come first, in that order
    label: str
    width: str
    colour: str


@dataclass(frozen=True)
class Outcome:
    settings: Settings
    drawing: Drawing
    accounts: Accounts
    today: Accounts
    headline: Sequence[str]  # sentences: what changes from today, what it costs, and what it gains
    held_back_by: Sequence[str]  # sentences: the limits that bind, the tightest first
    proof: Sequence[str]  # sentences: what is proved about the plan, and what is not
    figures: Sequence[Figure]
    summary: dict[str, Any]  # summary.json: a kind gives its own keys, and the run adds those of every kind
    tables: Mapping[str, pd.DataFrame]  # by the CSV file's stem; "plan" and "pairs" are always there
    shapes: Sequence[Line | None]  # of each row of "plan", in its direction of travel
    zones: pd.DataFrame  # see `zones.zone_table`
    views: Sequence[View]
    headings: Mapping[str, Heading]  # of the columns worth showing, in any table or its details, in order
    details: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # more columns for a table's rows, not in its CSV
    own_columns: pd.DataFrame | None = None  # the user's, and `length`, for each row of "plan"
    routes: Callable[[], pd.DataFrame] | None = None  # made on request: it may be large
    broken_limits: Sequence[str] = ()
    warnings: Sequence[str] = ()
    model: Sequence[str] = ()  # sentences: what the kind assumes of travellers and costs

    def detailed(self, name: str) -> pd.DataFrame:
        """A table with its details."""
        table = self.tables[name]
        return table.join(self.details[name]) if name in self.details else table
