"""Beliefs within a trial: the figure of `explain`."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bodyself.plots.style import COLOURS, label_axes, level_names, new_figure, plain, with_unit

MOST_LINES = 8


def beliefs_figure(beliefs: pd.DataFrame) -> Figure:
    """A panel for each quantity in the table that `explain` returns."""
    quantities = beliefs["quantity"].unique()
    across = 2 if len(quantities) == 4 else min(len(quantities), 3)
    down = ceil(len(quantities) / across)
    figure = new_figure(3.8 * across + 2, 3 * down)
    legend: dict = {}
    for place, quantity in enumerate(quantities, start=1):
        axes = plot_belief(figure.add_subplot(down, across, place), beliefs, quantity)
        legend |= {name: key for key, name in zip(*axes.get_legend_handles_labels(), strict=True)}
    if legend:
        figure.legend(legend.values(), legend, loc="outside right center", frameon=False)
    return figure


def plot_belief(axes: Axes, beliefs: pd.DataFrame, quantity: str) -> Axes:
    """One quantity: over time with a line for each design row, or else over the design."""
    rows = beliefs[beliefs["quantity"] == quantity]
    design = rows.drop(columns=["time", "quantity", "value"])
    varied = [column for column in design if design[column].nunique() > 1]
    units = beliefs.attrs.get("units", {})
    if rows["time"].notna().any():
        _time_courses(axes, rows, varied, units)
        x_label = with_unit("time", beliefs.attrs.get("time_unit"))
    elif varied:
        along = max(varied, key=lambda column: design[column].nunique())
        values = rows[along]
        if not pd.api.types.is_numeric_dtype(values):
            values = values.map(plain)
        axes.plot(values, rows["value"], "o", color=COLOURS[0], ms=4)
        x_label = with_unit(along, units.get(along))
    else:
        axes.plot(np.zeros(len(rows)), rows["value"], "o", color=COLOURS[0])
        axes.set_xticks([])
        x_label = ""
    label_axes(axes, x=x_label, title=quantity)
    return axes


def _time_courses(axes: Axes, rows: pd.DataFrame, varied: list[str], units: dict[str, str]) -> None:
    courses = [course for _, course in rows.groupby(varied, dropna=False)] if varied else [rows]
    # A long design is thinned to evenly spaced rows, which keeps its first and last.
    picked = np.linspace(0, len(courses) - 1, min(len(courses), MOST_LINES)).round().astype(int)
    colours = colormaps["viridis"](np.linspace(0, 0.88, len(picked)))
    for place, colour in zip(picked, colours, strict=True):
        course = courses[place].sort_values("time")
        name = plain(level_names(course[:1], varied, units)[0], most=40)
        axes.plot(course["time"], course["value"], color=colour, label=name)
