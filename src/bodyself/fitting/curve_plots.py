"""The data beside the fitted curves, for the group and for each participant."""

from collections.abc import Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bodyself.fitting.condition_plots import condition_panels
from bodyself.fitting.series import Series, response_series
from bodyself.fitting.study_data import FitRun
from bodyself.output.style import DASHES, FAINT, colour, label_axes, new_figure, plain

MOST_PARTICIPANTS = 64
PEOPLE_ACROSS, MODELS_ACROSS = 8, 5
# Heights in inches.
GROUP_ROW, PEOPLE_ROW, MARGIN = 2.9, 1.3, 0.8
# The share of a participant's tile that the panel fills; the rest holds its name and a gap.
FILL = np.array([0.9, 0.76])


def curves_figure(
    predictions: pd.DataFrame, curves: pd.DataFrame, run: FitRun, leading: Sequence[str]
) -> Figure:
    """For each response, the group under every model and each participant under `leading`."""
    models = list(predictions["model"].unique())
    people = list(predictions["participant"].unique())
    heights = [GROUP_ROW * ceil(len(models) / MODELS_ACROSS) + MARGIN]
    if len(people) > 1:
        rows = ceil(min(len(people), MOST_PARTICIPANTS) / PEOPLE_ACROSS)
        heights.append(PEOPLE_ROW * max(rows, 1.5) + MARGIN)
    responses = list(predictions.dropna(subset="observed")["response"].unique())
    if not responses:
        figure = new_figure(6, 1)
        figure.suptitle("There are no fitted curves to show.")
        return figure

    ratios = [x for name in responses for x in (heights if run.responses[name]["along"] else [4.6])]
    figure = new_figure(12, sum(ratios))
    parts = iter(figure.subfigures(len(ratios), squeeze=False, height_ratios=ratios).flat)
    for response in responses:
        series = response_series(predictions, curves, response, run.by, run.responses[response])
        if not series.x_label:
            # A fit that only measures adds nothing to the data, and with few it is the prior's.
            fitted = [name for name in leading if not run.models[name].descriptive]
            condition_panels(next(parts), series, fitted)
            continue
        _group_panels(next(parts), series, models)
        if len(people) > 1:
            plot_participants(next(parts).subplots(), series, leading, people)
    return figure


def plot_group(axes: Axes, series: Series, model: str) -> Axes:
    """The mean over participants of the data, with its standard error, and of `model`'s curves."""
    points, lines = series.group_points(), series.group_lines()
    for condition, line in lines[lines["model"] == model].groupby("condition"):
        axes.plot(line["x"], line["y"], color=colour(condition))
    for condition, rows in points.groupby("condition"):
        error = rows["error"].fillna(0)
        axes.errorbar(rows["x"], rows["y"], error, fmt="o", ms=4, lw=1, color=colour(condition))
    if series.y_limits:
        axes.set_ylim(series.y_limits)
    if series.log_ticks:
        axes.set_xscale("log")
        axes.set_xticks(list(series.log_ticks), list(series.log_ticks.values()))
        axes.set_xticks([], minor=True)
    label_axes(axes, x=series.x_label, y=series.y_label, title=model)
    return axes


