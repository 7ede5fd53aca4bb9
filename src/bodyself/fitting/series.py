"""One response's data and fitted curves, reduced to what a figure draws."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bodyself.data.groups import natural
from bodyself.options import as_list
from bodyself.output.style import COLOURS, level_names, with_unit
from bodyself.responses import KINDS

MOST_LEVELS = 25
BINS = 10
MOST_TICKS = 6


@dataclass(frozen=True)
class Series:
    """Points and lines. Their `condition` column is a position in `conditions`.

    Attributes:
        points: `participant, condition, bin, x, y`, the observed responses.
        lines: `model, participant, condition, x, y`, the fitted curves.
        conditions: A name for each colour.
        remark: What was binned or pooled to make the data legible.
        y_limits: Those of its axis, if `y` is a proportion or lies on a scale.
        log_ticks: On a log axis, the label at each tick. There, a stimulus of 0 stands at a tick
            of its own, left of the others. Empty for a linear axis.
        levels: The value of each column in each condition. The last column changes fastest.
        shares: `model, condition, answer, observed`, if `y` is a mean over answers.
    """

    points: pd.DataFrame
    lines: pd.DataFrame
    conditions: list[str]
    x_label: str
    y_label: str
    remark: str
    y_limits: tuple[float, float] | None
    log_ticks: dict[float, str]
    levels: pd.DataFrame
    shares: pd.DataFrame | None

    def group_points(self) -> pd.DataFrame:
        """`condition, x, y, error`: the mean over participants, with its standard error."""
        bins = self.points.groupby(["condition", "bin"])
        return bins.agg(x=("x", "mean"), y=("y", "mean"), error=("y", "sem")).reset_index()

    def group_lines(self) -> pd.DataFrame:
        """`model, condition, x, y`: the mean of the participants' curves."""
        return self.lines.groupby(["model", "condition", "x"])["y"].mean().reset_index()


def response_series(
    predictions: pd.DataFrame,
    curves: pd.DataFrame,
    response: str,
    by: Sequence[str],
    about: Mapping[str, Any],
) -> Series:
    """What to draw for `response`, which `about` describes as `Layout.described` does."""
    along = about["along"]
    predictions, curves = (x[x["response"] == response] for x in (predictions, curves))
    by_answer, scores = (
        predictions,
        dict(zip(about.get("levels", ()), about.get("scores", ()), strict=False)),
    )
    if scores:
        predictions, curves = (_scored(x, response, scores) for x in (predictions, curves))
    # Every model's rows repeat the same observations.
    first = predictions.groupby(["participant", *by], dropna=False)["model"].transform("first")
    observed = predictions[predictions["model"] == first].dropna(subset="observed")
    fitted = curves if along else predictions

    across = [] if along else as_list(about.get("across"))
    wanted = [*(x for x in dict.fromkeys([*by, *about["conditions"]]) if x not in across), *across]
    columns, answer = list(wanted), [response] * bool(about.get("levels") and not scores)
    while columns and len(observed[columns + answer].drop_duplicates()) > len(COLOURS):
        columns.remove(max(columns, key=lambda x: (x not in across, observed[x].nunique())))
    columns += answer
    if answer:  # The levels keep the model's order.
        observed = observed.astype({response: pd.CategoricalDtype(about["levels"], ordered=True)})
    levels = (
        observed[columns].drop_duplicates().sort_values(columns, key=_in_order)
        if columns
        else observed[:1]
    )
    remarks = [f"pooled over {column}" for column in wanted if column not in columns]

    points = _coordinates(observed, "observed", along, levels, columns)
    points = points.assign(trials=observed["trials"].to_numpy()).dropna(subset="x")
    binned = points["x"].nunique() > MOST_LEVELS
    points["bin"] = pd.qcut(points["x"], BINS, False, duplicates="drop") if binned else points["x"]
    log_ticks = {}
    if about.get("along_scale") == "log" and points["x"].any():
        log_ticks = _log_ticks(points["x"])
        catch = points["x"] == 0
        points.loc[catch, ["x", "bin"]] = min(log_ticks), -1
    if binned:
        remarks.append(f"data in {points['bin'].nunique()} bins")

    lines = _coordinates(fitted, "predicted", along, levels, columns)
    lines = lines.groupby(["model", "participant", "condition", "x"], sort=False)["y"].mean()
    lines = lines.reset_index()
    spans = points.groupby("condition")["x"].nunique() > 1
    if spans.any():  # A curve through one point, such as catch trials, would be the prior's.
        lines = lines[lines["condition"].isin(spans.index[spans])]
    if not along:
        lines = pd.concat([lines.assign(x=lines["x"] + side) for side in (-0.35, 0.35)])

    pools = KINDS[about["kind"]].pools
    low, high = min(scores.values(), default=0), max(scores.values(), default=1)
    label = f"proportion {'of trials' if answer else response}"
    return Series(
        points=_pool(points),
        lines=lines.sort_values("x", kind="stable"),
        conditions=level_names(levels, columns),
        x_label=with_unit(along, about["along_unit"]) if along else "",
        y_label=about["scored"]
        if scores
        else label
        if pools
        else with_unit(response, about["unit"]),
        remark="; ".join(remarks),
        y_limits=(low - 0.04 * (high - low), high + 0.04 * (high - low)) if pools else None,
        log_ticks=log_ticks,
        levels=levels[columns],
        shares=_shares(by_answer, response, list(scores), levels, columns) if scores else None,
    )


