"""netdesign beside Ipopt, for design, and beside Clarabel, for scoring a plan. One evaluator scores every plan."""

import conic
import kkt
import numpy as np
import pandas as pd
from common import DOCS, load, options, publish
from matplotlib.figure import Figure

import netdesign


def design_rows(curves):
    for name in ("paper-3node", "paper-9node", "paper-seville"):
        scenario = netdesign.load(name)
        iterates = kkt.design(scenario)
        ours, blocc = (
            netdesign.solve(scenario, method=method, sensitivity=False).summary for method in ("auto", "blocc")
        )
        sampled = [iterates[i] for i in np.unique(np.geomspace(1, len(iterates), 60).round().astype(int)) - 1]
        scored = [(seconds, netdesign.evaluate(scenario, plan, sensitivity=False).utility) for seconds, plan in sampled]
        seconds, utility = scored[-1]
        curves["Ipopt"] = scored
        for label, summary in (("netdesign", ours), ("netdesign, BLOCC alone", blocc)):
            history = [(point["seconds"], point["utility"]) for point in summary["history"]]
            curves[label] = [*history, (summary["seconds"], summary["utility"])]
        passed = next((f"{at:.3f}" for at, best in curves["netdesign"] if best >= utility), "never")
        times = f"{ours['seconds']:.2f}", f"{utility:.4f}", f"{seconds:.2f}", f"{seconds / ours['seconds']:.1f}", passed
        yield name, f"{ours['utility']:.4f}", *times


def scoring_rows(cities):
    for name, with_clarabel in (("anaheim", True), ("mumford3", True), ("chicago-sketch", False)):
        if scenario := load(name, cities):
            plan = pd.read_csv(cities / name / "tight-plan.csv", dtype={"link_id": str}).set_index("link_id")[
                "capacity"
            ]
            ours = netdesign.evaluate(scenario, plan, sensitivity=False).summary
            peer = ("not run", "", "", "")
            if with_clarabel:
                utility, _, seconds = conic.score(scenario, plan[scenario.links["link_id"]])
                difference = abs(utility - ours["utility"]) / ours["revenue"]
                peer = f"{utility:,.2f}", f"{seconds:.1f}", f"{seconds / ours['seconds']:.0f}", f"{difference:.0e}"
            yield name, f"{ours['utility']:,.2f} ± {ours['utility_error']:.2g}", f"{ours['seconds']:.2f}", *peer


def plot(curves, path):
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Seconds", ylabel="Best utility so far", title="paper-seville")
    for label, points in curves.items():
        seconds, utility = np.array(points).T
        axes.step(seconds, np.maximum.accumulate(np.maximum(utility, 0)), where="post", label=label)
    axes.legend()
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    given, curves = options(__doc__), {}
    header = [
        "Scenario",
        "Our utility",
        "Our s",
        "Ipopt's utility",
        "Ipopt's s",
        "Ratio of times",
        "We pass its utility at, s",
    ]
    publish("ipopt", header, design_rows(curves), given.write)
    plot(curves, DOCS / "utility-against-time.png" if given.write else "utility-against-time.png")
    if given.cities:
        header = [
            "Tight plan of",
            "Our utility",
            "Our s",
            "Clarabel's",
            "Clarabel's s",
            "Ratio of times",
            "Difference / revenue",
        ]
        publish("clarabel", header, scoring_rows(given.cities), given.write)
