"""A scored plan under the user's own ids: the tables and the summary of a result."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from netdesign.arrays import Floats, Ints
from netdesign.capacity.plan import Plan
from netdesign.model.scenario import Scenario


@dataclass(frozen=True)
class Outcome:
    scenario: Scenario
    plan: Plan
    summary: dict[str, Any]

    @cached_property
    def arcs(self) -> Ints:
        """The arc of each row of `links`."""
        topology = self.scenario._topology
        return np.argsort(topology.arc_link, kind="stable")[: np.count_nonzero(topology.is_real)]

    @cached_property
    def links(self) -> pd.DataFrame:
        plan, limits, settings = self.plan, self.scenario._limits, self.scenario._settings
        link = self.scenario._topology.arc_link[self.arcs]
        given, forward = self.scenario._links.iloc[link], self.arcs == link
        capacity, flow = plan.capacity[link], plan.load[self.arcs]
        delay = np.where(capacity > 0, plan.price[self.arcs] / settings.choice.time_sensitivity, np.nan)
        if (most := settings.limits.max_delay) is not None:  # undo the rounding of the change of units
            delay = np.where(np.isclose(delay, most, rtol=1e-9, atol=1e-9), most, delay)
        columns = {
            "link_id": given["link_id"].to_numpy(),
            "direction": np.where(forward, "ab", "ba"),
            "name": given["name"].to_numpy(),
            "from_node_id": np.where(forward, given["from_node_id"], given["to_node_id"]),
            "to_node_id": np.where(forward, given["to_node_id"], given["from_node_id"]),
            "capacity": capacity,
            "added_capacity": limits.added(plan.capacity)[link],
            "flow": flow,
            "load_factor": flow / np.where(capacity > 0, capacity, np.nan),
            "delay": delay,
            "cost": np.where(forward, limits.link_costs(plan.capacity)[link], 0.0),
        }
        return self._labelled(pd.DataFrame(columns))

    @cached_property
    def pairs(self) -> pd.DataFrame:
        given, riders = self.scenario._pairs, self.plan.riders
        table = given[["o_zone_id", "d_zone_id", "volume"]].assign(
            riders=riders,
            share=riders / given["volume"],
            travel_time=pair_minutes(self.scenario, self.plan),
            revenue=riders * given["fare"],
        )
        return self._labelled(table)

    @cached_property
    def routes(self) -> pd.DataFrame:
        routes, topology = self.plan.routes.select(self.plan.routes.flow > 0), self.scenario._topology
        ids = [link.replace("\\", "\\\\").replace(";", "\\;") for link in self.scenario._limits.link_ids]
        named = np.array([*ids, ""], dtype=object)[topology.arc_link[routes.arcs]].tolist()
        spans = zip(routes.start[:-1].tolist(), routes.start[1:].tolist(), strict=True)
        links = [";".join(filter(None, reversed(named[start:end]))) for start, end in spans]
        ends = self.scenario._pairs[["o_zone_id", "d_zone_id"]].iloc[routes.pair].reset_index(drop=True)
        return self._labelled(ends.assign(volume=routes.flow, links=pd.Series(links, dtype=object)))

    @cached_property
    def lines(self) -> list[list[list[float]] | None]:
        """The points of each row of `links`, in its direction of travel."""
        return list(map(self.scenario._drawing.line, self.links["link_id"], self.links["direction"]))

    def _labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(demand_source="modelled") if self.scenario._settings.modelled_demand else table


def pair_minutes(scenario: Scenario, plan: Plan) -> Floats:
    """Travel times with delays; NaN without an open route."""
    minutes = plan.pair_cost / scenario._settings.choice.time_sensitivity
    return np.where(np.isfinite(minutes), minutes, np.nan)
