"""A result in plain words, for the terminal and the pages alike."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from netdesign.model.drawing import Drawing
from netdesign.model.outcome import Outcome

ENDINGS = {
    "converged": "ran until its answer had settled",
    "work_limit": "did its usual amount of work",
    "time_limit": "used the time it was given",
    "interrupted": "was interrupted",
}


def number(value: float | None, signed: bool = False) -> str:
    """About four significant digits, never in scientific notation."""
    if value is None or value != value:
        return "–"
    if math.isinf(value):
        return "unlimited"
    decimals = 0 if abs(value) < 5e-7 else min(max(3 - math.floor(math.log10(abs(value))), 0), 6)
    text = f"{abs(value):,.{decimals}f}"
    text = text.rstrip("0").rstrip(".") if decimals else text
    return text if text == "0" else ("-" if value < 0 else "+" * signed) + text


def percent(share: float | None) -> str:
    return "–" if share is None or share != share else f"{share:.1%}"


def money(summary: Mapping[str, Any], value: float, signed: bool = False) -> str:
    return f"{number(value, signed)} {summary['settings'].get('currency', '')}".strip()


def link_labels(links: pd.DataFrame, drawing: Drawing) -> list[str]:
    names = drawing.node_names
    ends = zip(links["from_node_id"], links["to_node_id"], strict=True)
    return [f"{names.get(start, start)} → {names.get(end, end)}" for start, end in ends]


def headline(outcome: Outcome) -> str:
    summary, added = outcome.summary, outcome.links.query("direction == 'ab'")["added_capacity"]
    period = summary["settings"].get("period", "period")
    build = f"Add capacity on {(added > 0).sum():,} of {len(added):,} links, "
    build += f"for {money(summary, summary['cost'])} per {period}."
    gain = summary["gain_over_nothing"]
    worth = f"That is {money(summary, abs(gain))} {'better' if gain >= 0 else 'worse'} than doing nothing."
    ride = f"{number(summary['riders'])} people ride, {percent(summary['mode_share'])} of all trips."
    return f"{build} {ride} {worth}" if (added > 0).any() else f"Add no capacity. {ride}"


def accounts(summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    everyone, others = summary["serving_everyone"], summary["demand_sensitivity"]
    rows = [
        ("Utility", f"{money(summary, summary['utility'])} (± {number(summary['utility_error'])})"),
        ("Fare revenue", money(summary, summary["revenue"])),
        *([("Rider benefit", money(summary, summary["rider_benefit"]))] if summary["rider_benefit"] else []),
        ("Cost", money(summary, summary["cost"])),
        ("Gain over doing nothing", money(summary, summary["gain_over_nothing"], signed=True)),
        (
            "Gain over serving everyone",
            money(summary, summary["gain_over_serving_everyone"], signed=True)
            + ("" if everyone["within_limits"] else " (which breaks the limits)"),
        ),
        ("Cost recovery from fares", percent(summary["cost_recovery"])),
        ("Riders", f"{number(summary['riders'])} (mode share {percent(summary['mode_share'])})"),
        ("Passenger minutes", number(summary["passenger_minutes"])),
        ("Trips that delays turn away", number(summary["trips_turned_away"])),
    ]
    if others is None:
        return [*rows, ("Utility at 10% less or more demand", "on request, with --sensitivity")]
    for name, other in others.items():
        loose = other["utility_error"] > 1e-3 * abs(other["utility"])
        rows.append(
            (
                f"Utility at 10% {name} demand",
                money(summary, other["utility"]) + loose * f" (± {number(other['utility_error'])})",
            )
        )
    return rows


def trip_fates(summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    names = {
        "riders": "Ride the network",
        "competing_mode": "Take the competing mode",
        "no_route": "Have no open route",
        "inside_zone": "Stay inside one zone",
        "read": "All trips read",
    }
    return [(label, number(summary["trips"][key])) for key, label in names.items()]


def terminal_summary(outcome: Outcome) -> str:
    summary = outcome.summary
    rows = [*accounts(summary), ("Trips with no open route", number(summary["trips"]["no_route"]))]
    rows += [("Limit broken", limit) for limit in summary["broken_limits"]]
    rows.append(("Method", f"{', '.join(summary['methods_used'])}; {summary['seconds']:.2f} s; {summary['status']}"))
    title = summary["scenario"] + " (modelled demand)" * summary["modelled_demand"]
    return "\n".join(
        [title, *headline(outcome).replace(". ", ".\n").splitlines(), "", *(f"  {a:<35}{b}" for a, b in rows)]
    )
