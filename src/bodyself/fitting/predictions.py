"""Observed responses beside the posterior's predictions, and the curves between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jax import Array
from scipy.special import rel_entr

from bodyself.data.groups import distinct_rows
from bodyself.data.pooling import Trials
from bodyself.data.roles import COMPLEMENT
from bodyself.inference.estimates import sorted_quantiles
from bodyself.inference.target import Table, Target
from bodyself.model import Column, Model
from bodyself.model.formula import Formula
from bodyself.runtime import Arrays
from bodyself.runtime.batches import in_batches
from bodyself.setup.cohort import Cohort

GRID = 32  # points on a curve
MOST_CURVES = 16  # for one table: its most frequent conditions
MOST_LEVELS = 12  # a stimulus with more is continuous
BINS = 6
CHECKED = 250  # draws kept for the predictive check


@dataclass(frozen=True)
class Layout:
    """Which responses a study shows, and against which of its inputs."""

    responses: Mapping[str, Column]
    along: Mapping[str, str | None]
    units: Mapping[str, str]
    shown: Sequence[str]  # the inputs, without copies
    copies: Mapping[str, str]
    ranges: Mapping[str, tuple[float, float]]
    cells: pd.DataFrame
    logarithmic: Mapping[str, float]  # the inputs on a log axis, and their least positive values

    @classmethod
    def of(cls, models: Sequence[Model], cohort: Cohort, answered: Sequence[str]) -> "Layout":
        """`answered` are the table's own columns, which settle `detected` against `same`."""
        design = cohort.trials.design
        inputs = [name for name in cohort.inputs if name != "cell"]
        copied = {"delay", "stimulus"} <= set(inputs)
        copied = copied and np.array_equal(design["delay"], design["stimulus"])
        copies = {"stimulus": "delay"} if copied else {}
        ranges = {name: (design[name].min(), design[name].max()) for name in inputs}
        responses, along = {}, {}
        for name in models[0].responses:
            alike = (name, COMPLEMENT.get(name, name))
            own = next((x for x in alike if x in answered and x in cohort.trials.counts), name)
            asked = [m.responses[x].along for m in models for x in alike if x in m.responses]
            choices = [copies.get(x, x) for x in (*asked, *inputs) if x in inputs]
            varying = [x for x in choices if ranges[x][0] < ranges[x][1]]
            responses[own] = column_of(models[0], own)
            along[own] = next(iter(varying), None)
        units = {name: column.unit for m in models[::-1] for name, column in m.inputs.items()}
        units = {"delay": "ms"} | units
        cells = pd.DataFrame(max((m.cells for m in models), key=lambda cells: len(cells[0])))
        shown = [name for name in inputs if name not in copies]
        axes = [m.settings["log_axis"] for m in models if "log_axis" in m.settings]
        logarithmic = {}
        if axes and all(axes) and "stimulus" in inputs and ranges["stimulus"][1] > 0:
            least = design["stimulus"][design["stimulus"] > 0].min()
            logarithmic = {copies.get("stimulus", "stimulus"): least}
        return cls(responses, along, units, shown, copies, ranges, cells.astype("str"), logarithmic)

    def line(self, name: str) -> np.ndarray:
        """The values of an input at which curves are drawn."""
        low, high = self.ranges[name]
        if name in self.logarithmic:
            return np.geomspace(self.logarithmic[name], high, GRID)
        return np.linspace(low, high, GRID)

    def described(self) -> dict[str, dict[str, Any]]:
        varying = [name for name in self.shown if self.ranges[name][0] < self.ranges[name][1]]
        return {
            name: {
                "kind": column.kind,
                "unit": column.unit,
                "along": self.along[name],
                "along_unit": self.units.get(self.along[name] or "", ""),
                "along_scale": "log" if self.along[name] in self.logarithmic else "linear",
                "conditions": [
                    x for x in dict.fromkeys([*varying, *self.cells]) if x != self.along[name]
                ],
            }
            for name, column in self.responses.items()
        }

    def frame(self, columns: Arrays) -> pd.DataFrame:
        """Design rows and their results, with each `cell` spelt out as its levels."""
        design = pd.DataFrame({name: columns[name] for name in self.shown})
        levels = self.cells.drop(columns=list(self.shown), errors="ignore")
        levels = levels.iloc[columns["cell"].astype(int)].reset_index(drop=True)
        others = {name: x for name, x in columns.items() if name not in (*self.ranges, "cell")}
        return pd.concat([design, levels, pd.DataFrame(others)], axis=1)


def column_of(model: Model, response: str) -> Column:
    """What a model says of a response, which it may know only as its complement."""
    if response in model.responses:
        return model.responses[response]
    column = model.responses[COMPLEMENT[response]]
    flipped: Any = -column.direction
    return replace(column, direction=flipped, chance=1 - column.chance)