def _scored(rows: pd.DataFrame, response: str, scores: Mapping[str, float]) -> pd.DataFrame:
    """The mean score in place of each answer's share."""
    values = rows.columns.intersection(["observed", "predicted"])
    keys = rows.columns.difference([*values, "lower", "upper", response], sort=False)
    weighted = rows[values].mul(rows[response].map(scores).astype(float), axis="index")
    return weighted.groupby([rows[x] for x in keys], dropna=False, sort=False).sum().reset_index()


def _shares(
    rows: pd.DataFrame, response: str, answers: list[str], levels: pd.DataFrame, columns: list[str]
) -> pd.DataFrame:
    own = _coordinates(rows, "trials", None, levels, columns)
    own["answer"] = pd.Categorical(rows[response], answers)
    own["observed"] = rows["observed"] * own["y"]
    sums = own.groupby(["model", "condition", "answer"])[["y", "observed"]].sum()
    return sums.div(sums.pop("y"), axis="index").reset_index()


def _in_order(labels: pd.Series) -> pd.Series:
    """So that block 2 comes before block 10."""
    if labels.dtype != "str":
        return labels
    return labels.map(sorted(labels.unique(), key=natural).index)


def _log_ticks(stimuli: pd.Series) -> dict[float, str]:
    """Round values within the range of the positive stimuli, and a place for any 0."""
    low, high = stimuli[stimuli > 0].min(), stimuli.max()
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1)
    for steps in ([1, 2, 5], [1, 3], [1]):
        ticks = np.outer(decades, steps).ravel()
        ticks = ticks[(ticks > 0.999 * low) & (ticks < 1.001 * high)]
        if len(ticks) <= MOST_TICKS:
            break
    ticks = ticks[:: -(-len(ticks) // MOST_TICKS)] if len(ticks) > 1 else np.array([low, high])
    zero = {float(low * (low / high) ** 0.2 / 1.1): "0"} if (stimuli == 0).any() else {}
    return zero | {float(tick): f"{tick:g}" for tick in ticks}


def _coordinates(
    rows: pd.DataFrame, value: str, along: str | None, levels: pd.DataFrame, columns: Sequence[str]
) -> pd.DataFrame:
    """The rows under fixed names, which a user's own column names cannot clash with."""
    table = rows[["model", "participant"]].assign(condition=0, y=rows[value])
    if columns:
        known = pd.MultiIndex.from_frame(levels)
        table["condition"] = known.get_indexer(pd.MultiIndex.from_frame(rows[columns]))
    # Without a stimulus to plot along, conditions stand side by side.
    table["x"] = (rows[along] if along else table["condition"]).astype(float)
    return table[table["condition"] >= 0]


def _pool(points: pd.DataFrame) -> pd.DataFrame:
    """Each bin's mean stimulus and mean response, over its trials."""
    weighted = points.assign(x=points["x"] * points["trials"], y=points["y"] * points["trials"])
    sums = weighted.groupby(["participant", "condition", "bin"], sort=False)
    sums = sums[["x", "y", "trials"]].sum()
    return sums[["x", "y"]].div(sums["trials"], axis="index").dropna().reset_index()
