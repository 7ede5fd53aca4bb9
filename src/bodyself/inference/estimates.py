"""Posterior draws as named quantities, with their intervals and what the data taught."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from jax import Array

from bodyself.data.pooling import Trials
from bodyself.inference.target import Dataset, Target
from bodyself.model import Model, Quantity
from bodyself.model.contract import at_levels
from bodyself.model.formula import Formula

MUCH = 0.2  # the share of a posterior from which a caveat is reported
LITTLE_LEARNED = 0.4  # below this median `learned`, an estimate mostly repeats its prior
INTERVAL = (0.025, 0.5, 0.975)


@dataclass(frozen=True)
class Quantities:
    """One dataset's draws of each quantity, and the caveats that hold.

    Derived quantities come first, except those that only restate a parameter, which come last.
    """

    draws: dict[str, np.ndarray]
    described: dict[str, tuple[str, str]]  # unit and kind
    opens: dict[str, set[str]]
    messages: list[str]
    origins: dict[str, tuple[str, Mapping[str, str]]]  # the name without levels, and the levels


def quantities(model: Model, target: Target, points: np.ndarray, trials: Trials) -> Quantities:
    """The quantities at the levels that this dataset has."""
    values, derived, applies = target.over(_quantities, points, Dataset.of(trials))
    present = np.unique(trials.design["cell"]).astype(int) if model.varied else [0]
    cells = {int(i): model.cells[i] for i in present}
    found = Quantities({}, {}, {}, [], {})
    for name in sorted(derived, key=[*model.quantities, *derived].index):
        for i, cell in cells.items():
            if np.isnan(
                derived[name][:, i]
            ).all():  # The dataset lacks the trials that it is about.
                continue
            found.draws[at_levels(name, cell)] = derived[name][:, i].astype(float)
            unit = model.quantities.get(name, Quantity()).unit
            found.described[at_levels(name, cell)] = unit, "derived"
            found.origins[at_levels(name, cell)] = name, cell
    varied = {
        model.name_in(cell, name): (name, {column: cell[column]})
        for name, column in model.varied.items()
        for cell in cells.values()
    }
    absent = {level for name in model.varied for level in model.matching(name)} - set(varied)
    for name in model.free_names:
        if name not in absent:
            found.draws[name] = values[name]
            found.described[name] = model.parameters[name].unit, "parameter"
            found.origins[name] = varied.get(name, (name, {}))
    for name, (quantity, _) in found.origins.items():
        if model.quantities.get(quantity, Quantity()).restates:
            found.draws[name] = found.draws.pop(name)
    for i, cell in cells.items():
        for caveat, holds in zip(model.caveats, applies, strict=True):
            name = caveat.quantity
            name = at_levels(name, cell) if name in derived else model.name_in(cell, name)
            ends = found.opens.get(name, set())
            if name in found.draws and holds[:, i].mean() >= MUCH and len(ends) < 2:
                opened = {"lower", "upper"} if caveat.opens == "both" else {caveat.opens}
                found.opens[name] = ends | opened
                message = at_levels(caveat.message + " " * bool(cell), cell)
                found.messages.append(caveat.message if name == caveat.quantity else message)
    return found


def estimates(posterior: Quantities, prior: Quantities) -> list[dict[str, Any]]:
    """A row of `parameters.csv` for each quantity."""
    rows = []
    for name, draws in posterior.draws.items():
        ordered = np.sort(draws)
        lower, estimate, upper = np.quantile(ordered, INTERVAL)
        ends = posterior.opens.get(name, set())
        unit, kind = posterior.described[name]
        rows.append(
            {
                "parameter": name,
                "estimate": np.nan if len(ends) == 2 else estimate,
                "lower": -np.inf if "lower" in ends else lower,
                "upper": np.inf if "upper" in ends else upper,
                "learned": learned(ordered, np.sort(prior.draws[name])),
                "unit": unit,
                "kind": kind,
            }
        )
    return rows


def learned(posterior: np.ndarray, prior: np.ndarray) -> float:
    """1 - (the posterior's spread / the prior's), with each value taken as its rank in the prior.

    Ranks make it the same on any scale, and for a prior with heavy tails. It is also 1 for a
    posterior beyond all the prior's draws, which the data alone put there. Both are sorted.
    """

    def spread(draws: np.ndarray) -> float:
        return np.std(np.searchsorted(prior, draws) + np.searchsorted(prior, draws, "right"))

    before = spread(prior)
    return max(0.0, 1 - spread(posterior) / before) if before else 0.0


def _quantities(formula: Formula, point: Array, dataset: Dataset) -> tuple[Any, ...]:
    values = formula.labelled(formula.values(point))
    return values, *formula.derived(values, dataset.design)
