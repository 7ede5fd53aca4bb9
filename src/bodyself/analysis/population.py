"""`--pool`: a quantity's population, its shrunken individual values, and its contrasts."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit, logit

from bodyself.analysis.contrasts import UNKNOWN, row
from bodyself.analysis.entries import Entry, kind_of, levels_of, questions, within_people
from bodyself.analysis.estimates import LITTLE_LEARNED
from bodyself.inference.hierarchy import Likelihood, Population, fit_population

COLUMNS = ["estimate", "lower", "upper", "spread", "spread_lower", "spread_upper", "scale", "unit"]
COLUMNS += ["participants", "rhat", "effective_draws", "status"]
FEWEST_PEOPLE = 4  # in each condition
FEWEST_DRAWS = 100

# By what a quantity can be: the scale on which its population is normal, and the way back.
SCALES: dict[tuple[float, float], tuple[str, Callable[..., Any], Callable[..., Any]]] = {
    (0, 1): ("logit", logit, expit),
    (0, math.inf): ("log", np.log, np.exp),
    (-math.inf, math.inf): ("linear", np.asarray, np.asarray),
}


@dataclass(frozen=True)
class Pooled:
    """Rows of `population.csv` and `contrasts.csv`, and intervals by table and name."""

    population: list[dict[str, Any]]
    contrasts: list[dict[str, Any]] = field(default_factory=list)
    individuals: dict[tuple[int, str], np.ndarray] = field(default_factory=dict)


def pool(
    entries: Sequence[Entry],
    prior: np.ndarray,
    domain: tuple[float, float],
    learned: float,
    seed: int,
) -> Pooled:
    """`prior` holds draws of the quantity, and `learned` is its median over the tables."""
    scale, forward, back = SCALES[domain]
    conditions = list(dict.fromkeys(tuple(one.levels.items()) for one in entries))

    def refused(status: str) -> Pooled:
        return Pooled([{**dict(levels), "scale": scale, "status": status} for levels in conditions])

    if not learned >= LITTLE_LEARNED:
        return refused("not pooled: the individual fits mostly repeat the prior")
    # A value that many draws share is the end of a window: it says only that there is none inside.
    values, counts = np.unique(prior[np.isfinite(prior)], return_counts=True)
    ends, inside = values[counts > len(prior) / 200], forward(values[counts <= len(prior) / 200])
    own = [(one, forward(one.draws[~np.isin(one.draws, ends)])) for one in entries]
    own = [(one, x[np.isfinite(x)]) for one, x in own if len(one.ends) < 2]
    own = [(one, x) for one, x in own if len(x) >= FEWEST_DRAWS and np.ptp(x) > 0]
    condition = np.array([conditions.index(tuple(one.levels.items())) for one, _ in own], int)
    people = np.bincount(condition, minlength=len(conditions))
    if people.min() < FEWEST_PEOPLE or len(inside) < FEWEST_DRAWS:
        return refused(f"not pooled: fewer than {FEWEST_PEOPLE} people have a value")
    _, person = np.unique([one.participant for one, _ in own], return_inverse=True)
    found = fit_population([Likelihood.of(x, inside) for _, x in own], person, condition, seed)
    means = back(found.means)

    population = [
        dict(levels)
        | dict(
            zip(COLUMNS, [*_interval(mean, found), *_interval(found.spread, found)], strict=False)
        )
        | {"scale": scale, "participants": count, "rhat": found.rhat}
        | {"effective_draws": found.effective, "status": _status(found)}
        for levels, mean, count in zip(conditions, means.T, people, strict=True)
    ]
    if not found.converged:
        return Pooled(population)
    within, contrasts = within_people(entries), []
    for question in questions(levels_of(entries)):
        weights = np.array([question.weight(dict(levels)) for levels in conditions])
        complete = np.count_nonzero(weights) == math.prod(map(len, question.weights.values()))
        interval = _interval(means @ weights, found) if complete else UNKNOWN
        count = len(np.unique(person[weights[condition] != 0]))
        contrasts.append(row(question, kind_of(question, within), interval, count, "pooled"))
    shrunken = zip(own, back(found.values).T, strict=True)
    individuals = {(one.table, one.name): np.array(_interval(x, found)) for (one, _), x in shrunken}
    return Pooled(population, contrasts, individuals)


def _interval(draws: np.ndarray, found: Population) -> Sequence[float]:
    return np.quantile(draws, [0.5, 0.025, 0.975]).tolist() if found.converged else UNKNOWN


def _status(found: Population) -> str:
    return "ok" if found.converged else "not pooled: the chains did not converge"
