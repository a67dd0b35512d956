"""A small result of each kind, for pages and comparisons. None needs a search."""

from functools import cache

import numpy as np
import pandas as pd
from builders import write_folder

import netdesign

LINE_FILES = {
    "scenario.toml": 'format_version = 2\nkind = "lines"\ncrs = "EPSG:4326"\ncurrency = "EUR"\nperiod = "hour"\n'
    "[choice]\ntime_sensitivity = 0.1\n[defaults]\nvehicle_capacity = 80\nvehicle_cost = 40\nlayover = 0\n",
    "line.csv": "line_id,name,frequency,colour\nr,Roja,4,CC0000\nv,Verde,6,\n",
    "pattern.csv": "line_id,stops,times\nr,A;B;C,10;5\nr,C;B;A,5;10\nv,A;B,10\nv,B;A,10\n",
    "demand.csv": "o_zone_id,d_zone_id,volume,fare,alt_time\nA,B,500,1,30\nA,C,200,1,40\nC,A,100,1,40\n",
}


def lines_scenario(folder):
    write_folder(folder, link=None)
    for name, text in LINE_FILES.items():
        (folder / name).write_text(text, "utf-8")
    return netdesign.load(folder)


def headways(**minutes):
    return pd.DataFrame({"line_id": list(minutes), "headway": list(minutes.values())})


@cache
def seville_plan(scale=1.0):
    """Ample capacity, different on each link, and none to or from Bellavista."""
    scenario = netdesign.load("seville")
    links, far = scenario.links, scenario.nodes.set_index("name").loc["Bellavista", "node_id"]
    is_open = (links["from_node_id"] != far) & (links["to_node_id"] != far)
    return netdesign.evaluate(scenario, is_open.to_numpy() * scale * np.linspace(5000, 9350, 88), sensitivity=False)


@cache
def road_plan():
    """The East bypass of seville-roads, with two lanes each way."""
    scenario = netdesign.load("seville-roads")
    bypass = scenario.links.loc[scenario.links["project_id"] == "east-bypass", "link_id"]
    return netdesign.evaluate(scenario, dict.fromkeys(bypass, 1800))
