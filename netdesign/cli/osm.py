"""The `import osm` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import netdesign
from netdesign.cli.console import Out, Overwrite
from netdesign.cli.scenarios import Encoding, hand_over


def osm(
    out: Out,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help=".osm, .osm.gz, .osm.bz2, .pbf or .graphml.")] = None,
    place: Annotated[str | None, Option(metavar="NAME", help='Download this place, such as "Seville, Spain".')] = None,
    bbox: Annotated[str | None, Option(metavar="W,S,E,N", help="Download this box, in degrees.")] = None,
    stations: Annotated[int | None, Option(metavar="N", help="Place N stations, and corridors between them.")] = None,
    zones: Annotated[
        Path | None, Option(metavar="FILE", help="Points or polygons: CSV, xlsx, GeoJSON, GeoPackage or shapefile.")
    ] = None,
    zones_crs: Annotated[str | None, Option(metavar="CRS", help="Of the zones, if their file does not say.")] = None,
    demand: Annotated[
        Path | None,
        Option(metavar="FILE", help="A long table, a square matrix or OMX. Without it, demand is modelled."),
    ] = None,
    matrix: Annotated[str | None, Option(metavar="NAME", help="Which matrix of an OMX file.")] = None,
    lookup: Annotated[str | None, Option(metavar="NAME", help="Which zone lookup of an OMX file.")] = None,
    ways: Annotated[
        str, Option(metavar="KINDS", help="Any of roads, main-roads, rail and tram, with commas.")
    ] = "roads",
    encoding: Encoding = "utf-8",
    overpass_url: Annotated[str | None, Option(metavar="URL", help="Another Overpass server.")] = None,
    nominatim_url: Annotated[str | None, Option(metavar="URL", help="Another Nominatim server.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Make a scenario from OpenStreetMap: a file, a place or a box."""
    import osmnx

    from netdesign.io.folder import require_no_scenario

    require_no_scenario(out, overwrite)
    try:
        box = None if bbox is None else [float(edge) for edge in bbox.split(",")]
    except ValueError:
        raise netdesign.InputError(
            f"--bbox {bbox}: write west,south,east,north, such as -6.03,37.33,-5.91,37.44."
        ) from None
    osmnx.settings.overpass_url = overpass_url or osmnx.settings.overpass_url
    osmnx.settings.nominatim_url = nominatim_url or osmnx.settings.nominatim_url
    scenario = netdesign.import_osm(
        file,
        place=place,
        bbox=box,
        ways=[kind.strip() for kind in ways.split(",")],
        stations=stations,
        zones=zones,
        zones_crs=zones_crs,
        demand=demand,
        matrix=matrix,
        lookup=lookup,
        encoding=encoding,
    )
    netdesign.save(scenario, out, overwrite=overwrite)
    hand_over(scenario, out)
