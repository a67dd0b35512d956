"""The one reader of tables, as text or as a workbook, and the writer whose files it reads back."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netdesign.errors import InputError
from netdesign.model.settings import Reading
from netdesign.model.table import Columns, Table, as_text, texts

MAX_BYTES = 500_000_000  # of one input file, unpacked
TITLE_ROWS = 30  # a header is looked for in this many rows
SEPARATORS = {",": ".", ";": ",", "\t": None, "|": None}  # and the decimal mark that each suggests
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]\d+(\.\d+)?([eE][+-]?\d+)?")

csv.field_size_limit(2**31 - 1)  # a link's geometry can pass the default


@dataclass(frozen=True)
class Grid:
    """Cells before anything is known of their meaning."""

    source: str
    rows: Sequence[Sequence[Any]]
    usual_decimal: str | None = None


def guarded(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return "'" + text if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def require_size(path: Path, unpacked: int | None = None) -> None:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    if (unpacked or path.stat().st_size) > MAX_BYTES:
        raise InputError(f"{path}: it holds more than the limit of {MAX_BYTES // 10**6} MB. Use a smaller extract.")


def read_text(path: Path, encoding: str = "utf-8", advice: str = "Save it as UTF-8.") -> str:
    require_size(path)
    try:
        text = path.read_text(encoding=encoding)
    except UnicodeError:
        text = "\0"
    except LookupError:
        raise InputError(f"{path}: the encoding {encoding!r} is unknown. Try cp1252 or utf-16.") from None
    if "\0" in text:
        raise InputError(f"{path}: it is not {encoding} text. {advice}")
    return text.removeprefix("\ufeff")


def _header(rows: Sequence[Sequence[Any]], columns: Columns) -> tuple[tuple[int, int], int]:
    """How many required and known columns the likeliest header has, and its position."""

    def fit(row: Sequence[Any]) -> tuple[int, int]:
        names = set(columns.match(row))
        return len(names & set(columns.required)), len(names & {*columns.required, *columns.optional})

    fits = [fit(row) for row in rows[:TITLE_ROWS]] or [(0, 0)]
    return max(fits), fits.index(max(fits))


def has_columns(grid: Grid, columns: Columns, missing: int = 0) -> bool:
    return _header(grid.rows, columns)[0][0] >= len(columns.required) - missing


def _text_grid(path: Path, columns: Columns, encoding: str) -> Grid:
    advice = 'Save it as UTF-8, or name its encoding: encoding = "cp1252" in scenario.toml, or --encoding.'
    text = read_text(path, encoding, advice)
    top = [line.rstrip("\n") for line in islice(io.StringIO(text[:1_000_000]), TITLE_ROWS)]

    def fit(separator: str) -> tuple[tuple[int, int], int]:
        rows = [next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in top]
        return _header(rows, columns)[0], sum(len(row) > 1 for row in rows)

    separator = max(SEPARATORS, key=fit)
    # Strict reading finds a quote that is never closed, but would refuse padding after one.
    padded = re.search(rf'" +[{separator}\n]', text) is not None
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=not padded)
    rows: list[Sequence[str]] = []
    try:
        rows.extend(map(tuple, reader))  # the garbage collector soon stops looking at tuples of text
    except csv.Error:
        raise InputError(
            f'{path}, row {len(rows) + 1}: a quotation mark is not closed. Write "" for one in text.'
        ) from None
    if "'" in text:
        rows = [[_unguarded(cell) for cell in row] for row in rows]
    return Grid(str(path), rows, SEPARATORS[separator])


def read_sheets(path: Path) -> dict[str, list[tuple[Any, ...]]]:
    import openpyxl

    require_size(path)
    try:
        with zipfile.ZipFile(path) as archive:
            require_size(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            for sheet in sheets:
                sheet.reset_dimensions()  # some programs state them wrongly
            return {sheet.title: list(sheet.values) for sheet in sheets if sheet.sheet_state == "visible"}
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError):
        raise InputError(f"{path}: it is not an xlsx workbook, or is damaged. Save it again as xlsx or CSV.") from None


def _workbook_grid(path: Path, columns: Columns) -> Grid:
    sheets = read_sheets(path)
    fits = {name: (_header(rows, columns)[0][0], len(rows) > 1) for name, rows in sheets.items()}
    best = [name for name in sheets if fits[name] == max(fits.values())]
    best = [name for name in best if name.casefold() == path.stem.casefold()] or best
    if len(best) != 1:
        raise InputError(
            f"{path}: any of the sheets {', '.join(best)} could be meant. Name the right one {path.stem!r}."
        )
    return Grid(str(path) if len(sheets) == 1 else f"{path}, sheet {best[0]}", sheets[best[0]])


def read_grid(path: Path, columns: Columns, reading: Reading) -> Grid:
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {path.suffix} files are not read. Save it as xlsx or CSV.")
    is_workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    return _workbook_grid(path, columns) if is_workbook else _text_grid(path, columns, reading.encoding)


def is_filled(row: Sequence[Any]) -> bool:
    return bool(row and as_text(row[0])) or any(map(as_text, row))


def as_table(grid: Grid, columns: Columns, reading: Reading) -> Table:
    filled = [position for position, row in enumerate(grid.rows) if is_filled(row)]
    if not filled:
        raise InputError(f"{grid.source}: it is empty. It needs the columns {', '.join(columns.required)}.")
    top = max(_header(grid.rows, columns)[1], filled[0])
    names, body = columns.match(grid.rows[top]), [position for position in filled if position > top]
    rows = [grid.rows[position] for position in body]
    cells = {name: texts([row[i] if i < len(row) else "" for row in rows]) for i, name in enumerate(names)}
    table = Table(grid.source, cells, [position + 1 for position in body], reading.decimal, grid.usual_decimal)
    table.check_header([name for name in names if name], columns)
    if max(map(len, rows), default=0) > len(names):
        spilled = np.array([is_filled(row[len(names) :]) for row in rows])
        problem = "the row has more cells than the header. Put quotes around any cell that holds the separator."
        table.complain(names[-1], spilled, problem)
    return table


def read_table(path: Path, columns: Columns, reading: Reading) -> Table:
    return as_table(read_grid(path, columns, reading), columns, reading)


def _written(column: pd.Series) -> list[Any]:
    cells = column.tolist()
    if column.dtype.kind == "b":
        return ["true" if cell else "false" for cell in cells]
    if column.dtype.kind in "fiu":
        return [cell if cell == cell else "" for cell in cells]
    written = {cell: guarded(cell) for cell in {cell for cell in cells if isinstance(cell, str)}}
    return [written[cell] if isinstance(cell, str) else guarded(as_text(cell)) for cell in cells]


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Numbers round-trip, and text stays text in a spreadsheet."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(guarded(str(name)) for name in frame.columns)
        writer.writerows(zip(*(_written(column) for _, column in frame.items()), strict=True))
