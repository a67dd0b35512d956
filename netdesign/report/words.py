"""A result in plain words, for the terminal and the pages alike."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from netdesign.model.drawing import Drawing
from netdesign.model.outcome import Outcome
from netdesign.model.words import number, percent

ENDINGS = {
    "converged": "ran until its answer had settled",
    "work_limit": "did its usual amount of work",
    "time_limit": "used the time it was given",
    "interrupted": "was interrupted",
}


def money(summary: Mapping[str, Any], value: float, signed: bool = False) -> str:
    return f"{number(value, signed)} {summary['settings'].get('currency', '')}".strip()


def link_labels(links: pd.DataFrame, drawing: Drawing) -> list[str]:
    names = drawing.node_names
    ends = zip(links["from_node_id"], links["to_node_id"], strict=True)
    return [f"{names.get(start, start)} → {names.get(end, end)}" for start, end in ends]


def accounts(outcome: Outcome) -> list[tuple[str, str]]:
    return [(f.label, percent(f.value) if f.unit == "%" else number(f.value)) for f in outcome.figures]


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
    rows = accounts(outcome)
    rows += [("Limit broken", limit) for limit in summary["broken_limits"]]
    rows.append(("Method", f"{', '.join(summary['methods_used'])}; {summary['seconds']:.2f} s; {summary['status']}"))
    title = summary["scenario"] + " (modelled demand)" * summary["modelled_demand"]
    return "\n".join([title, *outcome.headline, "", *(f"  {a:<35}{b}" for a, b in rows)])
