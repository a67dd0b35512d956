"""Small GTFS feeds. Stops A to E lie 1, 3, 4 and 5 hundredths of a degree north of A."""

import zipfile

WEEK = "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date\n"
CALLS = "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n"
STOPS = {"A": 37.30, "B": 37.31, "C": 37.33, "D": 37.34, "E": 37.35}
PLAIN = {
    "agency": "agency_name,agency_url,agency_timezone\nTown Buses,https://buses.example.org,Europe/Madrid\n",
    "stops": "stop_id,stop_name,stop_lat,stop_lon\n" + "".join(f"{s},Stop {s},{y},-6\n" for s, y in STOPS.items()),
    "routes": "route_id,route_short_name,route_long_name,route_type,route_color\nR,1,North,3,00FF7F\n",
    "calendar": WEEK + "week,1,1,1,1,1,0,0,20240101,20240131\n",
}


def trips(*runs, header="route_id,service_id,trip_id"):
    """Each run is "A 7:00 B - C 7:12", after its row of trips.txt and a bar if that is not "R,week"."""
    listed, calls = [header + "\n"], [CALLS]
    for number, run in enumerate(runs):
        row, _, times = run.rpartition("|")
        route, service, *rest = (row or "R,week").split(",")
        listed.append(",".join([route, service, f"t{number}", *rest]) + "\n")
        words = times.split()
        for position, (stop, time) in enumerate(zip(words[::2], words[1::2], strict=True)):
            time = "" if time == "-" else f"{time}:00"
            calls.append(f"t{number},{time},{time},{stop},{position + 8}\n")
    return {"trips": "".join(listed), "stop_times": "".join(calls)}


def write(path, inside="", **tables):
    """A zip of the plain feed with these tables instead. None leaves one out."""
    tables = PLAIN | trips("A 7:00 B 7:04 C 7:12", "C 7:30 B 7:38 A 7:42") | tables
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in tables.items():
            if text is not None:
                archive.writestr(f"{inside}{name}.txt", text)
    return path
