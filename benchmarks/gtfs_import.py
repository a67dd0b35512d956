"""The time to import GTFS feeds, from the command's start to its saved scenario."""

import subprocess
import sys
import tempfile
from pathlib import Path

from common import options, publish, timed

TARGET_SECONDS = 15


def rows(folder):
    feeds, grid = [folder / "poa_eptc.zip", folder / "poa_trensurb.zip"], ["--zones", folder / "poa_hexgrid.csv"]
    runs = {
        "The feeds alone": [],
        "The grid merged into 250 zones": [*grid, "--max-zones", "250"],
        "Every hexagon a zone": grid,
        "Busways between 60 zones": [*grid, "--max-zones", "60", "--kind", "capacity"],
    }
    for label, extra in runs.items():
        with tempfile.TemporaryDirectory() as out:
            command = [sys.executable, "-m", "netdesign", "import", "gtfs", *feeds, *extra, "--out", out, "--overwrite"]
            _, seconds = timed(lambda command=command: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))
            pairs = (Path(out) / "demand.csv").read_bytes().count(b"\n") - 1
        yield label, f"{pairs:,}", f"{seconds:.1f} s", f"{TARGET_SECONDS} s"


if __name__ == "__main__":
    given = options(__doc__, feeds=("", "a folder with Porto Alegre's poa_eptc.zip, poa_trensurb.zip, poa_hexgrid.csv"))
    if not given.feeds:
        raise SystemExit("Name the folder of Porto Alegre's files with --feeds.")
    header = ["Importing Porto Alegre's two feeds", "Pairs", "Time", "Target"]
    publish("gtfs-import", header, rows(Path(given.feeds)), given.write)
