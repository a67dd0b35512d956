"""Which services run on which days. Days are ordinals, as `date.toordinal` gives them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from netdesign.arrays import Flags, Ints
from netdesign.errors import InputError, some_of
from netdesign.importers.gtfs.feed import Feed
from netdesign.io.gtfs import WEEKDAYS

# A weekday with less than this share of the busiest one's trips is a holiday, or the feed's thin end.
USUAL_SHARE = 0.8


def weekday(days: Ints | int) -> Ints:
    """Monday is 0."""
    return (np.asarray(days) - 1) % 7


def day_name(day: int) -> str:
    return f"{WEEKDAYS[weekday(day)].title()} {date.fromordinal(day)}"


@dataclass(frozen=True)
class Calendar:
    services: pd.Index
    weekly: pd.DataFrame  # service, first, last, and a column for each weekday's number
    exceptions: pd.DataFrame  # service, day, runs

    def running(self, day: int) -> Flags:
        """For each service, whether it runs."""
        weekly, runs = self.weekly, np.zeros(len(self.services), dtype=bool)
        runs[weekly["service"][weekly[int(weekday(day))] & (weekly["first"] <= day) & (day <= weekly["last"])]] = True
        today = self.exceptions[self.exceptions["day"] == day]
        runs[today["service"]] = today["runs"]
        return runs

    def trips_by_day(self, service_of_trip: Ints) -> pd.Series:
        """The number of trips on each day that has some."""
        trips = np.bincount(service_of_trip, minlength=len(self.services))
        weekly, exceptions = self.weekly, self.exceptions
        named = np.concatenate([weekly["first"], weekly["last"], exceptions["day"]])
        if not len(named):
            return pd.Series([], dtype=int)
        days = np.arange(named.min(), named.max() + 2)
        counts = np.zeros(len(days))
        for number in range(7):
            weight = trips[weekly["service"]] * weekly[number].to_numpy()
            starts = np.bincount(weekly["first"] - days[0], weight, len(days))
            ends = np.bincount(weekly["last"] + 1 - days[0], weight, len(days))
            counts += np.cumsum(starts - ends) * (weekday(days) == number)
        rule = weekly.astype(int).set_index("service").reindex(exceptions["service"], fill_value=0)
        day = exceptions["day"].to_numpy()
        usually = rule[list(range(7))].to_numpy(bool)[np.arange(len(day)), weekday(day)]
        usually &= (rule["first"].to_numpy() <= day) & (day <= rule["last"].to_numpy())
        change = trips[exceptions["service"]] * (exceptions["runs"].to_numpy(int) - usually)
        counts += np.bincount(day - days[0], change, len(days))
        return pd.Series(counts, days)[counts > 0]


def read_calendar(feed: Feed) -> Calendar:
    weeks, dates = feed.table("calendar"), feed.table("calendar_dates")
    services = pd.Index([*weeks.text("service_id"), *dates.text("service_id")], dtype=object).unique()
    weekly = pd.DataFrame(
        {"service": weeks.find("service_id", services), "first": weeks.days("start_date")}
        | {"last": weeks.days("end_date")}
        | {number: weeks.choice(name, range(2)) == 1 for number, name in enumerate(WEEKDAYS)}
    )
    exceptions = pd.DataFrame(
        {"service": dates.find("service_id", services), "day": dates.days("date")}
        | {"runs": dates.choice("exception_type", range(1, 3)) == 1}
    )
    for rows, frame, key in ((weeks, weekly, ["service"]), (dates, exceptions, ["service", "day"])):
        rows.refuse("service_id", frame.duplicated(key).to_numpy(), "an earlier row gives {} other days. Keep one.")
    return Calendar(services, weekly[weekly["first"] <= weekly["last"]], exceptions)


def days_in_words(days: Ints) -> str:
    """Such as "Monday to Friday: 2019-04-15 to 2019-04-18, 2019-04-22 to 2019-07-15"."""
    if not len(days):
        return "no day"
    numbers = np.unique(weekday(days))
    names = [WEEKDAYS[number].title() for number in numbers]
    week = f"{names[0]} to {names[-1]}" if len(names) > 2 and (np.diff(numbers) == 1).all() else ", ".join(names)
    possible = np.arange(days[0], days[-1] + 1)
    rank = np.searchsorted(possible[np.isin(weekday(possible), numbers)], days)
    runs = np.split(days, np.flatnonzero(np.diff(rank) > 1) + 1)
    spans = [" to ".join(str(date.fromordinal(day)) for day in sorted({run[0], run[-1]})) for run in runs]
    return f"{week}: {some_of(spans)}"


def usual_day(trips_by_day: Sequence[pd.Series], names: Sequence[str]) -> int:
    """The first weekday with the commonest full timetable, among the days on which every feed runs."""
    shared = pd.concat(trips_by_day, axis=1, join="inner", ignore_index=True).sort_index()
    if shared.empty:
        raise InputError(
            "There is no date on which every feed has service." if len(names) > 1 else "No date has service.",
            *(
                f"{name} runs on {days_in_words(trips.index.to_numpy())}."
                for name, trips in zip(names, trips_by_day, strict=True)
            ),
        )
    total = shared.sum(axis=1)
    working = weekday(total.index.to_numpy()) < 5
    total = total[working] if working.any() else total
    total = total[total >= USUAL_SHARE * total.max()]
    return int(total.index[total == total.mode().max()][0])
