"""How time and memory grow with the number of cases: default runs on a generated city."""

import numpy as np
from city import generate
from common import isolated, options, publish

import netdesign


def measure(count):
    cases = {
        f"case {n}": {"demand_factor": float(f), "reverse": n % 2 == 1}
        for n, f in enumerate(np.linspace(0.8, 1.2, count))
    }
    scenario = generate(10, 30).with_settings({"format_version": 2, "cases": cases, "limits.two_way": True})
    before = netdesign.solve(netdesign.load("paper-3node")).summary["peak_memory_mb"]
    summary = netdesign.solve(scenario, sensitivity=False).summary
    memory = summary["peak_memory_mb"] - before
    return (
        count,
        f"{summary['seconds']:.1f}",
        f"{summary['seconds'] / count:.1f}",
        f"{memory:.0f}",
        f"{summary['utility']:,.0f}",
    )


if __name__ == "__main__":
    header = ["Cases", "Seconds", "Seconds per case", "MB above the smallest run", "Utility"]
    publish("cases", header, (isolated(measure, count) for count in (2, 5, 10)), options(__doc__).write)
