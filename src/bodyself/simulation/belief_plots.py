"""Beliefs within a trial: the figure of `explain`."""

from collections.abc import Mapping
from math import ceil

import numpy as np
import pandas as pd

from bodyself.output.style import (
    COLOURS,
    DASHES,
    Axes,
    Figure,
    label_axes,
    level_names,
    new_figure,
    plain,
    with_unit,
)

MOST_LINES = 8


def beliefs_figure(beliefs: pd.DataFrame, units: Mapping[str, str], time_unit: str) -> Figure:
    """A panel for each quantity in the table that `explain` returns."""
    quantities = beliefs["quantity"].unique()
    across = 2 if len(quantities) == 4 else min(len(quantities), 3)
    down = ceil(len(quantities) / across)
    figure = new_figure(3.8 * across + 3, 3 * down)
    legend: dict = {}
    for place, quantity in enumerate(quantities, start=1):
        axes = figure.add_subplot(down, across, place)
        plot_belief(axes, beliefs, quantity, units, time_unit)
        legend |= {name: key for key, name in zip(*axes.get_legend_handles_labels(), strict=True)}
    if legend:
        figure.legend(legend.values(), legend, loc="outside right center", frameon=False)
    return figure


def plot_belief(
    axes: Axes, beliefs: pd.DataFrame, quantity: str, units: Mapping[str, str], time_unit: str
) -> Axes:
    """One quantity: over time with a line for each condition, or else over the design."""
    rows = beliefs[beliefs["quantity"] == quantity]
    design = rows.drop(columns=["time", "quantity", "value"]).drop_duplicates()
    varied = [column for column in design if design[column].nunique() > 1]
    along = max(varied, key=lambda column: design[column].nunique(), default=None)
    timed = rows["time"].notna().any()
    # A design with too many rows for a colour each has one for each level of its other columns.
    apart = [x for x in varied if x != along or len(varied) == 1 or len(design) <= len(COLOURS)]
    if timed:
        for part, look in _conditions(rows, apart):
            if along and along not in apart:
                levels = np.sort(part[along].unique())
                part = part[part[along] == levels[len(levels) // 2]]
            name = plain(level_names(part[:1], varied, units)[0], most=64)
            part = part.sort_values("time")
            axes.plot(part["time"], part["value"], label=name, **look)
        x_label = with_unit("time", time_unit)
    elif along:
        parts = _conditions(rows, apart) if len(varied) > 1 else [(rows, {"color": COLOURS[0]})]
        for part, look in parts:
            part = part.sort_values(along)
            x = (
                part[along]
                if pd.api.types.is_numeric_dtype(part[along])
                else part[along].map(plain)
            )
            axes.plot(x, part["value"], marker="o", ms=4, **look)
        x_label = with_unit(along, units.get(along))
    else:
        axes.plot(np.zeros(len(rows)), rows["value"], "o", color=COLOURS[0])
        axes.set_xticks([])
        x_label = ""
    if quantity.startswith("P("):
        axes.set_ylim(-0.04, 1.04)
    label_axes(axes, x=x_label, title=quantity)
    return axes


def _conditions(rows: pd.DataFrame, columns: list[str]) -> list[tuple[pd.DataFrame, dict]]:
    """The rows at each level of `columns`, and the look of their line."""
    from matplotlib import colormaps

    parts = [part for _, part in rows.groupby(columns, dropna=False)] if columns else [rows]
    if len(columns) > 1 and len(parts) <= len(COLOURS):
        # Conditions often coincide for much of a trial, and dashes let each show through.
        return [
            (part, {"color": COLOURS[i], "linestyle": DASHES[i % len(DASHES)]})
            for i, part in enumerate(parts)
        ]
    # A long design is thinned to evenly spaced rows, which keeps its first and last.
    picked = np.linspace(0, len(parts) - 1, min(len(parts), MOST_LINES)).round().astype(int)
    colours = colormaps["viridis"](np.linspace(0, 0.88, len(picked)))
    return [(parts[i], {"color": colour}) for i, colour in zip(picked, colours, strict=True)]
