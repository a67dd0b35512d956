"""What OpenStreetMap's tags say: which ways count, and how fast they are."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from netdesign.model.settings import KM_PER_UNIT

_MAIN = ("motorway", "trunk", "primary", "secondary", "tertiary")
_MAIN_ROADS = (*_MAIN, *(f"{kind}_link" for kind in _MAIN), "busway")
WAY_KINDS = {
    "roads": ("highway", (*_MAIN_ROADS, "unclassified", "residential", "living_street", "road")),
    "main-roads": ("highway", _MAIN_ROADS),
    "rail": ("railway", ("rail", "light_rail", "subway", "narrow_gauge", "monorail", "funicular")),
    "tram": ("railway", ("tram",)),
}
CLOSED = ("private", "no")
FALLBACK_KMH = {"motorway": 90, "trunk": 70, "primary": 50, "secondary": 50, "tertiary": 40, "living_street": 15}
FALLBACK_KMH |= {"rail": 70, "subway": 50, "light_rail": 40, "tram": 25}
OTHER_KMH = 30


def values_of(tag: Any) -> list[str]:
    """OSMnx makes a list of the tags of the ways that it merges."""
    return sorted(map(str, tag)) if isinstance(tag, list) else [] if tag is None or tag != tag else [str(tag)]


def is_wanted(tags: Mapping[str, Any], kinds: Sequence[str]) -> bool:
    for_buses = any(tags.get(key) in ("yes", "designated") for key in ("bus", "psv")) or tags.get("highway") == "busway"
    if tags.get("area") == "yes" or (tags.get("access") in CLOSED and not for_buses):
        return False
    return any(set(values_of(tags.get(key))) & set(values) for key, values in map(WAY_KINDS.__getitem__, kinds))


def _posted_kmh(text: str) -> float:
    posted = re.fullmatch(r"(\d+(?:[.,]\d+)?)\s*(mph|km/?h|kph)?", text.strip().casefold())
    return float(posted[1].replace(",", ".")) * (KM_PER_UNIT["mile"] if posted[2] == "mph" else 1.0) if posted else 0.0


def speed_kmh(tags: Mapping[str, Any]) -> tuple[float, bool]:
    """A way's speed, and whether it is a fallback for a missing or unclear maxspeed."""
    posted = [_posted_kmh(text) for text in values_of(tags.get("maxspeed"))]
    if posted and all(posted):
        return sum(posted) / len(posted), False
    kinds = values_of(tags.get("highway")) + values_of(tags.get("railway"))
    return min((FALLBACK_KMH.get(kind, OTHER_KMH) for kind in kinds), default=OTHER_KMH), True
