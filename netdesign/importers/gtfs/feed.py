"""A feed's tables, from a zip or a folder, with the row that each cell came from."""

import csv
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from netdesign.arrays import Flags, Floats, Ints, Texts
from netdesign.errors import InputError, some_of
from netdesign.io.gtfs import WEEKDAYS

MAX_FEED_BYTES = 4_000_000_000  # of the tables that are read, unpacked
MAX_TABLE_BYTES = 500_000_000  # of one that is held whole
STREAMED = ("stop_times", "shapes")  # only their rows that matter are kept
CHUNK_ROWS = 500_000
ROWS_SHOWN = 5
# The columns that each table must have, and those that it may have.
COLUMNS = {
    "agency": ("", "agency_id agency_name agency_url agency_timezone"),
    "stops": ("stop_id stop_lat stop_lon", "stop_name stop_code parent_station"),
    "routes": ("route_id route_type", "agency_id route_short_name route_long_name route_color route_text_color"),
    "trips": ("route_id service_id trip_id", "direction_id trip_headsign shape_id"),
    "stop_times": (
        "trip_id stop_id stop_sequence",
        "arrival_time departure_time pickup_type drop_off_type shape_dist_traveled location_id location_group_id",
    ),
    "calendar": (f"service_id {' '.join(WEEKDAYS)} start_date end_date", ""),
    "calendar_dates": ("service_id date exception_type", ""),
    "frequencies": ("trip_id start_time end_time headway_secs", ""),
    "transfers": (
        "",
        "from_stop_id to_stop_id transfer_type min_transfer_time from_route_id to_route_id from_trip_id to_trip_id",
    ),
    "shapes": ("shape_id shape_pt_lat shape_pt_lon shape_pt_sequence", ""),
}
NEEDED = (("stops",), ("routes",), ("trips",), ("stop_times",), ("calendar", "calendar_dates"))


def _seconds(cells: pd.Series) -> Any:
    parts = cells.str.extract(r"^(\d{1,3}):([0-5]\d)(?::([0-5]\d))?$").astype(float)
    return 3600 * parts[0] + 60 * parts[1] + parts[2].fillna(0)


def _days(cells: pd.Series) -> Any:
    def ordinal(cell: str) -> float:
        try:
            return date.fromisoformat(cell).toordinal()
        except ValueError:
            return np.nan

    return [ordinal(cell) for cell in cells]


