"""The terminal: options that commands share, progress and warnings."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

if TYPE_CHECKING:
    from netdesign.search.effort import Progress

QUIET_SECONDS = 5.0  # between lines of progress, where there is no terminal to redraw


class Method(StrEnum):
    auto = "auto"
    blocc = "blocc"
    prices = "prices"


Source = Annotated[
    str,
    Argument(
        metavar="SCENARIO",
        help="A scenario folder, or seville, nine-node, paper-3node, paper-9node or paper-seville.",
    ),
]
Out = Annotated[Path, Option(metavar="DIR", help="The folder to write.")]
MethodOption = Annotated[Method, Option(help="auto picks and combines the other two.")]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same plan, unless time is limited.")]
TimeLimit = Annotated[float | None, Option(metavar="S", help="Search for this many seconds, scoring included.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a scenario that is already in the folder.")]


def warn(lines: Iterable[str]) -> None:
    for line in lines:
        print(f"Warning: {line}", file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yields a function that shows a line of text and the fraction done."""
    if not sys.stderr.isatty():
        import time

        last = time.monotonic() - QUIET_SECONDS + 1

        def log(text: str, fraction: float) -> None:
            nonlocal last
            if time.monotonic() > last + QUIET_SECONDS:
                last = time.monotonic()
                print(f"{fraction:4.0%} {text}", file=sys.stderr)

        yield log
        return
    from rich import console, progress

    columns = (
        progress.BarColumn(20),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task("starting", total=1.0)
        yield lambda text, fraction: bar.update(task, description=text, completed=fraction)


@contextmanager
def search_progress() -> Iterator[Callable[["Progress"], None]]:
    from netdesign.report.words import number

    with progress_bar() as show:
        yield lambda now: show(
            now.stage + ("" if now.utility is None else f", best utility {number(now.utility)}"), now.fraction
        )
