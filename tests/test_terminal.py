import io
import json
import re
import sys

from builders import FILES, write_folder

from netdesign.cli.console import print_json, printable_output, progress_bar

CODES = "\x1b[2J\x9b1m\x07\r"
CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def test_no_control_character_reaches_the_terminal(tmp_path, cli):
    folder = write_folder(tmp_path / "in")
    (folder / "scenario.toml").write_text(f"name = {json.dumps(CODES)}\n[choice]\ntime_sensitivity = 0.25\n")
    assert json.loads(cli("check", folder, "--json").out)["name"] == CODES
    said = [cli("check", folder), cli("check", folder, "--json"), cli("check", CODES, expect=2)]
    (folder / "demand.csv").write_text(FILES["demand.csv"].replace(",80,", ",8\x1b[2J0,"))
    said += [cli("check", folder, expect=2), cli("check", folder, "--" + CODES, expect=2)]
    for text in (one.out + one.err for one in said):
        assert "[2J" in text and not CONTROL.search(text)


def test_the_progress_bar_draws_itself_and_passes_on_no_other_codes(monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with printable_output(), progress_bar() as show:
        show("\x1b[2J", 0.5)
        print("\x1b[5mblinking", file=sys.stderr)
    assert "\x1b[?25l" in terminal.getvalue() and "blinking" in terminal.getvalue()
    assert "\x1b[2J" not in terminal.getvalue() and "\x1b[5m" not in terminal.getvalue()


def test_json_is_utf_8_on_any_stream(monkeypatch):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with printable_output():
        print_json({"name": "Alcázar, Łódź"})
    assert json.loads(stream.buffer.getvalue().decode()) == {"name": "Alcázar, Łódź"}
