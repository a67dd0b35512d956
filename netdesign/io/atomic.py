"""Writing a folder's files all at once or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from netdesign.errors import InputError


def require_writable(folder: Path) -> None:
    """Fail before the work, not after it."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{folder}: {nearest} is a file. Name a folder to write to.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{folder}: {nearest} may not be written to. Name another folder.")


def _exchange(stage: Path, folder: Path, names: Sequence[str]) -> None:
    """The first name leaves first and arrives last, so a folder that has it is whole."""
    earlier = stage.with_name(stage.name.replace("partial", "earlier"))
    earlier.mkdir()
    moves = [(folder / name, earlier / name) for name in names if (folder / name).is_file()]
    moves += [(stage / name, folder / name) for name in reversed(names) if (stage / name).exists()]
    done = 0
    try:
        for source, target in moves:
            source.replace(target)
            done += 1
    except BaseException:
        for source, target in reversed(moves[:done]):
            target.replace(source)
        earlier.rmdir()
        raise
    shutil.rmtree(earlier)


@contextmanager
def replacing(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """Yields a folder to write in. Its files then replace all of `names` in `folder`, and no others."""
    require_writable(folder)
    is_new = not folder.exists()
    stage = (folder.parent if is_new else folder) / f".netdesign-partial-{uuid.uuid4().hex[:8]}"
    stage.mkdir(parents=True)
    try:
        yield stage
        for path in stage.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        if is_new:
            stage.rename(folder)
        else:
            _exchange(stage, folder, names)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