@dataclass(frozen=True)
class Rows:
    """Some rows of one table. Columns are categorical, so each distinct cell is parsed once."""

    source: str
    frame: pd.DataFrame  # indexed by the row number that a spreadsheet shows

    def __len__(self) -> int:
        return len(self.frame)

    def select(self, kept: Flags | Ints) -> "Rows":
        return Rows(self.source, self.frame.iloc[kept])

    def _each(self, column: str, parse: Callable[[pd.Series], Any], dtype: type) -> NDArray[Any]:
        if column not in self.frame:
            return np.repeat(np.asarray(parse(pd.Series([""])), dtype=dtype), len(self))
        cells = self.frame[column].cat
        distinct = pd.Series([*cells.categories, ""]).str.strip()  # a short row's missing cells have the code -1
        return np.asarray(parse(distinct), dtype=dtype)[np.asarray(cells.codes)]

    def text(self, column: str) -> Texts:
        return self._each(column, lambda cells: cells, object)

    def holds(self, column: str, value: str) -> Flags:
        return self._each(column, lambda cells: cells == value, bool)

    def faults(self, column: str, where: Flags, problem: str) -> list[str]:
        """A message for each of the first marked rows. `{}` in `problem` stands for the cell."""
        marked = np.flatnonzero(where)
        if not len(marked):
            return []
        shown = self.select(marked[:ROWS_SHOWN])
        return [
            f"{self.source}, row {row}, column {column}: {problem.replace('{}', repr(cell[:60]))}"
            for row, cell in zip(shown.frame.index, shown.text(column), strict=True)
        ] + [f"{self.source}, column {column}: likewise in more rows."] * (len(marked) > ROWS_SHOWN)

    def refuse(self, column: str, where: Flags, problem: str) -> None:
        if faults := self.faults(column, where, problem):
            raise InputError(*faults)

    def _parsed(self, column: str, parse: Callable[[pd.Series], Any], required: bool, what: str) -> Floats:
        values = self._each(column, parse, float)
        self.refuse(column, ~np.isfinite(values) & (required | ~self.holds(column, "")), f"{{}} is not {what}.")
        return values

    def numbers(self, column: str, required: bool = True) -> Floats:
        return self._parsed(column, lambda cells: pd.to_numeric(cells, errors="coerce"), required, "a number")

    def seconds(self, column: str, required: bool = True) -> Floats:
        return self._parsed(column, _seconds, required, "a time such as 07:05:00")

    def days(self, column: str) -> Ints:
        """Dates as ordinals."""
        return self._parsed(column, _days, True, "a date such as 20190513").astype(np.int64)

    def choice(self, column: str, options: range, required: bool = True) -> Floats:
        values = self.numbers(column, required)
        self.refuse(column, ~np.isin(values, options) & ~np.isnan(values), f"{{}} is not one of {list(options)}.")
        return values

    def points(self, longitude: str, latitude: str) -> Floats:
        points = np.column_stack([self.numbers(longitude), self.numbers(latitude)])
        self.refuse(longitude, np.abs(points[:, 0]) > 180, "{} is not a longitude.")
        self.refuse(latitude, np.abs(points[:, 1]) > 90, "{} is not a latitude. Are the two swapped?")
        return points

    def ids(self, column: str) -> pd.Index:
        ids = pd.Index(self.text(column), dtype=object)
        self.refuse(column, ids == "", "the cell is empty. Fill it in.")
        self.refuse(column, ids.duplicated(), "{} is repeated. Give each row an id of its own.")
        return ids

    def find(self, column: str, ids: pd.Index) -> Ints:
        """Each cell's position among `ids`, or -1."""
        return self._each(column, lambda cells: ids.get_indexer(cells.to_numpy(object)), np.int32)

    def refer(self, column: str, ids: pd.Index, table: str) -> Ints:
        found = self.find(column, ids)
        self.refuse(column, found < 0, f"{{}} is not in {table}. Add it there, or remove this row.")
        return found


@dataclass
class Feed:
    path: Path
    members: dict[str, str]  # each table's file, within the zip or the folder
    open_member: Callable[[str], IO[bytes]]
    encoding: str
    headings: dict[str, list[str]] = field(default_factory=dict)  # of the tables read so far
    notes: list[str] = field(default_factory=list)

    def chunks(self, table: str, rows: int | None = CHUNK_ROWS) -> Iterator[Rows]:
        """The table, some rows at a time. One that is absent has none."""
        if table not in self.members:
            return
        source = f"{self.path}, {table}.txt"
        try:
            with io.TextIOWrapper(self.open_member(self.members[table]), self.encoding, newline="") as file:
                yield from self._parse(table, source, file, rows)
        except UnicodeError:
            raise InputError(
                f"{source}: it is not {self.encoding} text. Name its encoding, such as --feed-encoding cp1252."
            ) from None
        except (pd.errors.ParserError, csv.Error) as error:
            raise InputError(f"{source}: it is not CSV. Check its quotes and commas. {str(error).strip()}") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(f"{source}: it cannot be unpacked ({error}). Download the feed again.") from None

    def _parse(self, table: str, source: str, file: IO[str], rows: int | None) -> Iterator[Rows]:
        top = file.readline(100_000).removeprefix("\ufeff")
        names = [name.strip().lower() for name in next(csv.reader([top], skipinitialspace=True), [])]
        if not top:
            return
        required, optional = (columns.split() for columns in COLUMNS[table])
        if missing := [name for name in required if name not in names]:
            raise InputError(
                f"{source}: it lacks the columns {', '.join(missing)}. Its first row must name them, "
                f"with commas between, but has: {some_of([name[:60] for name in names])}."
            )
        if twice := [name for name in required + optional if names.count(name) > 1]:
            raise InputError(f"{source}: column {twice[0]} appears twice. Keep one.")
        self.headings[table] = names
        taken = {position: name for position, name in enumerate(names) if name in required + optional}
        file.seek(0)  # so that the parser's own messages count rows as ours do
        options = {"dtype": "category", "na_filter": False, "skip_blank_lines": False, "skipinitialspace": True}
        # A column beyond the last catches a comma that should have been in quotes.
        for frame in pd.read_csv(file, names=range(len(names) + 1), chunksize=rows or 2**31 - 1, **options):
            frame = frame.set_axis(frame.index + 1).loc[2:]
            whole = Rows(source, frame[[*taken, len(names)]].rename(columns=taken | {len(names): "after the last"}))
            problem = "the row has more cells than the header. Put quotes around any cell that holds a comma."
            whole.refuse("after the last", ~whole.holds("after the last", ""), problem)
            yield whole.select(~np.all([whole.holds(name, "") for name in whole.frame], axis=0))

    def table(self, table: str) -> Rows:
        """The whole table. A row that only repeats another says nothing new, and is dropped."""
        frames = [rows.frame.drop_duplicates() for rows in self.chunks(table, None)]
        return Rows(f"{self.path}, {table}.txt", frames[0] if frames else pd.DataFrame())

    def tolerate(self, faults: list[str]) -> None:
        """Mention the first of some faults that leave the service as it is."""
        self.notes += [fault + " So do other rows." * (len(faults) > 1) for fault in faults[:1]]

    def report(self) -> list[str]:
        """The tables and columns that were taken, and those that were not."""
        lines = []
        for table, names in self.headings.items():
            known = " ".join(COLUMNS[table]).split()
            rest = ", ".join(name for name in names if name and name not in known)
            taken = ", ".join(name for name in names if name in known)
            lines.append(f"{self.path.name}, {table}.txt: took {taken}." + f" Did not use {rest}." * bool(rest))
        unused = [PurePosixPath(file).name for table, file in self.members.items() if table not in self.headings]
        return lines + [f"{self.path.name}: did not use {some_of(unused, 30)}."] * bool(unused)


