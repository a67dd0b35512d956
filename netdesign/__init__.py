"""How much capacity to put on each link of a city, given how passengers will respond."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from netdesign.errors import InputError, SolverError

if TYPE_CHECKING:
    from netdesign.api.checking import check
    from netdesign.api.folders import save
    from netdesign.api.result import Result
    from netdesign.api.runs import evaluate, solve
    from netdesign.api.scenario import Scenario
    from netdesign.importers.builtin import load
    from netdesign.importers.gtfs.importer import import_gtfs
    from netdesign.importers.osm.importer import import_osm

__all__ = [
    "InputError",
    "Result",
    "Scenario",
    "SolverError",
    "check",
    "evaluate",
    "import_gtfs",
    "import_osm",
    "load",
    "save",
    "solve",
]

# Imported on first use, so that the command line starts without numba and pandas.
_HOMES = {
    "Result": "api.result",
    "Scenario": "api.scenario",
    "check": "api.checking",
    "evaluate": "api.runs",
    "import_gtfs": "importers.gtfs.importer",
    "import_osm": "importers.osm.importer",
    "load": "importers.builtin",
    "save": "api.folders",
    "solve": "api.runs",
}


def __getattr__(name: str) -> Any:
    if name == "bilevel":
        return import_module("netdesign.bilevel")
    if name not in _HOMES:
        raise AttributeError(f"module 'netdesign' has no attribute {name!r}")
    return getattr(import_module(f"netdesign.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
