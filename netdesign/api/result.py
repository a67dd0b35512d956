"""What `solve` and `evaluate` return."""

import copy
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from netdesign.api.scenario import Scenario, graph_with
from netdesign.errors import InputError
from netdesign.io.atomic import replacing
from netdesign.io.exports import geodataframe, write_data
from netdesign.model.outcome import Outcome
from netdesign.report.pages import notebook_summary, result_page
from netdesign.report.words import terminal_summary

if TYPE_CHECKING:
    import geopandas
    import networkx as nx
    from matplotlib.figure import Figure

RESULT_FILES = (
    *(
        "summary.json",
        "plan.csv",
        "pairs.csv",
        "routes.csv",
        "flows.csv",
        "projects.csv",
        "lines.csv",
        "patterns.csv",
        "layout.json",
    ),
    *("plan.geojson", "plan.gpkg", "plan.xlsx", "report.html"),
)


class Result:
    """A plan and what it is worth. Its tables are copies, with the columns of the files of the same name."""

    def __init__(self, scenario: Scenario, outcome: Outcome) -> None:
        self._outcome = outcome
        summary = outcome.summary
        self.scenario: Scenario = scenario
        self.utility: float = summary["utility"]
        self.utility_error: float = summary["utility_error"]
        self.revenue: float = summary["revenue"]
        self.cost: float = summary["cost"]
        self.riders: float = summary["riders"]
        self.status: str = summary["status"]

    def __repr__(self) -> str:
        return f"<Result {self._outcome.summary['scenario']}: utility {self.utility:,.6g} ± {self.utility_error:.2g}>"

    def __str__(self) -> str:
        return terminal_summary(self._outcome)

    def _repr_html_(self) -> str:
        return notebook_summary(self._outcome)

    @property
    def summary(self) -> dict[str, Any]:
        return copy.deepcopy(self._outcome.summary)

    @property
    def plan(self) -> pd.DataFrame:
        return self._outcome.tables["plan"].copy()

    @property
    def pairs(self) -> pd.DataFrame:
        return self._outcome.tables["pairs"].copy()

    @property
    def routes(self) -> pd.DataFrame:
        if self._outcome.routes is None:
            raise InputError("This kind of result has no routes.")
        return self._outcome.routes()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table by its file's stem, such as "projects", "flows" and "lines"."""
        return {name: table.copy() for name, table in self._outcome.tables.items()}

    def to_geodataframe(self) -> "geopandas.GeoDataFrame":
        """`plan` with its lines: in longitude and latitude, or as a diagram if the scenario has no crs."""
        return geodataframe(self._outcome)

    def to_graph(self) -> "nx.MultiDiGraph":
        """The scenario's graph with an edge for each row of `plan`, which carries that row."""
        plan = self._outcome.tables["plan"]
        given = self.scenario.links.set_index("link_id").loc[plan["link_id"]].reset_index()
        return graph_with(self.scenario, given.assign(**plan))

    def plot(self, colour: str = "delay") -> "Figure":
        """A map with width for capacity, and `colour` for "delay" or "load_factor"."""
        from netdesign.report.figure import plan_figure

        return plan_figure(self._outcome, colour)

    def save(
        self, folder: str | os.PathLike[str], *, routes: bool = False, gpkg: bool = False, xlsx: bool = False
    ) -> None:
        """Write the result folder. An earlier result there is replaced whole, or stays whole on failure."""
        with replacing(Path(folder), RESULT_FILES) as stage:
            write_data(self._outcome, stage, routes, gpkg, xlsx)
            (stage / "report.html").write_text(result_page(self._outcome), "utf-8")
