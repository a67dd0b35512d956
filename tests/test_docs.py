import re
import tomllib
from pathlib import Path

import pytest

from netdesign.api.kinds import parse_settings

DOCS = Path(__file__).parents[1] / "docs"


def block(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[0]


def test_the_python_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(block("python.md", "python"), names := {})
    assert names["result"].cost == pytest.approx(300, rel=1e-3)
    assert (tmp_path / "plan" / "plan.xlsx").exists()


def test_the_bilevel_example():
    exec(block("bilevel.md", "python"), names := {})
    assert (names["solution"].x[0], names["solution"].value) == pytest.approx((1.5, 4.5), abs=1e-4)


def test_the_settings_page_lists_every_setting():
    listed = tomllib.loads(block("scenarios.md", "toml"))
    assert parse_settings(listed, "the page").as_mapping() == listed
