"""How a default run's time and memory grow, on generated cities, to ten times Chicago's origins × links."""

from city import generate
from common import isolated, network_of, options, publish, timed

import netdesign

CHICAGO_WORK = 386 * 2950
SIZES = [(10, 30), (18, 100), (29, 387), (39, 650), (55, 1040)]


def measure(side, zones):
    scenario = generate(side, zones)
    network, size = network_of(scenario), netdesign.check(scenario)
    one_round = timed(lambda: network.load(network.time), 5)[1]
    summary = netdesign.solve(scenario, sensitivity=False).summary
    return (
        *(f"{count:,}" for count in (size["links"], zones, size["pairs"])),
        f"{zones * size['links'] / CHICAGO_WORK:.2f}",
        f"{1000 * one_round:.2f}",
        f"{summary['seconds']:.1f}",
        f"{summary['peak_memory_mb']:,.0f}",
        *(f"{plan['utility']:,.0f}" for plan in (summary, summary["serving_everyone"])),
        f"{summary['utility_error'] / summary['revenue']:.0e}",
    )


if __name__ == "__main__":
    header = [
        "Links",
        "Zones",
        "Pairs",
        "Work / Chicago's",
        "Round, ms",
        "Run, s",
        "Peak MB",
        "Utility",
        "Serving everyone",
        "Error / revenue",
    ]
    publish("scaling", header, (isolated(measure, *size) for size in SIZES), options(__doc__).write)
