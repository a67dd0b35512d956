"""The commands that make and check scenarios."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import netdesign
from netdesign.cli.console import Out, Overwrite, Source, warn

if TYPE_CHECKING:
    from netdesign import Scenario

Encoding = Annotated[str, Option(metavar="NAME", help="Of the text files, such as cp1252.")]
Column = Annotated[
    list[str] | None,
    Option("--column", metavar="TABLE.ROLE=HEADING", help="Name a column, as in demand.volume=AM. May be repeated."),
]
Matrix = Annotated[str | None, Option(metavar="NAME", help="The matrix to read, in an OMX file that has several.")]
Lookup = Annotated[str | None, Option(metavar="NAME", help="The zone ids to read, in an OMX file that has several.")]


class TimeUnit(StrEnum):
    second = "second"
    minute = "minute"
    hour = "hour"


class LengthUnit(StrEnum):
    km = "km"
    m = "m"
    mile = "mile"
    foot = "foot"


def _describe(scenario: "Scenario") -> None:
    from netdesign.model.words import number

    found = netdesign.check(scenario)
    print(
        f"{found['name']}: {found['nodes']:,} nodes, {found['links']:,} links, "
        f"{found['pairs']:,} pairs, {number(found['trips'])} trips"
    )
    print(f"In the paper's form: {found['variables']:,} variables, {found['constraints']:,} constraints")
    for note in found["notes"]:
        print(f"- {note}")
    warn(found["warnings"])


def hand_over(scenario: "Scenario", folder: Path) -> None:
    _describe(scenario)
    print(f"\nEdit {folder / 'scenario.toml'}, then run: netdesign solve {folder} --out plan")


def check(source: Source, as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False) -> None:
    """Look a scenario over. Gives its size, and warns of what would make a plan meaningless."""
    from netdesign.io.exports import json_text

    scenario = netdesign.load(source)
    if as_json:
        print(json_text(netdesign.check(scenario)), end="")
    else:
        _describe(scenario)


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new folder, or one that holds your tables.")],
    source: Annotated[
        str | None, Option("--from", metavar="SCENARIO", help="Copy this one. By default, seville.")
    ] = None,
    encoding: Encoding = "utf-8",
    overwrite: Overwrite = False,
) -> None:
    """Make a scenario to edit. In a folder of your own tables, writes their scenario.toml."""
    from netdesign.importers.starter import adopt_tables, recognise_tables

    tables = {} if source else recognise_tables(folder, encoding)
    if not tables:
        scenario = netdesign.load(source or "seville")
        netdesign.save(scenario, folder, overwrite=overwrite)
        hand_over(scenario, folder)
        return
    faults = adopt_tables(folder, tables, encoding, overwrite)
    if faults:
        warn(faults)
        print(f"Wrote {folder / 'scenario.toml'}. Mend what is listed, then run: netdesign check {folder}")
    else:
        hand_over(netdesign.load(folder), folder)


def tntp(
    net: Annotated[Path, Argument(metavar="NET", help="The network file.")],
    trips: Annotated[Path, Argument(metavar="TRIPS", help="The trips file, or any demand table, matrix or OMX.")],
    out: Out,
    nodes: Annotated[Path | None, Argument(metavar="[NODES]", help="The coordinates file.")] = None,
    time_unit: Annotated[TimeUnit, Option(help="Of free_flow_time.")] = TimeUnit.minute,
    length_unit: Annotated[LengthUnit | None, Option(help="Of length.")] = None,
    crs: Annotated[str | None, Option("--crs", metavar="CRS", help="Of the coordinates, such as EPSG:4326.")] = None,
    encoding: Encoding = "utf-8",
    overwrite: Overwrite = False,
) -> None:
    """Make a scenario from TNTP files. They are those of Transportation Networks for Research."""
    from netdesign.importers.tntp import import_tntp

    scenario = import_tntp(net, trips, nodes, time_unit.value, length_unit and length_unit.value, crs, encoding)
    netdesign.save(scenario, out, overwrite=overwrite)
    hand_over(scenario, out)
