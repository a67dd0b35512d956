"""The set X of plans that obey the limits, and the exact projection onto it.

Links that must have equal capacity form a group. In group capacities, X is a box cut by the budget.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from netdesign.arrays import Flags, Floats, Ints, sum_by
from netdesign.errors import InputError, some_of
from netdesign.model.settings import LimitSettings

ROUNDING = 1e-9  # relative slack for numbers that users typed or added up in another order


@dataclass(frozen=True)
class Limits:
    settings: LimitSettings
    link_ids: list[str]
    link_cost: Floats  # (L,)
    existing: Floats
    maximum: Floats
    link: Ints  # (G,) the one or two links of each group; unlimited links are in none
    partner: Ints
    unit_cost: Floats  # (G,)
    floor: Floats
    ceiling: Floats
    spare_budget: float  # what is left after raising every group to its floor

    def added(self, capacity: Floats) -> Floats:
        return np.subtract(capacity, self.existing, out=np.zeros(len(capacity)), where=capacity > self.existing)

    def link_costs(self, capacity: Floats) -> Floats:
        return np.where(self.link_cost > 0, self.added(capacity), 0.0) * self.link_cost

    def spending(self, level: Floats) -> float:
        """The cost of group capacities above their floors."""
        return float(self.unit_cost @ (level - self.floor))

    def on_links(self, level: Floats) -> Floats:
        capacity = self.existing.copy()
        capacity[self.link] = capacity[self.partner] = level
        return capacity

    def project(self, level: Floats, metric: Floats | float = 1.0) -> Floats:
        """The nearest point of the box within the budget, in the norm Σ (difference)² / metric."""
        inside = np.minimum(np.maximum(level, self.floor), self.ceiling)
        if self.spare_budget == np.inf or self.spending(inside) <= self.spare_budget:
            return inside
        # Spending is piecewise linear in the budget's multiplier, with two kinks per group.
        paid = self.unit_cost > 0
        pace = metric * self.unit_cost
        slope = (pace * self.unit_cost)[paid]
        leaves_ceiling = np.maximum((level - self.ceiling)[paid] / pace[paid], 0.0)
        meets_floor = np.maximum((level - self.floor)[paid] / pace[paid], 0.0)
        kinks = np.concatenate([leaves_ceiling, meets_floor])
        order = np.argsort(kinks, kind="stable")
        falling = np.maximum(np.cumsum(np.concatenate([slope, -slope])[order])[:-1], 0.0)
        saved = np.concatenate([[0.0], np.cumsum(falling * np.diff(kinks[order]))])
        multiplier = np.interp(self.spending(inside) - self.spare_budget, saved, kinks[order])
        return self.shrink(np.minimum(np.maximum(level - multiplier * pace, self.floor), self.ceiling))

    def shrink(self, level: Floats) -> Floats:
        """Scale what is bought down to the budget, a hair under it so that any order of adding up fits."""
        spent, allowed = self.spending(level), self.spare_budget * (1 - 1e-13)
        if spent <= allowed:
            return level
        return np.where(self.unit_cost > 0, self.floor + (level - self.floor) * (allowed / spent), level)

    def project_links(self, capacity: Floats) -> Floats:
        """The Euclidean projection of link capacities onto X, vehicles and delays aside."""
        mean = (capacity[self.link] + capacity[self.partner]) / 2
        return self.on_links(self.project(mean, np.where(self.link == self.partner, 1.0, 0.5)))

    def round_up(self, level: Floats) -> Floats:
        """The least group capacities from the floor up, in whole vehicles, that hold `level`."""
        level, unit = np.maximum(level, self.floor), self.settings.capacity_unit
        return self.floor + unit * np.ceil((level - self.floor) / unit - ROUNDING) if unit else level

    def broken(self, capacity: Floats, delay: Floats | None = None) -> list[str]:
        """Each limit that link capacities break, in words. `delay` is each link's longest, in minutes."""
        settings, found = self.settings, []

        def note(limit: str, where: Flags, problem: str) -> None:
            if where.any():
                found.append(f"{limit}: {problem} on link {some_of([self.link_ids[i] for i in np.flatnonzero(where)])}")

        note("existing_capacity", capacity < self.existing * (1 - ROUNDING), "less capacity than is there")
        note("max_capacity", capacity > self.maximum * (1 + ROUNDING), "more capacity than is allowed")
        cost = self.link_costs(capacity).sum()
        if settings.budget is not None and cost > settings.budget * (1 + ROUNDING):
            found.append(f"budget: the plan costs {cost:,.6g}, and the budget is {settings.budget:,.6g}")
        unequal = np.zeros(len(capacity), dtype=bool)
        unequal[self.link] = ~np.isclose(capacity[self.link], capacity[self.partner], rtol=ROUNDING, atol=0)
        note("two_way", unequal, "the opposite direction has another capacity")
        if settings.capacity_unit:
            vehicles = np.nan_to_num(self.added(capacity) / settings.capacity_unit, posinf=0.0)
            note("capacity_unit", np.abs(vehicles - np.round(vehicles)) > 1e-6, "part of a vehicle is added")
        if settings.max_delay is not None and delay is not None:
            note("max_delay", delay > settings.max_delay + ROUNDING, f"delays of up to {delay.max():.3g} minutes")
        return found


