"""Exact inference in a hidden Markov chain with any number of states (sum-product).

The first step emits from `start`, with no transition before it. `transition[i, j]` is the
probability of state j after state i, and `log_emissions[t, i]` the log probability of what was
observed at step t, in state i. Messages are normalised logarithms, so neither impossible
transitions nor a long chain lose anything to underflow.
"""

import jax
import jax.numpy as jnp
from jax import Array


def smoothed(start: Array, transition: Array, log_emissions: Array) -> Array:
    """P(state at t | all observations), steps × states."""
    log_transition = safe_log(transition)

    def step(later: Array, log_emission: Array) -> tuple[Array, Array]:
        message = _log_sum(log_transition + log_emission + later, axis=1)
        return _normalise(message)[0], later

    _, backward = jax.lax.scan(step, jnp.zeros(len(start)), log_emissions, reverse=True)
    log_beliefs, _ = forward(start, transition, log_emissions)
    return jax.nn.softmax(log_beliefs + backward, axis=1)


def forward(start: Array, transition: Array, log_emissions: Array) -> tuple[Array, Array]:
    """The log filtered beliefs, and ln P(observation at t | those before it)."""
    log_transition = safe_log(transition)

    def step(expected: Array, log_emission: Array) -> tuple[Array, tuple[Array, Array]]:
        belief, log_predictive = _normalise(expected + log_emission)
        return _log_sum(belief[:, None] + log_transition, axis=0), (belief, log_predictive)

    return jax.lax.scan(step, safe_log(start), log_emissions)[1]


def _normalise(log_weights: Array) -> tuple[Array, Array]:
    total = _log_sum(log_weights, axis=0)
    return log_weights - jnp.where(jnp.isneginf(total), 0, total), total


def safe_log(probability: Array) -> Array:
    """The logarithm, with a finite gradient at an impossible event."""
    impossible = probability <= 0
    return jnp.where(impossible, -jnp.inf, jnp.log(jnp.where(impossible, 1, probability)))


def _log_sum(log_terms: Array, axis: int) -> Array:
    top = jax.lax.stop_gradient(log_terms.max(axis))
    top = jnp.where(jnp.isneginf(top), 0, top)
    return top + safe_log(jnp.exp(log_terms - jnp.expand_dims(top, axis)).sum(axis))
