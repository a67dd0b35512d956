"""The `compare` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from netdesign.cli.console import Out, Overwrite, warn


def compare(
    first: Annotated[Path, Argument(metavar="RESULT_A", help="A result folder.")],
    second: Annotated[Path, Argument(metavar="RESULT_B", help="Another. Changes are from A to B.")],
    out: Out,
    overwrite: Overwrite = False,
) -> None:
    """Put two results side by side, with a map of the differences."""
    from netdesign.report import comparison
    from netdesign.report.terminal import comparison_summary

    found = comparison.compare(first, second, out, overwrite)
    warn(found["warnings"])
    print(f"{comparison_summary(found)}\n\nOpen {out / 'report.html'}")
