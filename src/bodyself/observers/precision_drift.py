"""Proprioceptive drift as the precision agent feels it (Novický et al., Fig 7), made fittable."""

from functools import cache
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
from jax import Array
from numpy.polynomial import chebyshev, polynomial
from numpyro.distributions import Distribution, LogNormal, Normal

from bodyself.agent.hypotheses import Hypotheses, blend
from bodyself.agent.perception import Mind, Settings, follow
from bodyself.agent.world import World
from bodyself.model import Column, Design, Model, Parameter, Values
from bodyself.observers.citations import NOVICKY
from bodyself.runtime.threads import in_threads

SHARES = (chebyshev.chebpts1(10) + 1) / 2
DISTANCES = np.array([*np.arange(0, 3, 0.25), *np.arange(3, 6, 0.5), 6, 7, 8, 10, 14, 20, 50])
DRIFT_FROM = 16.0  # s


def precision_drift(table: pd.DataFrame) -> Model:
    return Model(
        name="precision-drift",
        citation=NOVICKY,
        description="Drift of the felt hand under precision adaptation (Novický et al.)",
        parameters={
            "alpha": Parameter(Normal(0.0, 1.75), "", "resistance to the illusion (Eq 9)", 0.0),
            "drift_sd": Parameter(LogNormal(np.log(2), 1.0), "cm", "scatter of the drift", 2.0),
            "cm_per_unit": Parameter(
                LogNormal(np.log(20), 1.0), "cm", "the paper's unit of length", 20.0, fixed=True
            ),
        },
        inputs={"distance": Column(unit="cm", meaning="between the real and rubber hands")},
        responses={"drift": Column(unit="cm", meaning="felt shift towards the rubber hand")},
        predict=predict,
    )


def predict(values: Values, design: Design) -> dict[str, Distribution]:
    unit = values["cm_per_unit"]
    mean = unit * drift(jax.nn.sigmoid(values["alpha"]), jnp.abs(design["distance"]) / unit)
    return {"drift": Normal(mean, values["drift_sd"])}


def drift(own_share: Array, distance: Array) -> Array:
    """`simulated_drift` less its value at distance 0, read from a surface through it."""
    return jnp.interp(distance, DISTANCES, jnp.polyval(_surface()[::-1], 2 * own_share - 1))


def simulated_drift(own_share: float, distance: float) -> float:
    """The blend's mean Sy from 16 s on, over 32 fixed noise draws and their mirror images."""
    world = World(distance=distance)
    noise = world.draw_noise(seed=0, block=0)[..., :32]
    signals = world.signals(np.concatenate([noise, -noise], axis=-1))
    mind = Mind.of(Hypotheses.of({"blend": blend(distance, own_share)}), Settings())
    _, found = follow(mind, signals, np.full(len(signals), world.step), ["state"])
    return float(found["state"][world.times() >= DRIFT_FROM, -1].mean())


@cache
def _surface() -> np.ndarray:
    """For each of `DISTANCES`, the drift's coefficients as a polynomial in 2·share - 1.

    A fit scores thousands of values of α, and simulating each would take minutes a person.
    """
    nodes = product(SHARES, DISTANCES)
    # Other threads are outside whichever JAX trace asked for the surface.
    drifts = list(in_threads(lambda node: simulated_drift(*node), nodes))
    table = np.reshape(drifts, (len(SHARES), len(DISTANCES)))
    return polynomial.polyfit(2 * SHARES - 1, table - table[:, :1], len(SHARES) - 1)
