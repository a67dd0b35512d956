"""An OSMnx graph of the chosen kinds of way, from a file or a download."""

import bz2
import gzip
import itertools
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import networkx as nx
import osmium
import osmnx
import requests

from netdesign.errors import InputError
from netdesign.importers.authors import cache_folder
from netdesign.importers.osm.ways import CLOSED, WAY_KINDS, is_wanted
from netdesign.io.tables import require_size

MAX_PBF_BYTES = 60_000_000  # it unpacks about tenfold and more
MAX_STREET_NODES = 3_000_000


@contextmanager
def _osmnx_settings() -> Iterator[None]:
    settings = osmnx.settings
    earlier = settings.useful_tags_way, settings.cache_folder
    settings.useful_tags_way = [*settings.useful_tags_way, "railway", "bus", "psv"]
    if str(settings.cache_folder) == "./cache":
        settings.cache_folder = str(cache_folder() / "osm")
    try:
        yield
    finally:
        settings.useful_tags_way, settings.cache_folder = earlier


def _unpack(path: Path, target: Path) -> Path:
    opener: Any = {".gz": gzip.open, ".bz2": bz2.open}.get(path.suffix.lower())
    if opener is None:
        return path
    with opener(path) as packed, target.open("wb") as plain:
        while chunk := packed.read(1 << 22):
            if not plain.tell() and b"<osm" not in chunk:
                raise ValueError("it does not unpack to OSM XML")
            plain.write(chunk)
            require_size(path, plain.tell())
    return target


def _write_chosen_ways(source: Any, target: Path, kinds: Sequence[str], notes: list[str]) -> None:
    """OSMnx would take every way, rivers too, and refuses a way that the extract's edge has cut."""
    ways, dropped = [], Counter[str]()
    for way in osmium.FileProcessor(source, osmium.osm.WAY):
        tags = dict(way.tags)
        if is_wanted(tags, kinds) and way.visible:
            ways.append((way.id, [node.ref for node in way.nodes], tags))
        else:
            dropped[
                next((f"{key}={tags[key]}" for key in ("highway", "railway", "waterway") if key in tags), "other")
            ] += 1
    wanted = {node for _, nodes, _ in ways for node in nodes}
    if len(wanted) > MAX_STREET_NODES:
        raise InputError(
            f"The ways have {len(wanted):,} nodes, and the limit is {MAX_STREET_NODES:,}. Use a smaller extract."
        )
    present, cut = set(), 0
    spare_ids = itertools.count(max((way_id for way_id, _, _ in ways), default=0) + 1)
    with osmium.SimpleWriter(osmium.io.File(str(target), "osm,add_metadata=false")) as writer:
        for node in osmium.FileProcessor(source, osmium.osm.NODE):
            if node.id in wanted and node.location.valid():
                present.add(node.id)
                writer.add_node(osmium.osm.mutable.Node(id=node.id, location=(node.lon, node.lat)))
        for way_id, nodes, tags in ways:
            pieces = [list(piece) for inside, piece in itertools.groupby(nodes, present.__contains__) if inside]
            cut += pieces != [nodes]
            for piece_id, piece in zip(itertools.chain([way_id], spare_ids), pieces, strict=False):
                writer.add_way(osmium.osm.mutable.Way(id=piece_id, nodes=piece, tags=tags))
    notes.append(f"Kept {len(ways):,} ways of the kinds: {', '.join(kinds)}.")
    if dropped:
        commonest = ", ".join(f"{count:,} {kind}" for kind, count in dropped.most_common(5))
        notes.append(f"Dropped {dropped.total():,} other or private ways, among them {commonest}.")
    notes += [f"{cut:,} ways run past the edge of the extract and were cut there."] * bool(cut)


def graph_from_file(path: Path, kinds: Sequence[str], notes: list[str]) -> nx.MultiDiGraph:
    require_size(path)
    suffix = path.suffix.lower()
    if suffix == ".pbf" and path.stat().st_size > MAX_PBF_BYTES:
        raise InputError(f"{path}: it is over the limit of {MAX_PBF_BYTES // 10**6} MB. Use a smaller extract.")
    try:
        if suffix == ".graphml":
            return osmnx.load_graphml(path)
        with tempfile.TemporaryDirectory() as folder, _osmnx_settings():
            source = osmium.io.File(
                str(_unpack(path, Path(folder, "all.osm")).absolute()), "pbf" if suffix == ".pbf" else "osm"
            )
            _write_chosen_ways(source, chosen := Path(folder, "chosen.osm"), kinds, notes)
            if b"<way" not in chosen.read_bytes():
                raise InputError(f"{path}: it has no ways of the kinds: {', '.join(kinds)}. Choose others with --ways.")
            return osmnx.graph_from_xml(chosen, simplify=False, retain_all=True)
    except InputError:
        raise
    except (
        RuntimeError,
        ValueError,
        SyntaxError,
        EOFError,
        OSError,
        zlib.error,
        nx.NetworkXError,
        osmium.InvalidLocationError,
    ) as error:
        expected = (
            "GraphML saved by OSMnx"
            if suffix == ".graphml"
            else "an OpenStreetMap file (.osm, .osm.gz, .osm.bz2, .pbf)"
        )
        raise InputError(f"{path}: it is not {expected}, or is damaged: {error}") from None


def download(
    place: str | None, bbox: Sequence[float] | None, kinds: Sequence[str], notes: list[str]
) -> nx.MultiDiGraph:
    open_to_all = f'["area"!="yes"]["access"!~"^({"|".join(CLOSED)})$"]'
    filters = [f'["{key}"~"^({"|".join(values)})$"]{open_to_all}' for key, values in map(WAY_KINDS.__getitem__, kinds)]
    options: Mapping[str, Any] = {"custom_filter": filters, "simplify": False, "retain_all": True}
    if bbox is not None and not (
        len(bbox) == 4 and -180 <= bbox[0] < bbox[2] <= 180 and -90 <= bbox[1] < bbox[3] <= 90
    ):
        raise InputError(f"bbox {bbox}: write west, south, east and north, in degrees and in that order.")
    notes.append(f"Downloaded the ways of the kinds: {', '.join(kinds)}.")
    try:
        with _osmnx_settings():
            if bbox is not None:
                return osmnx.graph_from_bbox((bbox[0], bbox[1], bbox[2], bbox[3]), **options)
            return osmnx.graph_from_place(place or "", **options)
    except (requests.RequestException, osmnx._errors.ResponseStatusCodeError):
        raise InputError(
            "OpenStreetMap's servers cannot be reached. Connect and try again, or import a file that you have "
            "downloaded: netdesign import osm city.osm.pbf --out DIR"
        ) from None
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{place or bbox}: no area with such ways was found. Try another name, or --bbox. ({error})"
        ) from None
