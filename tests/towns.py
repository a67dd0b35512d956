"""A town of three nodes, whose files the tests of reading replace one at a time."""

import pytest
from builders import write_folder

import netdesign

TOML = """length_unit = "km"
[choice]
time_sensitivity = 0.25
[defaults]
capacity_cost_per_minute = 0.05
fare_base = 2
alt_time_factor = 1
"""
LINKS = "from,to,travel_time\n1,2,3\n2,1,3\n2,3,4\n3,2,4\n"
TRIPS = "o,d,trips\n1,3,100\n"


def write_town(folder, scenario=TOML, node=None, link=LINKS, demand=TRIPS, **others):
    write_folder(folder, scenario=scenario, node=node, link=link, demand=demand)
    for name, text in others.items():
        (folder / f"{name}.csv").write_text(text)
    return folder


def by_pair(folder, column="volume"):
    return netdesign.load(folder).demand.set_index(["o_zone_id", "d_zone_id"])[column].to_dict()


def refusal(folder):
    with pytest.raises(netdesign.InputError) as error:
        netdesign.load(folder)
    return error.value


def found(folder, key):
    return " ".join(netdesign.check(netdesign.load(folder))[key])


def unused(folder):
    return {name for read in netdesign.check(netdesign.load(folder))["read"] for name in read["unused"]}
