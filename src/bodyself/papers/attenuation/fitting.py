"""The paper's costs as an objective for `maximise`, for all participants and starts at once."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array

from bodyself.inference.mode import Score, maximise, newton_step, shortened
from bodyself.papers.attenuation.costs import Protocol
from bodyself.runtime.batches import in_batches
from bodyself.runtime.threads import cores, in_threads

STARTS = 10
TOLERANCE = 1e-8  # nats
BATCH = 32  # Small, since the last few climbs take most of the steps.


class Fitted(NamedTuple):
    """The best of each dataset's starts."""

    points: np.ndarray
    costs: np.ndarray


def draw_starts(protocol: Protocol, datasets: int, seed: int) -> np.ndarray:
    """Datasets × starts × parameters. All share them, so no fit depends on who else took part."""
    return np.tile(protocol.starts(np.random.default_rng(seed), STARTS), (datasets, 1, 1))


def minimise_cost(protocol: Protocol, rows: pd.DataFrame, starts: np.ndarray) -> Fitted:
    """Fit each `dataset` of `rows`, which hold the inputs, and `detected` out of `trials`."""
    datasets, each, size = starts.shape
    padded, _ = _padded(protocol, rows)

    rule = partial(bounded_step, protocol.bounds) if protocol.bounds else newton_step

    def climb(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def objective(points: np.ndarray, problems: np.ndarray) -> Score:
            return _evaluate(protocol, points, padded, own[problems] // each)[0]

        flat = starts.reshape(-1, size)[own]
        return maximise(objective, flat, np.ones(size), TOLERANCE, rule=rule)

    shares = np.array_split(np.arange(datasets * each), min(cores(), datasets))
    points, values = map(np.concatenate, zip(*in_threads(climb, shares), strict=True))
    best = values.reshape(datasets, each).argmax(1) + each * np.arange(datasets)
    return Fitted(points[best], -values[best])


def detection(protocol: Protocol, points: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    """The probability of a detection in each row, at the point of its `dataset`."""
    padded, places = _padded(protocol, rows.assign(detected=0, trials=1))
    _, rates = _evaluate(protocol, points, padded, np.arange(len(points)))
    return rates.T[places]


def observed_rates(rows: pd.DataFrame) -> np.ndarray:
    """Kept half a trial from 0 and 1, where Eq 5 would be infinite."""
    detected, trials = (rows[name].to_numpy(float) for name in ("detected", "trials"))
    return np.clip(detected, 0.5, trials - 0.5) / trials


def _padded(
    protocol: Protocol, rows: pd.DataFrame
) -> tuple[dict[str, np.ndarray], tuple[np.ndarray, ...]]:
    """The rows as conditions × groups × datasets, and the place of each. Padding has no weight."""
    shared = protocol.inputs[-1]
    condition = rows.groupby(["dataset", shared]).cumcount()
    group = rows.groupby("dataset")[shared].rank("dense") - 1
    places = tuple(x.to_numpy(int) for x in (condition, group, rows["dataset"]))
    chosen = np.zeros([x.max() + 1 for x in places], int)  # Padding repeats the first row.
    weight = np.zeros(chosen.shape)
    chosen[places], weight[places] = np.arange(len(rows)), 1
    design = {name: rows[name].to_numpy(float)[chosen] for name in protocol.inputs}
    return design | {"observed": observed_rates(rows)[chosen], "weight": weight}, places


def _evaluate(
    protocol: Protocol, points: np.ndarray, padded: Mapping[str, np.ndarray], datasets: np.ndarray
) -> tuple[Score, np.ndarray]:
    def call(batch: np.ndarray) -> tuple[Score, Array]:
        own = {name: values.take(datasets[batch], -1) for name, values in padded.items()}
        return _scores(protocol, points[batch], own)

    return in_batches(call, len(points), BATCH)


@partial(jax.jit, static_argnums=0)
def _scores(
    protocol: Protocol, points: Array, datasets: Mapping[str, Array]
) -> tuple[Score, Array]:
    """Minus the cost, with its Gauss-Newton information; and the probabilities of detection.

    At its minimum, a term of either cost has curvature p(1 - p) in its own log odds. Inside, the
    batch is the last axis, along which the processor vectorises.
    """

    def log_odds(shift: Array) -> tuple[Array, Array]:
        found = protocol.log_odds(protocol.values(points + shift), datasets, protocol.steps)
        return found, found

    def costs(odds: Array) -> Array:
        return datasets["weight"] * protocol.cost(odds, datasets["observed"])

    jacobian, odds = jax.jacfwd(log_odds, has_aux=True)(jnp.zeros(points.shape[1]))
    terms, slopes = jax.jvp(costs, (odds,), (jnp.ones_like(odds),))
    rates = jax.nn.sigmoid(odds)
    curvatures = datasets["weight"] * rates * jax.nn.sigmoid(-odds)
    gradient = (slopes[..., None] * jacobian).sum((0, 1, 2))
    information = jnp.einsum("tcgbi,tcgb,tcgbj->bij", jacobian, curvatures, jacobian)
    return Score(-terms.sum((0, 1, 2)), -gradient, information), rates[0].T


def bounded_step(
    bounds: Sequence[tuple[float, float]],
    damped: np.ndarray,
    gradient: np.ndarray,
    points: np.ndarray,
) -> np.ndarray:
    """The step with some coordinates held on their `bounds`.

    Held are those that the gradient presses on a bound, and those that the step would then take
    across one.
    """
    below, above = np.transpose(bounds)[:, None] - points

    def holding(held: np.ndarray, at: Any) -> np.ndarray:
        rows = np.where(held[..., None], np.eye(held.shape[1]), damped)
        return np.linalg.solve(rows, np.where(held, at, gradient)[..., None])[..., 0]

    pressed = np.where(gradient > 0, above, -below) < 1e-12
    step = holding(pressed, 0)
    step = holding(pressed | (step < below) | (step > above), np.clip(step, below, above))
    return np.clip(shortened(step), below, above)
