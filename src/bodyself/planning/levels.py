"""Which stimulus levels would say most about a quantity.

With A the information of the design and the prior, and g the quantity's gradient, its variance is
about gᵀA⁻¹g. One more trial, of information I, makes that gᵀ(A + I)⁻¹g. So a level earns
credit for pinning down another parameter too, as far as that helps with this quantity.
"""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array

from bodyself.data.pooling import Trials
from bodyself.inference.target import Dataset, log_terms
from bodyself.model import Model
from bodyself.model.formula import Formula
from bodyself.planning.effects import Measure
from bodyself.runtime.batches import in_batches
from bodyself.simulation.observers import Observers

COLUMNS = ["level", "gain", "information"]
OBSERVERS = 256
GRID = 53
BEYOND = 0.15  # of the range tested, at each end
CONTEXTS = 32  # combinations of the other inputs
SAMPLES = 32  # of a continuous response, for each observer and row


def stimulus_of(model: Model) -> str | None:
    """The input along which the model's first response is plotted, if it has any."""
    stimuli = (name for name in model.axes if not model.inputs[name].incidental)
    return next(iter(model.responses.values())).along or next(stimuli, None)


def informative_levels(measure: Measure, observers: Observers, seed: int) -> pd.DataFrame:
    """What one more trial at each level adds, as a mean over the observers.

    `gain` is the share by which it lowers the quantity's variance, and `information` is what it
    adds to the precision, 1 / variance. The other inputs are mixed as they are in the design.
    """
    name, template, target = stimulus_of(measure.model), measure.template, measure.target
    if name is None:
        return pd.DataFrame(columns=COLUMNS, dtype=float)
    random = np.random.default_rng(seed)
    points, seeds = observers.draw(OBSERVERS, random), random.integers(2**63, size=OBSERVERS)

    def information(trials: Trials) -> np.ndarray:
        dataset = Dataset.of(trials)
        found = in_batches(
            lambda i: target.call(_information, (0, 0, None), points[i], seeds[i], dataset),
            len(points),
            int(np.clip(2**10 // dataset.rows, 1, 32)),
        )
        return found * np.outer(measure.scales, measure.scales)

    known, slopes = (
        information(template) + np.eye(target.dimensions),
        measure.slopes(points).mean(1),
    )
    usable = np.isfinite(known).all((1, 2)) & np.isfinite(slopes).all(1) & slopes.any(1)
    if not usable.any():
        return pd.DataFrame(columns=COLUMNS, dtype=float)

    def variance(total: np.ndarray) -> np.ndarray:
        solved = np.linalg.solve(total[usable], slopes[usable, :, None])[..., 0]
        return (solved * slopes[usable]).sum(1)

    rows, before, one_trial = [], variance(known), _one_trial(template, name, random)
    tested = template.design[name][~np.isnan(template.design[name])]
    if measure.model.settings.get("log_axis") and tested.any():
        levels = np.exp(_grid(np.log(tested[tested > 0]), (-np.inf, np.inf), signed=True))
    else:
        levels = _grid(tested, measure.model.inputs[name].limits, signed=tested.min() < 0)
    for level in levels:
        after = variance(known + information(_at(one_trial, name, level)))
        rows.append((level, np.mean(1 - after / before), np.mean(1 / after - 1 / before)))
    # A model need not be defined beyond the range tested.
    return pd.DataFrame(rows, columns=COLUMNS).dropna(ignore_index=True)


def _grid(tested: np.ndarray, limits: tuple[float, float], signed: bool) -> np.ndarray:
    low, high = tested.min(), tested.max()
    extra = BEYOND * (high - low) or abs(high) / 2 or 1.0
    # A stimulus that was never negative may be one that cannot be.
    ends = low - extra if signed else max(low - extra, 0), high + extra
    start, stop = np.clip(ends, *limits)
    return np.linspace(start, stop, GRID)


def _at(trials: Trials, name: str, level: float) -> Trials:
    return replace(trials, design={**trials.design, name: np.full(len(trials.dataset), level)})


def _one_trial(template: Trials, name: str, random: np.random.Generator) -> Trials:
    """A single trial, spread over the design's combinations of the inputs other than `name`."""
    rows = _at(template, name, 0.0).pooled(list(template.design), list(template.counts))
    rows = rows.rows(random.permutation(len(rows.dataset))[:CONTEXTS])
    return rows.with_counts({x: n / rows.total().sum() for x, n in rows.counts.items()})


def _information(formula: Formula, point: Array, seed: Array, dataset: Dataset) -> Array:
    """The expected Fisher information of a dataset's trials: exact if they pool, else simulated."""
    if dataset.outcomes:
        keys = jax.random.split(jax.random.key(seed), SAMPLES)
        drawn = jax.vmap(lambda key: formula.sample(formula.values(point), dataset.design, key))(
            keys
        )
        dataset = dataset._replace(outcomes={name: drawn[name] for name in dataset.outcomes})
    scores = jax.jacfwd(lambda x: log_terms(formula, x, dataset))(point)
    terms, total = log_terms(formula, point, dataset), jnp.zeros((len(point), len(point)))
    for response in formula.responses:
        name = response.name
        weights = dataset.counts[name].sum(0) * response.chances(terms[name])
        total += jnp.einsum("or,ori,orj->ij", weights, scores[name], scores[name])
    return total
