"""Zones as points with residents and jobs, whatever the network that will serve them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from netdesign.arrays import Floats, Ints, Texts
from netdesign.errors import InputError, some_of
from netdesign.importers.clusters import cluster
from netdesign.model.drawing import node_points, on_sphere
from netdesign.model.table import Table, texts

FARTHEST_KM = 10.0
SIZES = ["population", "jobs"]


@dataclass(frozen=True)
class Zones:
    """`table` has zone_id, name, x_coord and y_coord in degrees; and population and jobs, where they are known."""

    table: pd.DataFrame
    source: str = "zones"
    notes: tuple[str, ...] = ()
    merged_into: Mapping[str, str] = field(default_factory=dict)  # by the user's zone id

    def __len__(self) -> int:
        return len(self.table)

    @property
    def ids(self) -> Texts:
        return np.asarray(self.table["zone_id"].to_numpy(object))

    @property
    def points(self) -> Floats:
        return node_points(self.table)

    @property
    def sizes(self) -> list[str]:
        return [column for column in SIZES if column in self.table and self.table[column].any()]

    def weights(self, trips: Table | None = None) -> Floats:
        """How much each zone matters: its residents and jobs, or else the trips that start and end in it."""
        if self.sizes:
            return np.asarray(self.table[self.sizes].sum(axis=1).to_numpy(float))
        if trips is None:
            return np.ones(len(self))
        volume = pd.Series(replace(trips, faults=[], notes=[]).numbers("volume")).clip(0, np.finfo("f").max)
        ends = [volume.groupby(self.relabel(trips).text(end)).sum() for end in ("o_zone_id", "d_zone_id")]
        return np.asarray(sum(end.reindex(self.ids, fill_value=0.0) for end in ends))

    def merged(self, most: int | None, trips: Table | None = None) -> "Zones":
        """At most `most` zones, smaller where more people are. Each has the id and place of its central member."""
        if most is not None and most < 2:
            raise InputError(f"max_zones is {most}. Give 2 or more.")
        if most is None or len(self) <= most:
            return self
        hearts, groups = cluster(self.points, self.weights(trips), most)
        note = (
            f"Merged {len(self):,} zones into {most:,}, adding up their residents, jobs and trips. "
            "Each keeps the id of its central zone."
        )
        return self.grouped(groups, self.table.iloc[hearts], note)

    def grouped(self, groups: Ints, places: pd.DataFrame, note: str) -> "Zones":
        """Zones at `places`, each standing for the zones whose entry in `groups` is its position."""
        sums = self.table[self.sizes].groupby(groups).sum().reindex(range(len(places)), fill_value=0.0)
        table = places[["zone_id", "name", "x_coord", "y_coord"]].reset_index(drop=True).join(sums)
        now = dict(zip(self.ids, table["zone_id"].to_numpy(object)[groups], strict=True))
        merged_into = {given: now[zone] for given, zone in self.merged_into.items()} or now
        return Zones(table, self.source, (*self.notes, note), merged_into)

    def relabel(self, trips: Table) -> Table:
        """Demand between the user's zones as demand between these. Its rows and other columns are kept."""
        ends = {
            end: texts(self.merged_into.get(zone, zone) for zone in trips.text(end))
            for end in ("o_zone_id", "d_zone_id")
            if end in trips.cells
        }
        return replace(trips, cells=trips.cells | ends)

    def nearest(self, places: Floats, what: str, farthest_km: float = FARTHEST_KM) -> tuple[Ints, Floats]:
        """Each zone's nearest of `places`, and the kilometres to it. `what` names them if a zone is too far."""
        tree = KDTree(on_sphere(places))
        km, nearest = tree.query(on_sphere(self.points))
        if (far := km > farthest_km).any():
            swapped = (tree.query(on_sphere(self.points[far, ::-1]))[0] <= farthest_km).all()
            cause = (
                "Their longitude and latitude are swapped."
                if swapped
                else "Remove them, use a larger map, or check --zones-crs."
            )
            raise InputError(
                f"{self.source}: these zones are up to {km.max():,.0f} km from {what}, and the limit is "
                f"{farthest_km:.0f} km: {some_of(self.ids[far].tolist())}. {cause}"
            )
        return nearest, km
