"""The protocol of Eckert et al., against dynamax with SciPy, and against the paper's method."""

import jax
import jax.numpy as jnp
import numpy as np
from dynamax.hidden_markov_model import hmm_smoother
from jax.scipy.special import xlogy
from scipy.optimize import minimize

from benchmarks.timing import Line, command, timed
from bodyself.papers.attenuation.cohorts import simulate_delay, simulate_touch
from bodyself.papers.attenuation.costs import DELAY, TOUCH
from bodyself.papers.attenuation.fitting import draw_starts, minimise_cost
from tests.plain_attenuation import TOUCH_BOUNDS, powell, rates

COHORTS = 3


def dynamax_cost(point, probes, textures, observed):
    """Eq 1 and its end-point terms, written independently on dynamax's smoother."""
    internal, share = jax.nn.sigmoid(point[:6]).reshape(3, 2).T
    transition = jnp.array([internal, (1 - internal) * share, (1 - internal) * (1 - share)]).T
    bins = np.arange(101)

    def trial(probe, texture, rate):
        seen = jnp.zeros(50, int).at[10:15].set(probe // 4).at[30:].set(texture // 4)
        heights = [
            -((bins - texture / 4) ** 2) / jnp.exp(2 * point[6]) / 2,
            0 * bins,
            -(bins**2) / 8,
        ]
        emissions = jax.nn.log_softmax(jnp.array(heights)).T[seen]
        found = hmm_smoother(jnp.ones(3) / 3, transition, emissions)
        beliefs = found.smoothed_probs
        p = jnp.clip(beliefs[10:15, 1].mean(), 1e-12, 1 - 1e-12)
        divergence = xlogy(rate, rate / p) + xlogy(1 - rate, (1 - rate) / (1 - p))
        return divergence - jnp.log(beliefs[5, 2] * beliefs[40, 0])

    return jax.vmap(trial)(probes, textures, observed).sum()


def compared(theirs, ours):
    """A note on the least costs. Ours must be as good as the peer's."""
    gaps = theirs - ours
    assert gaps.min() > -1e-6, "the peer found a better optimum"
    return f"the peer's costs are {gaps.min():+.0e} to {gaps.max():+.0e} nats higher"


def cohort_fit(seed):
    rows = simulate_touch(np.random.default_rng(seed)).rows()
    starts = draw_starts(TOUCH, 32, seed)
    ours, fitted = timed(lambda: minimise_cost(TOUCH, rows, starts), repeats=7, warm=True)
    cost = jax.jit(jax.value_and_grad(dynamax_cost))
    people = [
        (own["probe_hz"].to_numpy(), own["texture_hz"].to_numpy(), rates(own))
        for _, own in rows.groupby("dataset")
    ]
    cost(starts[0, 0], *people[0])

    def descend(start, person):
        return minimize(cost, start, person, "L-BFGS-B", jac=True, bounds=TOUCH_BOUNDS).fun

    theirs, least = timed(
        lambda: [np.nanmin([descend(x, one) for x in starts[0]]) for one in people]
    )
    note = compared(least, fitted.costs)
    what = f"Experiment 1: 32 people, 10 starts, seed {seed}"
    return Line(what, ours, "dynamax + L-BFGS-B", theirs, 50, note=note)


def run(folder):
    yield from map(cohort_fit, range(COHORTS))
    rows = simulate_delay(np.random.default_rng(0)).rows().query("participant == 'sim01'")
    starts = draw_starts(DELAY, 2, 0)
    theirs, least = timed(
        lambda: [
            np.nanmin([powell(own, x) for x in starts[0]]) for _, own in rows.groupby("dataset")
        ]
    )
    optima = compared(least, minimise_cost(DELAY, rows, starts).costs)
    whole = "reproduce", "attenuation", "--out", folder / "out"
    cold, _ = command(*whole, cache=folder / "cache")
    note = f"experiment 2, active and passive, 10 starts each; {optima}"
    against = "NumPy + Powell, one participant"
    yield Line("`reproduce attenuation`, cold", cold, against, theirs, 1, note=note)