def plot_participants(
    axes: Axes, series: Series, models: Sequence[str], participants: Sequence[str]
) -> Axes:
    """A small panel for each of the first 64 `participants`, with the curves of up to 4 `models`.

    The panels are tiles of the one axes, because Matplotlib takes seconds to draw 64 of its own.
    """
    shown, models = list(participants)[:MOST_PARTICIPANTS], list(models)[: len(DASHES)]
    down = ceil(len(shown) / PEOPLE_ACROSS)
    across = ceil(len(shown) / down)
    corners = {
        person: np.array([place % across, down - 1 - place // across])
        for place, person in enumerate(shown)
    }
    points = series.points[series.points["participant"].isin(shown)]
    lines = series.lines[
        series.lines["participant"].isin(shown) & series.lines["model"].isin(models)
    ]
    if series.log_ticks:
        points, lines = (rows.assign(x=np.log(rows["x"])) for rows in (points, lines))
    low, high = _limits(pd.concat([points, lines]), series.y_limits)

    def tiled(rows: pd.DataFrame) -> np.ndarray:
        offsets = np.reshape([corners[person] for person in rows["participant"]], (-1, 2))
        return offsets + FILL * (rows[["x", "y"]].to_numpy() - low) / (high - low)

    frame = FILL * np.array([[0, 1], [0, 0], [1, 0]])
    frames = [corner + frame for corner in corners.values()]
    axes.add_collection(LineCollection(frames, colors=FAINT, linewidths=1, clip_on=False))
    for person, corner in corners.items():
        x, y = corner + FILL * [0.02, 1.02]
        axes.text(x, y, plain(person, most=18), fontsize="small")
    vertices = tiled(lines)
    curves = lines.groupby(["model", "condition", "participant"]).indices
    axes.add_collection(
        LineCollection(
            [vertices[rows] for rows in curves.values()],
            colors=[colour(condition) for _, condition, _ in curves],
            linestyles=[DASHES[models.index(model)] for model, _, _ in curves] or "solid",
            linewidths=1.1,
        )
    )
    x, y = tiled(points).T
    axes.scatter(x, y, s=9, linewidths=0, color=[colour(each) for each in points["condition"]])

    for side, (axis, count) in enumerate([(axes.xaxis, across), (axes.yaxis, down)]):
        ticks = np.array(MaxNLocator(3, steps=[1, 2, 5, 10]).tick_values(low[side], high[side]))
        ticks = ticks[(ticks >= low[side]) & (ticks <= high[side])]
        labels = [f"{tick:g}" for tick in ticks]
        if series.log_ticks and axis is axes.xaxis:
            few = list(series.log_ticks)[:: 1 + (len(series.log_ticks) > 3)]
            ticks, labels = np.log(few), [series.log_ticks[tick] for tick in few]
        places = np.arange(count)[:, None] + FILL[side] * (ticks - low[side]) / (high - low)[side]
        axis.set_ticks(places.ravel(), labels * count, fontsize="small")
    axes.set(xlim=(0, across), ylim=(0, down))
    axes.tick_params(color=FAINT)
    axes.spines[:].set_visible(False)
    title = "Each participant"
    if len(shown) < len(participants):
        title = f"The first {len(shown)} of {len(participants):,} participants"
    label_axes(axes, x=series.x_label, y=series.y_label, title=title)
    if models:
        keys = [Line2D([], [], color="black", linestyle=dash) for dash in DASHES[: len(models)]]
        names = [plain(model, most=30) for model in models]
        axes.legend(
            keys,
            names,
            loc="lower right",
            bbox_to_anchor=(1, 1),
            borderaxespad=0,
            ncols=len(keys),
            frameon=False,
        )
    return axes


def condition_keys(series: Series) -> tuple[list[Line2D], list[str]]:
    """The entries of a legend of the conditions."""
    names = [plain(name, most=60) for name in series.conditions]
    return [Line2D([], [], color=colour(i), marker="o", ms=4) for i in range(len(names))], names


def _group_panels(part: SubFigure, series: Series, models: Sequence[str]) -> None:
    across = min(len(models), MODELS_ACROSS)
    grid = part.add_gridspec(ceil(len(models) / across), across)
    for place, model in enumerate(models):
        axes = part.add_subplot(grid[place], sharey=part.axes[0] if place else None)
        plot_group(axes, series, model)
        if across < 3:
            axes.set_box_aspect(0.6)
        if place % across:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False)
    whose = "Group mean ± standard error" if series.points["participant"].nunique() > 1 else "Data"
    remark = f" ({series.remark})" if series.remark else ""
    part.suptitle(plain(f"{whose}, and each model's fitted curve{remark}"), x=0.005, ha="left")
    if len(series.conditions) > 1:
        keys, names = condition_keys(series)
        across = 130 // (max(map(len, names)) + 8)
        part.legend(keys, names, loc="outside lower center", ncols=across, frameon=False)


def _limits(rows: pd.DataFrame, y_limits: Sequence[float] | None) -> tuple[np.ndarray, np.ndarray]:
    """The lower left and upper right corners, in data units, that all participants share."""
    values = rows[["x", "y"]].replace([-np.inf, np.inf], np.nan)
    low, high = np.nan_to_num([values.min(), values.max()])
    if y_limits:
        low[1], high[1] = y_limits
    margin = np.where(high > low, 0.06 * (high - low), 1)
    return low - margin, high + margin
