"""Importing the TNTP files of Transportation Networks for Research."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from netdesign.api.kinds import kind_named
from netdesign.api.scenario import Scenario
from netdesign.errors import InputError, some_of
from netdesign.importers.economics import with_placeholders
from netdesign.io.demand import read_demand
from netdesign.io.tables import read_text
from netdesign.model.schema import parse_tables
from netdesign.model.settings import Reading
from netdesign.model.table import Table, texts

MINUTES_PER_UNIT = {"second": 1 / 60, "minute": 1.0, "hour": 60.0}
LINK_FIELDS = ("from_node_id", "to_node_id", "road_capacity", "length", "free_flow_time")
_ORIGIN = re.compile(r"origin\s*([^\s;]*)", re.IGNORECASE)
_ENTRY = re.compile(r"([^\s:;]+)\s*:\s*([^\s:;]*)")


@dataclass(frozen=True)
class _File:
    source: str
    metadata: dict[str, str]
    lines: list[tuple[int, str]]  # numbered, without comments

    @property
    def holds_trips(self) -> bool:
        return any(_ORIGIN.match(line.strip()) for _, line in self.lines[:20])

    def declared(self, name: str) -> float | None:
        found = re.match(r"\d+\.?\d*(?:[eE][+-]?\d+)?", self.metadata.get(name, ""))
        return float(found[0]) if found else None

    def table(self, names: Sequence[str], rows: Sequence[Sequence[str]], numbers: Sequence[int]) -> Table:
        cells = {name: texts(row[i] if i < len(row) else "" for row in rows) for i, name in enumerate(names)}
        return Table(self.source, cells, [f"line {number}" for number in numbers], None, ".")


def _read(path: Path, encoding: str) -> _File:
    metadata, lines = {}, []
    text = read_text(path, encoding, "Save it as UTF-8, or name its encoding with --encoding.")
    for number, line in enumerate(text.split("\n"), 1):
        if tag := re.match(r"\s*<([^>]*)>(.*)", line):
            metadata[tag[1].strip().upper()] = tag[2].strip()
        elif (content := line.partition("~")[0]).strip(" \t;"):
            lines.append((number, content))
    return _File(str(path), metadata, lines)


def _fields(line: str, usual_count: int) -> list[str]:
    """Runs of white space separate fields, unless that leaves too few: then two tabs enclose an empty one."""
    fields = line.replace(";", " ").split()
    by_tab = [field.strip() for field in line.strip(" \t;").split("\t")]
    return by_tab if len(fields) < usual_count and "" in by_tab else fields


def _records(file: _File, names: Sequence[str]) -> Table:
    lines = (
        file.lines[1:] if file.lines and not re.search(r"\d", file.lines[0][1].split()[0]) else file.lines
    )  # a header
    usual = int(np.median([len(line.replace(";", " ").split()) for _, line in lines] or [0]))
    return file.table(names, [_fields(line, usual) for _, line in lines], [number for number, _ in lines])


def _links(file: _File, time_unit: str) -> tuple[Table, list[str]]:
    if file.holds_trips:
        raise InputError(f"{file.source}: this is a trips file, not a network. The order is NET TRIPS [NODES].")
    table, notes = _records(file, LINK_FIELDS), []
    blank = table.text("free_flow_time") == ""
    if blank.all():
        raise InputError(f"{file.source}: this is not a TNTP network. The order is NET TRIPS [NODES].")
    time = table.numbers("free_flow_time", infinite=True) * MINUTES_PER_UNIT[time_unit]
    if (declared := file.declared("NUMBER OF LINKS")) not in (None, len(table)):
        notes.append(f"The network file declares {declared:,.0f} links and holds {len(table):,}.")
    if blank.any():
        notes.append(
            f"Dropped {blank.sum():,} links with no free_flow_time: {some_of(list(np.array(table.rows)[blank]))}."
        )
    if np.isinf(time).any():
        notes.append(f"Dropped {np.isinf(time).sum():,} impassable links, whose time is inf.")
    kept = ~blank & ~np.isinf(time)
    table.cells |= {"link_id": (np.arange(len(table)) + 1).astype(object), "travel_time": time.astype(object)}
    notes.append(f"Kept {kept.sum():,} links, with free_flow_time read in {time_unit}s as their travel time.")
    notes.append("Road capacities, tolls and congestion are not used: every link starts with no passenger capacity.")
    del table.cells["free_flow_time"], table.cells["road_capacity"]
    return table, notes


def _trips(file: _File) -> Table:
    if not file.holds_trips:
        raise InputError(
            f"{file.source}: this is not a trips file: it has no Origin line. The order is NET TRIPS [NODES]."
        )
    numbers: list[int] = []
    origin, rows, faults = "", [], []
    for number, line in file.lines:
        if start := _ORIGIN.match(line := line.strip()):
            origin, line = start[1], line[start.end() :]
        entries = _ENTRY.findall(line)
        if rest := _ENTRY.sub("", line).strip(" \t;"):
            faults.append(f"{file.source}, line {number}: {rest[:40]!r} is not of the form destination : trips;")
        rows += [(origin, *entry) for entry in entries if not re.fullmatch(r"0+\.?0*", entry[1])]
        numbers += [number] * (len(rows) - len(numbers))
    table = file.table(("o_zone_id", "d_zone_id", "volume"), rows, numbers)
    table.faults += faults[:20]
    return table


def _nodes(links: Table, coordinates: _File | None, first_through: float | None) -> Table:
    ids = sorted({*links.text("from_node_id"), *links.text("to_node_id")} - {""}, key=lambda node: (len(node), node))
    table = Table(links.source, {"node_id": texts(ids)}, [f"node {node}" for node in ids])
    if coordinates:
        table = _records(coordinates, ("node_id", "x_coord", "y_coord"))
        placed = set(table.text("node_id"))
        unplaced = [node for node in ids if node not in placed]
        for name, cells in table.cells.items():
            table.cells[name] = texts([*cells, *(unplaced if name == "node_id" else [""] * len(unplaced))])
        table.rows = [*table.rows, *(f"node {node}" for node in unplaced)]
        table.notes += [f"{len(unplaced):,} nodes have no coordinates: {some_of(unplaced)}."] * bool(unplaced)
    is_centroid = pd.to_numeric(table.text("node_id"), errors="coerce") < (first_through or 0)
    table.cells["node_type"] = np.where(is_centroid, "centroid", "").astype(object)
    if first_through is None:
        table.notes.append("The network file has no FIRST THRU NODE, so routes may pass through every node.")
    elif is_centroid.any():
        table.notes.append(f"{is_centroid.sum():,} nodes are centroids, which no route passes through.")
    return table


def import_tntp(
    net: Path, trips: Path, nodes: Path | None, time_unit: str, length_unit: str | None, crs: str | None, encoding: str
) -> Scenario:
    network = _read(net, encoding)
    links, notes = _links(network, time_unit)
    is_table = trips.suffix.lower() in (".csv", ".xlsx", ".omx")
    trips_file = None if is_table else _read(trips, encoding)
    demand = _trips(trips_file) if trips_file else read_demand(trips, Reading(encoding=encoding))
    node_table = _nodes(links, _read(nodes, encoding) if nodes else None, network.declared("FIRST THRU NODE"))
    links = links.select(np.isfinite(links.cells["travel_time"].astype(float)))
    given = {"link": links, "demand": demand} | ({} if node_table is None else {"node": node_table})
    tables, faults = parse_tables(given, kind_named("capacity").tables, Reading(format_version=2))
    if faults:
        raise InputError(*faults)
    total, declared = tables.demand["volume"].sum(), trips_file and trips_file.declared("TOTAL OD FLOW")
    if declared and abs(total - declared) > 1e-4 * declared:
        notes.append(f"The trips file declares {declared:,.6g} trips and holds {total:,.6g}.")
    values: dict[str, Any] = {"name": net.stem.removesuffix("_net"), "crs": crs, "length_unit": length_unit}
    return with_placeholders(replace(tables, notes=(*notes, *tables.notes)), values)