def _opposite_links(links: pd.DataFrame) -> Ints:
    """Each directed link's opposite, or itself. Among parallel links, the most alike are opposites."""
    partner = np.arange(len(links))
    between = defaultdict(list)
    for link, (start, end, directed) in enumerate(links[["from_node_id", "to_node_id", "directed"]].to_numpy()):
        if directed:
            between[start, end].append(link)
    unlimited = np.isinf(links["existing_capacity"].to_numpy())
    time, name = links["travel_time"].to_numpy(), links["name"].to_numpy()
    for (start, end), forward in between.items():
        backward = between.get((end, start), []) if start < end else []
        unlike = [
            (unlimited[a] != unlimited[b], name[a] != name[b], abs(time[a] - time[b]), a, b)
            for a in forward
            for b in backward
        ]
        for *_, a, b in sorted(unlike):
            if partner[a] == a and partner[b] == b:
                partner[a], partner[b] = b, a
    return partner


def build_limits(links: pd.DataFrame, settings: LimitSettings) -> Limits:
    """The limits of a scenario. Limits that no plan can obey raise an error that names them."""
    ids = links["link_id"].tolist()
    cost, existing, maximum = (
        links[name].to_numpy() for name in ("capacity_cost", "existing_capacity", "max_capacity")
    )
    opposite = _opposite_links(links) if settings.two_way else np.arange(len(links))
    faults = []

    def conflict(limits: str, where: Flags, problem: str) -> None:
        if where.any():
            pairs = [f"{ids[i]} and {ids[opposite[i]]}" for i in np.flatnonzero(where)]
            faults.append(f"{limits} contradict each other on links {some_of(pairs)}: {problem}.")

    limited = np.isfinite(existing)
    lowest, highest = np.maximum(existing, existing[opposite]), np.minimum(maximum, maximum[opposite])
    forced = np.subtract(lowest, existing, out=np.zeros(len(ids)), where=np.isfinite(lowest))
    conflict("two_way and existing_capacity", limited & np.isinf(lowest), "only one direction is unlimited")
    conflict(
        "two_way, existing_capacity and max_capacity",
        np.isfinite(lowest) & (lowest > maximum),
        "one direction already has more than the other may have",
    )
    if unit := settings.capacity_unit:
        conflict(
            "two_way, existing_capacity and capacity_unit",
            np.abs(forced / unit - np.round(forced / unit)) > ROUNDING,
            "the directions differ by part of a vehicle",
        )
    forced_cost, budget = float(cost @ forced), np.inf if settings.budget is None else settings.budget
    if forced_cost > budget * (1 + ROUNDING):
        faults.append(
            f"budget and two_way contradict each other: matching the existing_capacity of opposite links costs "
            f"{forced_cost:,.6g}, and the budget is {budget:,.6g}."
        )
    if faults:
        raise InputError(*(f"{fault} Relax one of them." for fault in faults))

    link = np.flatnonzero(limited & (opposite >= np.arange(len(ids))))
    floor, ceiling = lowest[link], highest[link]
    if unit:
        ceiling = np.minimum(ceiling, floor + unit * np.floor((ceiling - floor) / unit + ROUNDING))
    unit_cost = sum_by(np.minimum(opposite, np.arange(len(ids))), cost, len(ids))[link]
    spare = max(budget - forced_cost, 0.0)
    if spare == 0:
        ceiling = np.where(unit_cost > 0, floor, ceiling)
    return Limits(settings, ids, cost, existing, maximum, link, opposite[link], unit_cost, floor, ceiling, spare)