@dataclass(frozen=True)
class Observed:
    """One table's distinct design rows for a response, and the grid of its curves."""

    response: str
    binary: bool
    design: Arrays
    trials: np.ndarray
    observed: np.ndarray
    grid: Arrays
    bins: np.ndarray
    conditions: np.ndarray

    @classmethod
    def of(cls, trials: Trials, response: str, layout: Layout) -> "Observed":
        """`trials` are one table's, pooled for this response."""
        counts, binary = trials.counts[response], response in trials.yes
        totals = trials.yes.get(response, counts * trials.measured.get(response, 0))
        row, example = distinct_rows(list(trials.design.values()))
        design = {name: x[example] for name, x in trials.design.items()}
        counts, totals = np.bincount(row, counts), np.bincount(row, totals)
        along = layout.along[response]
        if along is None:
            nothing = {name: x[:0] for name, x in design.items()}
            each = np.arange(len(counts))
            return cls(response, binary, design, counts, totals / counts, nothing, each, each)
        moving = [along, *(copy for copy, original in layout.copies.items() if original == along)]
        others = [x for name, x in design.items() if name not in moving]
        condition, example = distinct_rows(others)
        frequent = np.sort(np.argsort(-np.bincount(condition, counts), stable=True)[:MOST_CURVES])
        grid = {name: np.repeat(x[example[frequent]], GRID) for name, x in design.items()}
        line = np.tile(layout.line(along), len(frequent))
        bins, _ = distinct_rows([condition, binned(design[along], counts)])
        grid |= dict.fromkeys(moving, line)
        return cls(response, binary, design, counts, totals / counts, grid, bins, condition)


def binned(stimulus: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each row's level, or its bin (six, of equal count) if the stimulus is continuous."""
    levels, level = np.unique(stimulus, return_inverse=True)
    if len(levels) <= MOST_LEVELS:
        return level
    totals = np.bincount(level, counts)
    return ((np.cumsum(totals) - totals / 2) / totals.sum() * BINS).astype(int)[level]


class Predicted(NamedTuple):
    """One table's columns of `predictions.csv` and `curves.csv`; and some draws of its rows."""

    rows: Arrays
    curves: Arrays
    means: np.ndarray
    variances: np.ndarray

    def with_bands_of(self, other: "Predicted") -> "Predicted":
        rows, curves = ({end: x[end] for end in ("lower", "upper")} for x in other[:2])
        return self._replace(rows={**self.rows, **rows}, curves={**self.curves, **curves})


def predicted(model: Model, target: Target, draws: np.ndarray, seen: Observed) -> Predicted:
    design = {name: np.append(x, seen.grid[name]) for name, x in seen.design.items()}
    own = seen.response if seen.response in model.responses else COMPLEMENT[seen.response]

    def summarise(rows: np.ndarray) -> tuple[np.ndarray, ...]:
        chosen = {name: design[name][rows] for name in (*model.inputs, "cell")}
        table = Table(chosen | {"trials": np.ones(len(rows))}, {}, {})
        means, variances = (x.T for x in target.over(_moments, draws, table)[own])
        means = means if own == seen.response else 1 - means
        lower, _, upper = sorted_quantiles(np.sort(np.ascontiguousarray(means)))
        return means.mean(1), lower, upper, means[:, :CHECKED].copy(), variances[:, :CHECKED].copy()

    *results, means, variances = in_batches(summarise, len(design["cell"]), 48)
    design["response"] = np.full(len(design["cell"]), seen.response)
    estimated = dict(zip(("predicted", "lower", "upper"), results, strict=True))
    rows = len(seen.trials)
    data = {"trials": seen.trials.astype(int), "observed": seen.observed}
    at_rows = {name: x[:rows] for name, x in (design | data | estimated).items()}
    curves = {name: x[rows:] for name, x in (design | estimated).items()}
    return Predicted(at_rows, curves, means[:rows], variances[:rows])


def divergence(seen: Observed, expected: np.ndarray) -> float:
    """Σ q ln(q/p) over conditions and answers, for the model's rates q and the observed p.

    An observed rate is kept 1/(2n) from 0 and 1 (Eckert et al., Eq 4).
    """
    trials = np.bincount(seen.bins, seen.trials)
    model, data = (
        np.bincount(seen.bins, seen.trials * x) / trials for x in (expected, seen.observed)
    )
    data = np.clip(data, 0.5 / trials, 1 - 0.5 / trials)
    return float((rel_entr(model, data) + rel_entr(np.maximum(1 - model, 0), 1 - data)).sum())


def _moments(formula: Formula, point: Array, table: Table) -> dict[str, Any]:
    values = formula.values(point)
    return formula.measure(lambda _, one: (one.mean, one.variance), values, table.design)
