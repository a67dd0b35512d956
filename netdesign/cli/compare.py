"""The `compare` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from netdesign.cli.console import Out, warn


def compare(
    first: Annotated[Path, Argument(metavar="RESULT_A", help="A result folder.")],
    second: Annotated[Path, Argument(metavar="RESULT_B", help="Another. Changes are from A to B.")],
    out: Out,
) -> None:
    """Put two results side by side, with a map of the differences."""
    from netdesign.model.words import number
    from netdesign.report import comparison

    found = comparison.compare(first, second, out)
    warn(found["warnings"])
    print(f"{'':<28}{'A':>14}{'B':>14}{'Change':>14}")
    for key, row in found["figures"].items():
        cells = number(row["a"]), number(row["b"]), number(row["change"], signed=True)
        print(f"{comparison.FIGURES[key]:<28}" + "".join(f"{cell:>14}" for cell in cells))
    print(f"\nOpen {out / 'report.html'}")
