"""Estimates against the truth, and which model is taken for which."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bodyself.output.style import (
    COLOURS,
    FAINT,
    Axes,
    Figure,
    label_axes,
    mark_simulated,
    new_figure,
    plain,
    with_unit,
)
from bodyself.recovery.scores import PARTIAL, RECOVERED, UNIDENTIFIED

ACROSS = 5
MOST_PANELS, MOST_POINTS = 60, 1000
_COLOUR = {RECOVERED: COLOURS[0], PARTIAL: COLOURS[4], UNIDENTIFIED: COLOURS[1]}


def parameters_figure(parameters: pd.DataFrame, estimates: pd.DataFrame) -> Figure:
    """A panel for each quantity of each model, coloured by its verdict."""
    shown = parameters.head(MOST_PANELS)
    across = min(ACROSS, len(shown))
    down = -(-len(shown) // across)
    figure = new_figure(2.7 * across + 0.3, 2.8 * down)
    for place, row in enumerate(shown.itertuples(), 1):
        plot_estimates(figure.add_subplot(down, across, place), row, estimates)
    mark_simulated(figure, "A point a data set.")
    return figure


def plot_estimates(axes: Axes, row: Any, estimates: pd.DataFrame) -> Axes:
    """Estimate against truth for one `row` of a recovery's `parameters`."""
    own = estimates[(estimates["model"] == row.model) & (estimates["parameter"] == row.parameter)]
    points = own[["truth", "estimate"]].to_numpy()
    points = points[np.isfinite(points).all(axis=1)][:MOST_POINTS]
    colour = _COLOUR.get(row.verdict, COLOURS[7])
    axes.scatter(points[:, 0], points[:, 1], s=8, alpha=0.5, lw=0, color=colour)
    if len(points):
        ends = points.min(), points.max()
        axes.plot(ends, ends, color=FAINT, zorder=0)
        # Linear axes would leave most points of a heavy tail in one corner.
        if ends[0] > 0 and ends[1] > 10 * np.median(points):
            axes.set(xscale="log", yscale="log")
    label_axes(axes, x=f"true {with_unit(plain(row.parameter, 34), row.unit)}", y="estimate")
    ranked = "" if np.isnan(row.rank_correlation) else f", rank r = {row.rank_correlation:.2f}"
    axes.set_title(f"{plain(row.model, 30)}\n{row.verdict}{ranked}", loc="left", fontsize="medium")
    return axes


def models_figure(
    confusion: pd.DataFrame, curves: pd.DataFrame, responses: Mapping[str, str]
) -> Figure:
    """The confusion matrix, beside the errors of the fitted curves of each response."""
    side = 2.5 + 0.55 * confusion["generating"].nunique()
    figure = new_figure((side + 0.8) * (1 + len(responses)), side)
    first, *others = figure.subplots(1, 1 + len(responses))
    plot_confusion(first, confusion)
    for axes, (response, unit) in zip(others, responses.items(), strict=True):
        plot_errors(axes, curves, response, unit)
    mark_simulated(figure, "Each choice rests on one person's data.")
    return figure


def plot_confusion(axes: Axes, confusion: pd.DataFrame) -> Axes:
    """How often each family is chosen for each model's data."""
    _matrix(axes, confusion.pivot_table("share", "generating", "chosen", sort=False), ".0%")
    label_axes(axes, x="family chosen", y="data from", title="Share of data sets")
    return axes


def plot_errors(axes: Axes, curves: pd.DataFrame, response: str, unit: str) -> Axes:
    """How far each model's fitted curve lies from each model's true one."""
    own = curves[curves["response"] == response]
    _matrix(axes, own.pivot_table("error", "generating", "fitted", sort=False), ".2g", "Oranges")
    label_axes(axes, x="model fitted", y="data from", title=with_unit(f"Error in {response}", unit))
    return axes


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
