"""Demand from a long table, a square matrix or an OMX file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from netdesign.errors import InputError, some_of
from netdesign.io.tables import MAX_BYTES, TITLE_ROWS, Grid, as_table, has_columns, is_filled, read_grid, require_size
from netdesign.model.schema import DEMAND_COLUMNS
from netdesign.model.settings import Reading
from netdesign.model.table import Table, as_text, texts

_TOTALS = {"total", "totals", "sum", "grand total", "all"}


def matrix_header(grid: Grid) -> tuple[int, int] | None:
    """The row that lists a matrix's destinations, and the column that lists its origins."""
    filled = [position for position, row in enumerate(grid.rows) if is_filled(row)]
    for top in filled[: min(TITLE_ROWS, len(filled) - 1)]:
        below = [grid.rows[position] for position in filled if position > top]
        side = next(column for column, cell in enumerate(below[0]) if as_text(cell))
        across = {as_text(cell) for cell in grid.rows[top][side + 1 :]} - {""}
        down = {as_text(cell) for row in below for cell in row[side : side + 1]}
        if len(across) >= 2 and len(across & down) > max(len(across), len(down)) / 2:
            return top, side
    return None


def _from_matrix(grid: Grid, top: int, side: int, reading: Reading) -> Table:
    destinations = [as_text(cell) for cell in grid.rows[top][side + 1 :]]
    body = [(number, row[side:]) for number, row in enumerate(grid.rows, 1) if number > top + 1 and is_filled(row)]
    origins = [as_text(row[0]) if row else "" for _, row in body]
    faults = [
        f"{grid.source}: the matrix's {place} names zone {some_of(repeated)} twice. Keep one."
        for place, zones in ((f"row {top + 1}", destinations), ("first column", origins))
        if (repeated := [zone for zone, n in zip(*np.unique(zones, return_counts=True), strict=True) if zone and n > 1])
    ]
    # Only the last row and column can be margins.
    margins = {zones[-1] for zones in (origins, destinations) if zones[-1].casefold() in _TOTALS}
    entries = [
        (origin, destination, cell, f"row {number}, destination {destination}")
        for origin, (number, row) in zip(origins, body, strict=True)
        for destination, cell in zip(destinations + [""] * len(row), row[1:], strict=False)
        if as_text(cell) not in ("", "0") and not {origin, destination} & margins
    ]
    *columns, places = zip(*entries, strict=True) if entries else ((),) * 4
    cells = dict(zip(DEMAND_COLUMNS.required, map(texts, columns), strict=True))
    return Table(grid.source, cells, places, reading.decimal, grid.usual_decimal, faults)


def _choose(path: Path, group: Any, kind: str, wanted: str | None) -> Any:
    names = list(group)
    if wanted in names or (wanted is None and len(names) == 1):
        return group[wanted or names[0]]
    raise InputError(
        f"{path}: say which {kind} to read, with --{kind} or with {kind} under [files] in scenario.toml. "
        f"It has {some_of(names) or 'none'}."
    )


def _from_omx(path: Path, reading: Reading) -> Table:
    import h5py

    require_size(path)
    try:
        with h5py.File(path) as file:
            matrix = _choose(path, file["data"], "matrix", reading.files.matrix)
            if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.size * 8 > MAX_BYTES:
                raise InputError(f"{path}: its matrix is {matrix.shape}. It must be square, up to 7,900 zones.")
            volume, lookups = np.asarray(matrix, dtype=float), file.get("lookup", {})
            zones: Sequence[Any] = range(1, len(volume) + 1)
            if len(lookups) or reading.files.lookup:
                zones = _choose(path, lookups, "lookup", reading.files.lookup)[: len(volume) + 1].tolist()
    except (OSError, KeyError):
        raise InputError(f"{path}: it is not an OMX file, or is damaged. Export it again.") from None
    ids = texts(as_text(zone.decode(reading.encoding) if isinstance(zone, bytes) else zone) for zone in zones)
    if len(set(ids)) != len(volume) or len(ids) != len(volume):
        raise InputError(f"{path}: its lookup does not name each of the {len(volume)} zones once.")
    origin, destination = np.nonzero(volume)
    cells = {
        "o_zone_id": ids[origin],
        "d_zone_id": ids[destination],
        "volume": volume[origin, destination].astype(object),
    }
    places = [f"zone {a} to zone {b}" for a, b in zip(ids[origin], ids[destination], strict=True)]
    table = Table(str(path), cells, places)
    if isinstance(zones, range):
        table.notes.append(f"{path.name} has no zone lookup, so its rows are taken as zones 1 to {len(ids)}.")
    return table


def read_demand(path: Path, reading: Reading) -> Table:
    if path.suffix.lower() == ".omx":
        return _from_omx(path, reading)
    grid = read_grid(path, DEMAND_COLUMNS, reading)
    corner = None if has_columns(grid, DEMAND_COLUMNS, missing=1) else matrix_header(grid)
    if corner:
        return _from_matrix(grid, *corner, reading)
    table = as_table(grid, DEMAND_COLUMNS, reading)
    if not has_columns(grid, DEMAND_COLUMNS, missing=1):
        table.faults.append(
            f"{grid.source}: if this is a matrix, give it the same zone ids down its first column and along its top."
        )
    return table
