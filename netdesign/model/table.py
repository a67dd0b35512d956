"""A table of users' cells that knows where each came from, and collects what is wrong with them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from netdesign.arrays import Flags, Floats, Texts
from netdesign.errors import some_of

ROWS_SHOWN = 20
_TRUTH = {"true": True, "1": True, "1.0": True, "yes": True, "y": True, "t": True}
_TRUTH |= {"false": False, "0": False, "0.0": False, "no": False, "n": False, "f": False}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_SPACES = " \u00a0\u202f'’"


def _number_pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{thousands}{_SPACES}]\d{{3}})+)"
    return re.compile(rf"[+-]?{whole}(?:[{decimal}]\d*)?(?:[eE][+-]?\d+)?")


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def as_text(cell: Any) -> str:
    """An id or a name. Whole numbers lose the `.0` that a spreadsheet or pandas gave them."""
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or cell is pd.NA or cell != cell:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def texts(cells: Any) -> Texts:
    return np.fromiter(cells, dtype=object)


@dataclass(frozen=True)
class Columns:
    """The columns that a kind of table has, with the other names that people give them."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    aliases: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def match(self, header: Sequence[Any]) -> list[str]:
        """Each heading under our name for it, or as it is. Our own name wins over an alias."""
        names = [as_text(cell) for cell in header]
        plain = [re.sub(r"[\s_-]+", "", name.casefold()) for name in names]
        for column in [*self.required, *self.optional]:
            spellings = [name.replace("_", "") for name in (column, *self.aliases.get(column, ()))]
            found = next((spelling for spelling in spellings if spelling in plain), None)
            names = [column if key == found else name for key, name in zip(plain, names, strict=True)]
        return names


@dataclass
class Table:
    source: str
    cells: dict[str, Texts]
    rows: Sequence[Any]  # the row number that a spreadsheet shows, or a description
    decimal: str | None = "."  # None: the table's own numbers must settle it
    usual_decimal: str | None = None  # what its separator suggests
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, source: str, columns: Columns) -> "Table":
        names = columns.match(list(frame.columns))
        cells = {name: frame.iloc[:, i].to_numpy(object) for i, name in enumerate(names)}
        table = cls(source, cells, list(frame.index))
        table.check_header(names, columns)
        return table

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, kept: Flags) -> "Table":
        rows = [row for row, keep in zip(self.rows, kept, strict=True) if keep]
        return replace(self, cells={name: cells[kept] for name, cells in self.cells.items()}, rows=rows)

    def check_header(self, names: Sequence[str], columns: Columns) -> None:
        for name in [*columns.required, *columns.optional]:
            if names.count(name) > 1:
                self.faults.append(f"{self.source}: column {name} appears twice. Keep one.")
            elif name in columns.required and name not in names:
                self.faults.append(
                    f"{self.source}: column {name} is missing. Add it; the columns are {some_of(list(names))}."
                )

    def complain(self, column: str, where: Flags, problem: str) -> None:
        """Record a fault for the marked rows. `{}` in `problem` stands for the cell."""
        marked = np.flatnonzero(where)
        for position in marked[:ROWS_SHOWN]:
            row, cell = self.rows[position], as_text(self.cells[column][position]) if column in self.cells else ""
            place = row if isinstance(row, str) else f"row {row}"
            self.faults.append(f"{self.source}, {place}, column {column}: {problem.replace('{}', repr(cell[:60]))}")
        if len(marked) > ROWS_SHOWN:
            self.faults.append(f"{self.source}, column {column}: likewise in {len(marked) - ROWS_SHOWN:,} more rows.")

    def text(self, column: str, required: bool = False) -> Texts:
        if column not in self.cells:
            return np.full(len(self), "", dtype=object)
        values = texts(map(as_text, self.cells[column]))
        if required:
            self.complain(column, values == "", "the cell is empty. Fill it in.")
        return values

    def ids(self, column: str) -> Texts:
        values = self.text(column, required=True)
        repeated = pd.Index(values).duplicated() & (values != "")
        self.complain(column, repeated, "{} is repeated. Give each row an id of its own.")
        return values

    def flags(self, column: str, blank: bool) -> Flags:
        values = [{**_TRUTH, "": blank}.get(cell.casefold()) for cell in self.text(column)]
        self.complain(column, np.array([value is None for value in values]), "{} is neither true nor false.")
        return np.array([bool(value) for value in values], dtype=bool)

    def numbers(self, column: str, required: bool = False, signed: bool = False, infinite: bool = False) -> Floats:
        """The column's numbers, NaN where a cell is empty or at fault."""
        if column not in self.cells:
            return np.full(len(self), np.nan)
        cells = self.cells[column]
        values, unsure = self._parse(cells)
        unread = np.flatnonzero(np.isnan(values))
        blank = np.zeros(len(self), dtype=bool)
        blank[unread] = [as_text(cell) == "" for cell in cells[unread]]
        self.complain(
            column,
            unsure,
            "{} may be a decimal or thousands. Write it without a thousands separator, or state the decimal "
            'mark with the `decimal` setting ("." or ",").',
        )
        self.complain(column, np.isnan(values) & ~blank & ~unsure, "{} is not a number. Write a plain number.")
        if required:
            self.complain(column, blank, "the cell is empty. Write a number, 0 if there is none.")
        if not signed:
            self.complain(column, values < 0, "{} is negative. Write 0 or more.")
        if not infinite:
            self.complain(column, np.isinf(values), "{} is not finite. Write a finite number.")
        return values

    def _parse(self, cells: Texts) -> tuple[Floats, Flags]:
        if self.decimal == "." or (self.usual_decimal == "." and self._decimal_in_use != ","):
            try:
                return cells.astype(np.float64), np.zeros(len(cells), dtype=bool)
            except (TypeError, ValueError):
                pass  # some cell is empty or oddly spelled: look at each
        values, unsure = np.full(len(cells), np.nan), np.zeros(len(cells), dtype=bool)
        for position, cell in enumerate(cells):
            if isinstance(cell, int | float | np.number) and not isinstance(cell, bool):
                values[position] = cell
            elif text := as_text(cell).replace("−", "-"):
                mark = self._decimal_mark(text)
                unsure[position] = mark is None
                values[position] = np.nan if mark is None else _to_number(text, mark)
        return values, unsure

    def _decimal_mark(self, text: str) -> str | None:
        if self.decimal:
            return self.decimal
        if not _EITHER_WAY.fullmatch(text):
            return "." if _NUMBER["."].fullmatch(text) else ","
        return self._decimal_in_use or (self.usual_decimal if text[-4] == self.usual_decimal else None)

    @cached_property
    def _decimal_in_use(self) -> str | None:
        """The decimal mark that the table's unambiguous numbers agree on."""
        marks: set[str] = set()
        for name, cells in self.cells.items():
            if name.endswith(("id", "name", "geometry")):
                continue
            for cell in set(cells[:5000]):
                if isinstance(cell, str) and not _EITHER_WAY.fullmatch(cell := cell.strip()):
                    fits = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
                    marks.update(fits if len(fits) == 1 else ())
        return marks.pop() if len(marks) == 1 else None


def _to_number(text: str, decimal: str) -> float:
    if _NUMBER[decimal].fullmatch(text):
        text = re.sub(f"[{',' if decimal == '.' else '.'}{_SPACES}]", "", text).replace(",", ".")
    elif text.casefold().lstrip("+-") not in ("inf", "infinity"):
        return np.nan
    try:
        return float(text)
    except ValueError:
        return np.nan
