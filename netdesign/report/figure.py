"""A plan as a matplotlib figure."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from netdesign.arrays import Floats
from netdesign.errors import InputError
from netdesign.model.outcome import Outcome
from netdesign.model.words import number
from netdesign.report.words import money

COLOUR_LABELS = {"delay": "Delay, minutes", "load_factor": "Flow over capacity"}
RAMP = LinearSegmentedColormap.from_list("delay", ["#2b7bba", "#3fa796", "#e3b505", "#e8702a", "#b5172f"])
MAP_POINTS = 370  # about the side of the axes


def _to_the_right(line: Floats, distance: float) -> Floats:
    along = np.gradient(line, axis=0)
    along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-300)
    return np.asarray(line + distance * along[:, ::-1] * [1, -1])


def plan_figure(outcome: Outcome, colour: str) -> Figure:
    if colour not in COLOUR_LABELS:
        raise InputError(f"colour is {colour!r}. It must be one of {', '.join(COLOUR_LABELS)}.")
    drawing, summary = outcome.drawing, outcome.summary
    links = outcome.tables["plan"][[line is not None for line in outcome.shapes]]
    lines = [np.array(line) for line in outcome.shapes if line]
    points = np.concatenate(lines)
    squeeze = np.array([np.cos(np.radians(points[:, 1].mean())) if drawing.geographic else 1.0, 1.0])
    per_point = np.ptp(points * squeeze, axis=0).max() / MAP_POINTS
    capacity = links["capacity"].to_numpy()
    sized = (capacity > 0) & np.isfinite(capacity)
    largest, widest = capacity[sized].max(initial=0.0) or 1.0, float(np.clip(70 / np.sqrt(len(lines)), 2, 7))
    width = np.where(sized, 0.6 + widest * np.where(sized, capacity, 0) / largest, 0.5)
    shifted = [_to_the_right(line * squeeze, (w / 2 + 0.3) * per_point) for line, w in zip(lines, width, strict=True)]

    figure = plt.figure(figsize=(9, 7), layout="constrained")
    axes = figure.add_subplot(aspect="equal")
    scale = ScalarMappable(Normalize(0, np.nanmax([*links[colour], 1e-9])), RAMP)
    colours = np.where(sized[:, None], scale.to_rgba(links[colour].fillna(0).to_numpy()), [0.8, 0.8, 0.8, 1.0])
    order = np.argsort(width)
    axes.add_collection(
        LineCollection([shifted[i] for i in order], linewidths=width[order], colors=colours[order].tolist())
    )
    if len(drawing.zones) <= 60:
        for zone, place in drawing.zones.items():
            x, y = place * squeeze
            axes.plot(x, y, "o", color="white", markeredgecolor="#222", markersize=6)
            box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.75}
            name = drawing.zone_names.get(zone, zone)
            axes.annotate(name, (x, y), (5, 5), textcoords="offset points", fontsize=7.5, bbox=box, parse_math=False)
    axes.autoscale()
    axes.set_axis_off()
    title = f"{summary['scenario']}: utility {money(summary, summary['utility'])}, {number(summary['riders'])} riders"
    axes.set_title(title + " (modelled demand)" * summary["modelled_demand"], parse_math=False)
    keys = [Line2D([], [], color="#555", linewidth=0.6 + widest * s, label=number(largest * s)) for s in (1, 0.25)]
    keys.append(Line2D([], [], color="0.8", linewidth=0.8, label="closed, or unlimited"))
    figure.legend(handles=keys, title="Capacity", loc="outside lower center", ncols=3, frameon=False)
    figure.colorbar(scale, ax=axes, shrink=0.5, label=COLOUR_LABELS[colour])
    return figure
