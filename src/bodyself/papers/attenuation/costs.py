"""What the paper minimises in each experiment, and where it starts and stops looking.

A *point* holds the logits of a model's probabilities, and the logarithm of `sigma`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import logit, xlogy

from bodyself.kernels import runs
from bodyself.kernels.small import Matrix, Vector, product, transpose
from bodyself.model import Design, Values
from bodyself.observers import delay_hmm, touch_chain
from bodyself.observers.touch_chain import CAUSES, Trial

LARGEST_LOGIT, SIGMAS = 3.0, (1.0, 100.0)  # the bounds of experiment 1
SILENT_STEP, CONTACT_STEP = 5, 40  # where its end-point terms look, counting from 0
SUREST = 1e-12  # A probability nearer to 0 or 1 is mostly rounding error.


@dataclass(frozen=True)
class Protocol:
    """One experiment's way of fitting.

    `log_odds(values, design, steps)` takes a batch of observers, and a design of conditions ×
    groups × observers. A group has one value of the last of the `inputs`, and shares the work that
    depends on that alone. The result has an axis of terms in front, and its first term is that of
    a detection. `cost(log_odds, observed rates)` has the same shape.
    """

    names: tuple[str, ...]
    inputs: tuple[str, ...]
    steps: int
    log_odds: Callable[[Values, Design, int], Array]
    cost: Callable[[Array, Array], Array]
    starts: Callable[[np.random.Generator, int], np.ndarray]
    bounds: tuple[tuple[float, float], ...] = ()

    def values(self, points: Any) -> dict[str, Array]:
        """The parameters on their own scales. They lie along the last axis of `points`."""
        return {
            name: (jnp.exp if name == "sigma" else jax.nn.sigmoid)(points[..., i])
            for i, name in enumerate(self.names)
        }

    def point(self, values: Mapping[str, float]) -> np.ndarray:
        return np.array([(jnp.log if x == "sigma" else logit)(values[x]) for x in self.names])


def divergence(first: Any, second: Any) -> Array:
    """The Kullback-Leibler divergence of one yes/no probability from another, in nats."""
    pairs = (first, second), (1 - first, 1 - second)
    return sum(xlogy(p, p) - xlogy(p, q) for p, q in pairs)  # type: ignore[return-value]


def _touch_log_odds(values: Values, design: Design, steps: int) -> Array:
    """Of external during the probe, of none at step 5, and of internal at step 40.

    An end point's belief is the likelihood with only that cause allowed there, over the plain
    likelihood. So a second message joins the plain one at each, on its way to the probe.
    """
    probe, texture = design["probe_hz"], design["texture_hz"][0]
    trial = jax.vmap(Trial.of, -1, -1)(values, texture)
    lead, length, gap, contact = touch_chain.lengths(steps)
    early, late = (round(at * steps / touch_chain.STEPS) for at in (SILENT_STEP, CONTACT_STEP))
    last = steps - 1 - late
    quiet, probed, rubbed = (
        runs.step_matrix(trial.transition, trial.emission(hz)) for hz in (0.0, probe, texture)
    )
    first = [p * q for p, q in zip(trial.start, trial.emission(0.0), strict=True)]
    forward = runs.walk([first], quiet, early)
    forward = runs.walk(_and_only("none", *forward), quiet, lead - 1 - early)
    backward = runs.walk([[1.0] * len(CAUSES)], transpose(rubbed), last)
    backward = runs.walk(_and_only("internal", *backward), transpose(rubbed), contact - last)
    backward = runs.walk(backward, transpose(quiet), gap)
    (plain, internal), (none, _) = product(runs.walk(forward, probed, length), transpose(backward))
    external = touch_chain.external(trial, (forward[0], backward[0]), probe, 1.0, steps)
    found = jnp.array([external, none / plain, internal / plain])
    return logit(jnp.clip(found, SUREST, 1 - SUREST))


def _and_only(cause: str, message: Vector) -> Matrix:
    """The message, and its part that passes through one cause."""
    return [message, [x if name == cause else 0.0 for name, x in zip(CAUSES, message, strict=True)]]


def _touch_cost(log_odds: Array, observed: Array) -> Array:
    """Eq 1, and -ln P of the cause that is wanted at each end point."""
    detection = divergence(observed, jax.nn.sigmoid(log_odds[:1]))
    return jnp.concatenate([detection, -jax.nn.log_sigmoid(log_odds[1:])])


def _touch_starts(random: np.random.Generator, count: int) -> np.ndarray:
    logits = random.uniform(-LARGEST_LOGIT, LARGEST_LOGIT, (count, 2 * len(CAUSES)))
    return np.column_stack([logits, np.log(random.uniform(*SIGMAS, count))])


@partial(jax.vmap, in_axes=(-1, -1, None), out_axes=-1)
def _delay_log_odds(values: Values, design: Design, steps: int) -> Array:
    """Of separate causes. A longer chain has shorter steps, so the trial lasts as long."""
    lag = jnp.abs(design["delay"]) / design["step"] * steps / delay_hmm.STEPS
    below = jnp.floor(lag).astype(int)
    both = delay_hmm.log_odds(
        {**values, "p_common": jnp.array(0.5)}, jnp.append(below, below + 1), steps
    )
    shorter, longer = both.reshape(2, *lag.shape)
    return (shorter + (lag - below) * (longer - shorter))[None]


def _delay_cost(log_odds: Array, observed: Array) -> Array:
    """Eq 5, which is Eq 1 the other way round."""
    return divergence(jnp.clip(jax.nn.sigmoid(log_odds), SUREST, 1 - SUREST), observed)


def _delay_starts(random: np.random.Generator, count: int) -> np.ndarray:
    return random.uniform(-1, 1, (count, len(delay_hmm.CHAIN_PARAMETERS)))


TOUCH = Protocol(
    names=(*(f"{x}_{to}" for x in CAUSES for to in ("to_internal", "external_share")), "sigma"),
    inputs=("probe_hz", "texture_hz"),
    steps=touch_chain.STEPS,
    log_odds=_touch_log_odds,
    cost=_touch_cost,
    starts=_touch_starts,
    bounds=(*[(-LARGEST_LOGIT, LARGEST_LOGIT)] * 6, (np.log(SIGMAS[0]), np.log(SIGMAS[1]))),
)
DELAY = Protocol(
    names=tuple(delay_hmm.CHAIN_PARAMETERS),
    inputs=("delay", "step"),
    steps=delay_hmm.STEPS,
    log_odds=_delay_log_odds,
    cost=_delay_cost,
    starts=_delay_starts,
)
