"""The report's charts. Each takes plain numbers and returns a figure."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from models.heads import Array
from models.training.reproduction.experiment import COLUMNS

OURS = COLUMNS[1:]
# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE, GREY = COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#8C8C8C",
)  # fmt: skip
COLUMN_COLOURS = (GREY, ORANGE, BLUE)
DASHES = ("-", "--", "-.", ":")


def panels(rows: int, columns: int, height: float, **sharing: Any) -> tuple[Figure, Any]:
    figure = Figure(figsize=(10, height), layout="constrained")
    axes = figure.subplots(rows, columns, **sharing)
    for one in figure.axes:
        one.spines[["top", "right"]].set_visible(False)
    return figure, axes


def legend(figure: Figure) -> Figure:
    """The first panel's key, above all the panels."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside upper center", ncols=len(labels), frameon=False)
    return figure


def curves(protocols: Sequence[Mapping[str, Array]], published: tuple[int, float]) -> Figure:
    figure, axes = panels(1, 2, 3.8, sharey=True)
    lowest = min(values.min() for lines in protocols for values in lines.values())
    for one, title, lines in zip(axes, OURS, protocols, strict=True):
        for (name, values), colour, dash in zip(lines.items(), COLOURS, DASHES, strict=False):
            one.plot(np.arange(1, len(values) + 1), values, dash, color=colour, label=name)
        one.plot(*published, "k*", markersize=11, label="Published accuracy")
        one.set(title=title, xlabel="Number of features", ylim=(max(lowest - 0.1, 0), 1))
        one.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        one.grid(axis="y", alpha=0.25)
    return legend(figure)


def couples(protocols: Sequence[Mapping[str, Array]], names: Sequence[str]) -> Figure:
    figure, axes = panels(2, 4, 5.2, sharex=True, sharey=True)
    for row, title, subsets in zip(axes, OURS, protocols, strict=True):
        for one, (subset, chances) in zip(row, subsets.items(), strict=True):
            one.boxplot(chances, medianprops={"color": RED, "lw": 2}, flierprops={"ms": 3})
            one.set_xticks(range(1, 5), names)
            one.set(title=f"{subset} clips", ylim=(0, 1))
        row[0].set_ylabel(f"{title}\nProbability")
    return figure


def levels(protocols: Sequence[Mapping[str, Array]]) -> Figure:
    figure, axes = panels(2, 1, 5, sharex=True, sharey=True)
    for one, title, series in zip(axes, OURS, protocols, strict=True):
        styles = zip((RED, ORANGE, BLUE), "^os", strict=True)
        for (level, values), (colour, marker) in zip(series.items(), styles, strict=True):
            numbers = np.arange(1, len(values) + 1)
            one.plot(numbers, values, marker, color=colour, label=level, ms=4)
        one.set(title=title, ylabel="Probability", ylim=(0, 0.85))
    axes[-1].set_xlabel("Fear clips, from the most to the least likely to be high")
    return legend(figure)


def bars(
    names: Sequence[str],
    series: Mapping[str, Sequence[float]],
    label: str,
    *,
    line: tuple[str, float] | None = None,
    colours: Sequence[str] = COLUMN_COLOURS,
) -> Figure:
    """Groups of bars, in percent. NaN stands for a figure that is not given."""
    figure, axes = panels(1, 1, 4.2)
    width = 0.84 / len(series)
    for turn, ((name, values), colour) in enumerate(zip(series.items(), colours, strict=False)):
        places = np.arange(len(names)) + (turn - (len(series) - 1) / 2) * width
        drawn = axes.bar(places, values, width, label=name, color=colour)
        backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        axes.bar_label(drawn, fmt="%.0f", fontsize=8, padding=2, bbox=backing)
        for place in places[np.isnan(values)]:
            axes.text(place, 2, "not given", rotation=90, ha="center", fontsize=8, color=GREY)
    if line:
        axes.axhline(line[1], color="black", ls="--", lw=1, label=line[0], zorder=0)
    axes.set_xticks(range(len(names)), [textwrap.fill(name, 13) for name in names], fontsize=9)
    axes.set(ylabel=label, ylim=(0, 106))
    return legend(figure)


def confusions(
    methods: Mapping[str, Sequence[Array | None]], rows: Sequence[str], columns: Sequence[str]
) -> Figure:
    figure, axes = panels(len(methods), 3, 0.9 + 0.5 * len(rows) * len(methods))
    for line, (method, matrices) in zip(axes, methods.items(), strict=True):
        for one, title, matrix in zip(line, COLUMNS, matrices, strict=True):
            one.set_title(f"{method}: {title.lower()}", fontsize=10)
            if matrix is None:
                one.set_axis_off()
                one.text(0.5, 0.5, "not given", ha="center", color=GREY)
                continue
            one.imshow(matrix, cmap="Blues", vmin=0, vmax=100, aspect="auto")
            one.set_xticks(range(len(columns)), columns, fontsize=8)
            one.set_yticks(range(len(rows)), rows, fontsize=8)
            for (down, across), value in np.ndenumerate(matrix):
                ink = "white" if value > 55 else "black"
                one.text(across, down, f"{value:.0f}", ha="center", va="center", color=ink)
    figure.supxlabel("Recognised as (percent of each row)", fontsize=10)
    figure.supylabel("Labelled as", fontsize=10)
    return figure
