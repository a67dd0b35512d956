"""What release 1.0 offered is still there, and its plans are still found. `format_1/surface.json` is its record."""

import inspect
import json
from importlib import import_module
from pathlib import Path

import pytest
import typer

import netdesign
from netdesign.cli.main import app

SURFACE = json.loads((Path(__file__).parent / "format_1" / "surface.json").read_text("utf-8"))


@pytest.mark.parametrize(("command", "flags"), SURFACE["flags"].items())
def test_every_flag_is_kept(command, flags):
    found = typer.main.get_command(app)
    for word in command.split():
        found = found.commands[word]
    assert {flag for option in found.params for flag in [*option.opts, *option.secondary_opts]} >= set(flags)


@pytest.mark.parametrize("module", SURFACE["arguments"])
def test_every_argument_is_kept_and_new_ones_are_optional(module):
    for name, released in SURFACE["arguments"][module].items():
        now = inspect.signature(getattr(import_module(module), name)).parameters
        assert [argument for argument in now if argument in released] == released, name
        positional = [argument for argument, given in now.items() if given.kind != given.KEYWORD_ONLY]
        assert positional[: len(set(positional) & set(released))] == [a for a in released if a in positional], name
        assert all(given.default is not given.empty for argument, given in now.items() if argument not in released)


def test_every_attribute_column_and_key_is_kept(seville):
    assert set(dir(seville)) >= set(SURFACE["attributes"]["Result"])
    assert set(dir(seville.scenario)) >= set(SURFACE["attributes"]["Scenario"])
    assert netdesign.check(seville.scenario).keys() >= set(SURFACE["check"])
    for table, columns in SURFACE["columns"].items():
        assert list(getattr(seville, table).columns)[: len(columns)] == columns
    for key in SURFACE["summary"]:
        *sections, last = key.split(".")
        values = seville.summary
        for section in sections:
            values = values[section]
        assert last in values, key


@pytest.mark.parametrize(
    ("name", "changes", "method", "released"),
    [
        ("nine-node", {}, "auto", 942.54),
        ("nine-node", {"limits.budget": 821}, "auto", 668.44),
        ("nine-node", {"limits.two_way": True}, "auto", 889.35),
        ("nine-node", {}, "blocc", 942.54),
        ("seville", {}, "auto", 15_094.2),
        ("seville", {"limits.budget": 17_079}, "auto", 12_963.6),
        ("seville", {"limits.two_way": True}, "auto", 14_558.4),
        ("seville", {}, "blocc", 15_092.3),
    ],
)
def test_plans_are_as_good_as_those_of_release_1(name, changes, method, released):
    """The searches are heuristics, so a change may cost a seed 0.2%."""
    assert netdesign.solve(netdesign.load(name).with_settings(changes), method=method).utility >= 0.998 * released
