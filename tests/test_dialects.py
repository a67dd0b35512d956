"""GMNS and AequilibraE tables, and what `init` makes of a folder."""

from functools import partial

import networkx as nx
import pandas as pd
import pytest
from towns import TOML, by_pair, found, unused, write_town

import netdesign

ROAD = "from_node_id,to_node_id,travel_time\n1,2,3\n2,3,4\n3,4,20\n4,1,5\n"
PLACES = "node_id,x_coord,y_coord\n1,-5.99,37.38\n2,-5.98,37.38\n3,-5.97,37.38\n4,-5.87,37.38\n"
BOTH_WAYS = "o,d,trips\n1,3,100\n3,1,100\n"


@pytest.fixture
def town(tmp_path):
    return partial(write_town, tmp_path)


def test_aequilibrae_directions_and_sides(town, tmp_path):
    links = "link_id,a_node,b_node,direction,modes,travel_time_ab,travel_time_ba\n"
    links += "1,1,2,0,ct,3,30\n2,2,3,0,c,4,4\n3,1,3,-1,c,,50\n"
    folder = town(link=links, demand=BOTH_WAYS)
    netdesign.save(scenario := netdesign.load(folder), tmp_path / "copy")
    assert by_pair(folder, "alt_time") == by_pair(tmp_path / "copy", "alt_time") == {("1", "3"): 7, ("3", "1"): 34}
    assert scenario.links.set_index("link_id")["from_node_id"].to_dict() == {"1": "1", "2": "2", "3": "3", "1_ba": "2"}


def test_another_table_s_direction_is_read_only_when_named(town):
    links = "from,to,travel_time,direction\n1,3,5,0\n"
    assert "direction is ignored" in found(town(link=links), "warnings") and unused(town(link=links)) == {"direction"}
    named = town(TOML + '[columns.link]\ndirection = "direction"', link=links, demand=BOTH_WAYS)
    assert by_pair(named, "alt_time") == {("1", "3"): 5, ("3", "1"): 5}


@pytest.mark.parametrize(
    ("ends", "column", "path", "road"),
    [("from,to", "allowed_uses", '"WALK, BIKE"', "auto;walk"), ("a_node,b_node", "modes", "wb", "cw")],
)
def test_no_capacity_goes_on_a_footpath(town, ends, column, path, road):
    folder = town(link=f"{ends},travel_time,{column}\n1,3,1,{path}\n1,2,1,{road}\n2,3,1,\n")
    assert netdesign.load(folder).links["max_capacity"].tolist() == [0, float("inf"), float("inf")]


@pytest.mark.parametrize(("unit", "minutes"), [("km/hr", 6), ("KPH", 6), ("mi/h", 6 / 1.609344), ("m/s", 6 / 3.6)])
def test_gmns_speeds_shapes_and_missing_values(town, unit, minutes):
    links = "from_node_id,to_node_id,directed,length,free_speed,travel_time,geometry\n"
    links += '1,3,NaN,1,10,NaN,"{""type"":""LineString"",""coordinates"":[[0,0],[1,2]]}"\n3,1,true,1,NaN,2,NaN\n'
    scenario = netdesign.load(town(link=links, config=f"long_length,speed\nkilometres,{unit}\n"))
    assert scenario.links["travel_time"].tolist() == pytest.approx([minutes, 2])
    assert scenario.links["geometry"][0].wkt == "LINESTRING (0 0, 1 2)"


@pytest.mark.parametrize(
    "zones",
    [
        "zone_id,x_coord,y_coord\n1,-5.971,37.381\n2,-5.87,37.38\n",
        'zone_id,boundary\n1,"POLYGON ((-5.975 37,-5.9 37,-5.9 38,-5.975 38,-5.975 37))"\n2,POINT (-5.87 37.38)\n',
        "zone_id,node_id\n1,3\n2,4\n",
    ],
)
def test_a_zone_table_places_the_zones(town, zones):
    folder = town(node=PLACES, link=ROAD, demand="o,d,trips\n1,2,100\n", zone=zones)
    assert by_pair(folder, "alt_time") == {("1", "2"): 20}


def test_a_zone_table_without_places_is_a_warning(town):
    folder = town(node=PLACES, link=ROAD, zone="zone_id,name\n1,Port\n3,Hill\n")
    assert "zone.csv is not read" in found(folder, "warnings")


@pytest.mark.parametrize("zones", [",,1,2", "1,2,2,2"])
def test_init_does_not_move_trips_for_a_stray_zone(town, cli, zones):
    nodes = "node_id,zone_id\n" + "".join(f"{node},{zone}\n" for node, zone in enumerate(zones.split(","), 1))
    folder = town(scenario=None, node=nodes, link=ROAD, demand="o,d,trips\n1,2,100\n1,3,1\n")
    assert "two readings" in cli("init", folder, expect=2).err and not (folder / "scenario.toml").exists()
    cli("init", folder, "--column", "node.zone_id=")
    assert len(by_pair(folder)) == 2


def test_init_takes_nodes_as_zones_where_nothing_moves(town, cli):
    folder = town(scenario=None, node="node_id,zone_id\n1,1\n2,\n3,\n4,\n", link=ROAD)
    assert "every node is a zone" in cli("init", folder).out


@pytest.mark.parametrize(("maker", "minutes"), [("OSMnx 2.0.1", 2), ("my own script", 120)])
def test_only_osmnx_times_are_seconds(maker, minutes):
    graph = nx.DiGraph([(1, 2, {"travel_time": 120, "capacity_cost": 1})], created_with=maker)
    demand = pd.DataFrame({"o": [1], "d": [2], "trips": [1], "fare": [1], "alt_time": [1]})
    assert netdesign.Scenario(graph, demand, {"choice.time_sensitivity": 1}).links["travel_time"][0] == minutes


def test_a_column_of_zones_under_another_name_is_not_passed_over(town, cli):
    files = {"node": "node_id,TAZ_2020\n1,\n2,\n3,1\n4,2\n", "link": ROAD, "demand": "o,d,trips\n1,2,100\n"}
    assert "node_id or their TAZ_2020" in found(town(**files), "warnings")
    folder = town(scenario=None, **files)
    (folder / "scenario.toml").unlink(missing_ok=True)
    assert "node_id or their TAZ_2020" in cli("init", folder, expect=2).err
    cli("init", folder, "--column", "node.zone_id=TAZ_2020")
    assert by_pair(folder, "alt_time") == {("1", "2"): 26}
