"""What one model's individual fits say of the group: contrasts, traits and the population."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bodyself.analysis import contrasts, population
from bodyself.analysis.cohort import Cohort
from bodyself.analysis.entries import Entry, gather
from bodyself.analysis.estimates import quantities
from bodyself.analysis.tables import Rows
from bodyself.data import numbers
from bodyself.data.cells import refuse, require
from bodyself.inference.target import Target
from bodyself.model import Model
from bodyself.model.formula import Formula
from bodyself.model.priors import domain

POOLED = ["pooled", "pooled_lower", "pooled_upper"]
Traits = Mapping[str, Mapping[str, float]]


def traits_of(table: pd.DataFrame, covariates: Sequence[str]) -> Traits:
    """Each covariate's value for each participant who has one."""
    found = {}
    for column in (require(table, name) for name in covariates):
        values = pd.Series(numbers(table, column))
        each = values.groupby(table["participant"].to_numpy())
        differs = (values - each.transform("first")).abs().to_numpy() > 0
        refuse(table, column, differs, "but a covariate has one value for each participant.")
        found[column] = each.first().dropna().to_dict()
    return found


def group_tables(
    model: Model, cohort: Cohort, rows: Sequence[Rows], traits: Traits, pool: bool, seed: int
) -> dict[str, pd.DataFrame]:
    """A model's part of `contrasts` and `population`. Pooling adds to `rows`' parameters."""
    entries = gather(cohort.tables, [one.quantities for one in rows])
    reported = {(i, x["parameter"]): x for i, one in enumerate(rows) for x in one.parameters}
    priors = _prior_draws(model, cohort, seed) if pool and entries else {}
    compared: list[dict[str, Any]] = []
    described: list[dict[str, Any]] = []
    for name, own in entries.items():
        estimates = [reported[one.table, one.name] for one in own]
        label = {"model": model.name, "parameter": name, "unit": estimates[0]["unit"]}
        found = contrasts.contrasts(own)
        if pool:
            learned = float(np.median([one["learned"] for one in estimates]))
            prior = priors.get(name, np.zeros(0))
            pooled = population.pool(own, prior, _domain(model, own[0]), learned, seed)
            described += [label | one for one in pooled.population]
            found = pooled.contrasts or found
            for key, interval in pooled.individuals.items():
                reported[key].update(zip(POOLED, interval, strict=True))
        found += [contrasts.relation(own, trait, values) for trait, values in traits.items()]
        compared += [label | one for one in found]
    conditions = [*cohort.tables.columns[1:], *dict.fromkeys(model.varied.values())]
    return {
        "contrasts": _frame(compared, contrasts.COLUMNS),
        "population": _frame(described, ["model", "parameter", *conditions, *population.COLUMNS]),
    }


def _prior_draws(model: Model, cohort: Cohort, seed: int) -> dict[str, np.ndarray]:
    """Each quantity under the prior, on the design of the whole study's fullest table."""
    target = Target(Formula.of(model))
    points = np.vstack([target.formula.prior_points(seed, block) for block in range(8)])
    fullest = max(cohort.seen_by(model), key=lambda trials: len(trials.table))
    found = quantities(model, target, points, fullest)
    draws: dict[str, np.ndarray] = {}
    for name, (quantity, _) in found.origins.items():
        draws.setdefault(quantity, found.draws[name])
    return draws


def _domain(model: Model, entry: Entry) -> tuple[float, float]:
    parameter = model.parameters.get(entry.name)
    return domain(parameter.prior) if parameter else (-np.inf, np.inf)


def _frame(rows: list[dict[str, Any]], columns: list[str]) -> pd.DataFrame:
    """A table whose columns have the same types whether or not it has rows."""
    numeric = {*population.COLUMNS[:6], "participants", "rhat", "effective_draws"}
    types = {name: float if name in numeric else "str" for name in columns}
    table = pd.DataFrame(rows, columns=columns).astype(types)
    return table.fillna({"participants": 0}).astype({"participants": int})
