"""The paper's costs as an objective for `maximise`, for all participants and starts at once."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array

from bodyself.inference.batches import in_batches
from bodyself.inference.mode import Objective, Score, maximise
from bodyself.kernels.threads import cores, in_threads
from bodyself.papers.attenuation.costs import Protocol

STARTS = 10
TOLERANCE = 1e-8  # nats
BATCH = 32  # Small, since the last few climbs take most of the steps.


class Fitted(NamedTuple):
    """The best of each table's starts."""

    points: np.ndarray
    costs: np.ndarray


def draw_starts(protocol: Protocol, tables: int, seed: int) -> np.ndarray:
    """Tables × starts × parameters. All share them, so no fit depends on who else took part."""
    return np.tile(protocol.starts(np.random.default_rng(seed), STARTS), (tables, 1, 1))


def minimise_cost(protocol: Protocol, rows: pd.DataFrame, starts: np.ndarray) -> Fitted:
    """Fit each `table` of `rows`, which hold the inputs, and `detected` out of `trials`."""
    tables, each, size = starts.shape
    padded = _padded(protocol, rows)

    def climb(own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def objective(points: np.ndarray, problems: np.ndarray) -> Score:
            return _evaluate(protocol, points, padded, own[problems] // each)[0]

        flat = starts.reshape(-1, size)[own]
        if protocol.bounds:
            return _maximise_within(objective, flat, *np.transpose(protocol.bounds))
        return maximise(objective, flat, np.ones(size), TOLERANCE)

    shares = np.array_split(np.arange(tables * each), min(cores(), tables))
    points, values = map(np.concatenate, zip(*in_threads(climb, shares), strict=True))
    best = values.reshape(tables, each).argmax(1) + each * np.arange(tables)
    return Fitted(points[best], -values[best])


def detection(protocol: Protocol, points: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    """The probability of a detection in each row, at the point of its `table`."""
    padded = _padded(protocol, rows.assign(detected=0, trials=1))
    _, rates = _evaluate(protocol, points, padded, np.arange(len(points)))
    return rates[padded["weight"] > 0]


def observed_rates(rows: pd.DataFrame) -> np.ndarray:
    """Kept half a trial from 0 and 1, where Eq 5 would be infinite."""
    return (np.clip(rows["detected"], 0.5, rows["trials"] - 0.5) / rows["trials"]).to_numpy()


def _padded(protocol: Protocol, rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """Rows in order of their tables, as tables × conditions. Padding repeats a real row."""
    sizes = np.bincount(rows["table"])[:, None]
    places = np.arange(sizes.max())
    chosen = np.cumsum(sizes, axis=0) - sizes + np.minimum(places, sizes - 1)
    design = {name: rows[name].to_numpy(float)[chosen] for name in protocol.inputs}
    return design | {"observed": observed_rates(rows)[chosen], "weight": 1.0 * (places < sizes)}


def _evaluate(
    protocol: Protocol, points: np.ndarray, padded: Mapping[str, np.ndarray], tables: np.ndarray
) -> tuple[Score, np.ndarray]:
    def call(batch: np.ndarray) -> tuple[Score, Array]:
        return _scores(protocol, points[batch], {x: y[tables[batch]].T for x, y in padded.items()})

    return in_batches(call, len(points), BATCH)


@partial(jax.jit, static_argnums=0)
def _scores(protocol: Protocol, points: Array, tables: Mapping[str, Array]) -> tuple[Score, Array]:
    """Minus the cost, with its Gauss-Newton information; and the probabilities of detection.

    At its minimum, each term of either cost bends by p(1 - p) along its own log odds. Inside, the
    batch is the last axis, along which the processor vectorises.
    """

    def log_odds(shift: Array) -> tuple[Array, Array]:
        found = protocol.log_odds(protocol.values(points + shift), tables, protocol.steps)
        return found, found

    def costs(odds: Array) -> Array:
        return tables["weight"] * protocol.cost(odds, tables["observed"])

    jacobian, odds = jax.jacfwd(log_odds, has_aux=True)(jnp.zeros(points.shape[1]))
    terms, slopes = jax.jvp(costs, (odds,), (jnp.ones_like(odds),))
    rates = jax.nn.sigmoid(odds)
    bends = tables["weight"] * rates * jax.nn.sigmoid(-odds)
    gradient = (slopes[..., None] * jacobian).sum((0, 1))
    information = jnp.einsum("tcbi,tcb,tcbj->bij", jacobian, bends, jacobian)
    return Score(-terms.sum((0, 1)), -gradient, information), rates[0].T


def _maximise_within(
    objective: Objective, starts: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Climb over angles whose sines span the bounds.

    Most optima lie on a bound. A sine makes that an ordinary peak, where a logistic would put it
    at infinity.
    """
    middle, half = (high + low) / 2, (high - low) / 2

    def of_angles(angles: np.ndarray, problems: np.ndarray) -> Score:
        offset, slope = half * np.sin(angles), half * np.cos(angles)
        value, gradient, information = objective(middle + offset, problems)
        own_bend = np.maximum(gradient * offset, 0)[:, None] * np.eye(len(half))
        stretched = information * slope[:, None] * slope[:, :, None]
        return Score(value, gradient * slope, stretched + own_bend)

    angles, values = maximise(of_angles, np.arcsin((starts - middle) / half), 1 / half, TOLERANCE)
    return middle + half * np.sin(angles), values