def _members(path: Path, sizes: dict[str, int]) -> dict[str, str]:
    """The tables of the one folder that has a feed, wherever it lies, once they are known to fit."""
    files = {PurePosixPath(name): name for name in sizes}
    folders = sorted({file.parent for file in files if file.name.lower() == "stop_times.txt"})
    folders = [folder for folder in folders if not folder.parts] or folders
    if len(folders) > 1:
        raise InputError(f"{path}: it holds several feeds: {some_of(list(map(str, folders)))}. Give each by itself.")
    members = {
        file.name.lower().removesuffix(".txt"): name
        for file, name in sorted(files.items())
        if [file.parent] == (folders or [PurePosixPath()]) and not file.name.startswith(".")
    }
    if missing := [" or ".join(f"{name}.txt" for name in names) for names in NEEDED if not members.keys() & names]:
        found = some_of(sorted(sizes)) or "nothing"
        raise InputError(f"{path}: it is not a whole GTFS feed. It lacks {', '.join(missing)}, and has {found}.")
    read = {table: sizes[name] for table, name in members.items() if table in COLUMNS}
    limits = [("its tables unpack", sum(read.values()), MAX_FEED_BYTES)]
    limits += [(f"{table}.txt unpacks", size, MAX_TABLE_BYTES) for table, size in read.items() if table not in STREAMED]
    for what, size, limit in limits:
        if size > limit:
            raise InputError(
                f"{path}: {what} to {size / 1e6:,.0f} MB, and the limit is {limit / 1e6:,.0f} MB. "
                "Cut the feed down to your region."
            )
    return members


@contextmanager
def open_feed(path: Path, encoding: str = "utf-8") -> Iterator[Feed]:
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"The encoding {encoding!r} is unknown. Try cp1252 or utf-16.") from None
    if path.is_dir():
        files = path.glob("*" if (path / "stop_times.txt").exists() else "**/*")
        sizes = {file.relative_to(path).as_posix(): file.stat().st_size for file in files if file.is_file()}
        yield Feed(path, _members(path, sizes), lambda name: (path / name).open("rb"), encoding)
        return
    if not path.is_file():
        raise InputError(f"{path}: there is no such file or folder.")
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise InputError(f"{path}: it is not a zip file, or is damaged. Give a feed's zip or its folder.") from None
    with archive:
        sizes = {member.filename: member.file_size for member in archive.infolist() if not member.is_dir()}
        yield Feed(path, _members(path, sizes), archive.open, encoding)
