"""Writing the scenario.toml for a folder of the user's own tables."""

from pathlib import Path
from typing import Any

from netdesign.api.folders import read_scenario
from netdesign.api.kinds import parse_settings
from netdesign.errors import InputError
from netdesign.importers.economics import placeholders, typical_trip_minutes
from netdesign.io.atomic import replacing
from netdesign.io.demand import matrix_header
from netdesign.io.folder import SETTINGS_FILE, TABLE_SUFFIXES, find_table, gmns_settings, settings_text
from netdesign.io.tables import has_columns, read_grid, read_table
from netdesign.model.schema import DEMAND_COLUMNS, LINK_COLUMNS, NODE_COLUMNS, ZONES_ARE_NODES
from netdesign.model.settings import Reading, with_changes

STARTING_SPEED_KMH = 30.0


def _kind(path: Path, reading: Reading) -> str | None:
    if path.suffix.lower() == ".omx":
        return "demand"
    named = [kind for kind in ("node", "link", "demand") if kind in path.stem.casefold()]
    try:
        for kind, columns in (("demand", DEMAND_COLUMNS), ("link", LINK_COLUMNS), ("node", NODE_COLUMNS)):
            if named in ([], [kind]) and has_columns(read_grid(path, columns, reading), columns):
                return kind
        return "demand" if matrix_header(read_grid(path, DEMAND_COLUMNS, reading)) else None
    except InputError:  # its fault is reported when it is read as a table
        return named[0] if named else None


def recognise_tables(folder: Path, encoding: str) -> dict[str, str | None]:
    """The folder's tables by kind: a file's name, or None for a standard name."""
    if not folder.is_dir():
        return {}
    found: dict[str, str | None] = {kind: None for kind in ("node", "link", "demand") if find_table(folder, kind)}
    standard = {path for kind in found for path in find_table(folder, kind)}
    others = [
        path for path in sorted(folder.iterdir()) if path.suffix.lower() in TABLE_SUFFIXES and path not in standard
    ]
    kinds = {path.name: _kind(path, Reading(encoding=encoding)) for path in others if len(found) < 3}
    for kind in sorted({"node", "link", "demand"} - set(found)):
        names = [name for name in kinds if kinds[name] == kind]
        names = [name for name in names if kind in name.casefold()] or names
        if len(names) > 1:
            raise InputError(
                f"{folder}: any of {', '.join(names)} could be the {kind} table. Name the right one {kind}.csv."
            )
        found |= dict.fromkeys([kind] * len(names), names[0] if names else None)
    return found


def _has_degrees(folder: Path, name: str | None, reading: Reading) -> bool:
    """Whether the node table's own headings say longitude and latitude, and its numbers can be that."""
    path = folder / name if name else find_table(folder, "node")[0]
    headings = {
        str(cell).strip().casefold() for row in read_grid(path, NODE_COLUMNS, reading).rows[:30] for cell in row
    }
    table = read_table(path, NODE_COLUMNS, reading)
    x, y = (abs(table.numbers(column, signed=True)) for column in ("x_coord", "y_coord"))
    return bool(headings & {"lat", "latitude"}) and not ((x > 180) | (y > 90)).any()


def adopt_tables(folder: Path, tables: dict[str, str | None], encoding: str, overwrite: bool) -> list[str]:
    """Write scenario.toml, and return whatever still keeps the scenario from loading."""
    if (folder / SETTINGS_FILE).exists() and not overwrite:
        raise InputError(f"{folder}: it already has {SETTINGS_FILE}. Edit that, or use --overwrite.")
    values: dict[str, Any] = {
        "format_version": 2,
        "name": folder.resolve().name,
        "encoding": encoding,
        "files": tables,
        "assumptions": [],
    }
    faults: list[str] = []
    reading, final = Reading(encoding=encoding), placeholders(values)
    mends: dict[str, tuple[dict[str, Any], str]] = {  # by a part of the fault that each mends
        ZONES_ARE_NODES: ({"zones": "node_id"}, "The demand names nodes, so every node is a zone."),
        "speed_kmh": ({"defaults.speed_kmh": STARTING_SPEED_KMH}, "Assumed 30 km/h where a link has no time or speed."),
    }
    while True:
        try:
            values |= gmns_settings(folder, reading)
            if "node" in tables and "crs" not in values and _has_degrees(folder, tables["node"], reading):
                values["crs"] = "EPSG:4326"
            final = placeholders(values)
            final, faults = placeholders(values, typical_trip_minutes(read_scenario(folder, final))), []
            break
        except InputError as error:
            faults, cause = list(error.faults), next((cause for cause in mends if cause in str(error)), None)
            if cause is None:
                break
            change, assumption = mends.pop(cause)
            values = with_changes(values, change | {"assumptions": [*values["assumptions"], assumption]})
    with replacing(folder, [SETTINGS_FILE]) as stage:
        (stage / SETTINGS_FILE).write_text(settings_text(parse_settings(final, str(folder / "config.csv"))), "utf-8")
    return faults
