"""Estimates against the truth, and which model is taken for which."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bodyself.analysis.recovered import PARTIAL, RECOVERED, UNIDENTIFIED
from bodyself.plots.style import COLOURS, FAINT, label_axes, new_figure, plain, with_unit

ACROSS = 5
MOST_PANELS, MOST_POINTS = 60, 1000
_COLOUR = {RECOVERED: COLOURS[0], PARTIAL: COLOURS[4], UNIDENTIFIED: COLOURS[1]}


def parameters_figure(parameters: pd.DataFrame, estimates: pd.DataFrame) -> Figure:
    """A panel for each quantity of each model, coloured by its verdict."""
    shown = parameters.head(MOST_PANELS)
    across = min(ACROSS, len(shown))
    down = -(-len(shown) // across)
    figure = new_figure(2.7 * across + 0.3, 2.8 * down)
    groups = estimates.groupby(["model", "parameter"])
    for place, row in enumerate(shown.itertuples(), 1):
        axes = figure.add_subplot(down, across, place)
        points = groups.get_group((row.model, row.parameter))[["truth", "estimate"]]
        points = points[np.isfinite(points).all(axis="columns")].head(MOST_POINTS).to_numpy()
        colour = _COLOUR.get(row.verdict, COLOURS[7])
        axes.scatter(points[:, 0], points[:, 1], s=8, alpha=0.5, lw=0, color=colour)
        if len(points):
            ends = points.min(), points.max()
            axes.plot(ends, ends, color=FAINT, zorder=0)
            # A heavy-tailed prior would leave most points in one corner.
            if ends[0] > 0 and ends[1] > 10 * np.median(points):
                axes.set(xscale="log", yscale="log")
        name = with_unit(plain(row.parameter, 34), row.unit)
        label_axes(axes, x=f"true {name}", y="estimate")
        ranked = "" if np.isnan(row.rank_correlation) else f", rank r = {row.rank_correlation:.2f}"
        title = f"{plain(row.model, 30)}\n{row.verdict}{ranked}"
        axes.set_title(title, loc="left", fontsize="medium")
    return figure


def models_figure(
    confusion: pd.DataFrame, curves: pd.DataFrame, responses: Mapping[str, str]
) -> Figure:
    """The confusion matrix, beside the errors of the fitted curves of each response."""
    side = 2.5 + 0.55 * confusion["generating"].nunique()
    figure = new_figure((side + 0.8) * (1 + len(responses)), side)
    first, *others = figure.subplots(1, 1 + len(responses))
    _matrix(first, confusion.pivot_table("share", "generating", "chosen", sort=False), ".0%")
    label_axes(first, x="family chosen", y="data from", title="Share of data sets")
    for axes, (response, unit) in zip(others, responses.items(), strict=True):
        own = curves[curves["response"] == response]
        errors = own.pivot_table("error", "generating", "fitted", sort=False)
        _matrix(axes, errors, ".2g", "Oranges")
        title = with_unit(f"Error in {response}", unit)
        label_axes(axes, x="model fitted", y="data from", title=title)
    return figure


def _matrix(axes: Axes, table: pd.DataFrame, form: str, colours: str = "Blues") -> None:
    values = table.to_numpy()
    top = np.nanmax(values) or 1
    axes.imshow(values, cmap=colours, vmin=0, vmax=top, aspect="auto")
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if value > 0.6 * top else "black"
        axes.text(column, row, format(value, form), ha="center", va="center", color=colour)
    across, down = ([plain(name, 30) for name in names] for names in (table.columns, table.index))
    axes.set_xticks(range(len(across)), across, rotation=30, ha="right")
    axes.set_yticks(range(len(down)), down)
