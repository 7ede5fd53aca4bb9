from itertools import product

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bodyself.kernels import chain
from bodyself.runtime.scope import in_scope

log_likelihood = in_scope(jax.jit(lambda *given: chain.forward(*given)[1].sum()))
filtered = in_scope(jax.jit(lambda *given: jax.numpy.exp(chain.forward(*given)[0])))
smoothed = in_scope(jax.jit(chain.smoothed))
ONE_WAY = np.array([[0.7, 0.3, 0], [0, 0.6, 0.4], [0, 0, 1]])


def enumerated(start, transition, log_emissions):
    """The likelihood and the smoothed beliefs, by summing over every path."""
    steps, states = log_emissions.shape
    joint = np.zeros((steps, states))
    for path in map(np.array, product(range(states), repeat=steps)):
        emitted = np.exp(log_emissions[range(steps), path].sum())
        joint[range(steps), path] += (
            start[path[0]] * transition[path[:-1], path[1:]].prod() * emitted
        )
    return joint[0].sum(), joint / joint[0].sum()


@pytest.mark.parametrize(("states", "steps"), [(1, 3), (2, 1), (3, 4), (5, 3)])
@given(seed=st.integers(0, 2**32), sparse=st.booleans())
def test_the_chain_equals_the_sum_over_every_path(states, steps, seed, sparse):
    random = np.random.default_rng(seed)
    start, transition = random.dirichlet(np.ones(states)), random.random((states, states))
    if sparse:
        start, transition = np.eye(states)[0], np.triu(transition)
    given = start, transition / transition.sum(1)[:, None], random.normal(size=(steps, states))
    likelihood, beliefs = enumerated(*given)
    so_far = [enumerated(*given[:2], given[2][: t + 1])[1][-1] for t in range(steps)]
    np.testing.assert_allclose(log_likelihood(*given), np.log(likelihood), atol=1e-12)
    np.testing.assert_allclose(smoothed(*given), beliefs, atol=1e-12)
    np.testing.assert_allclose(filtered(*given), so_far, atol=1e-12)


def test_gradients_are_finite_and_right_with_zero_transitions(float64):
    given = np.eye(3)[0], ONE_WAY, np.random.default_rng(0).normal(size=(4, 3))
    gradients = jax.jit(jax.grad(log_likelihood, (0, 1, 2)))(*given)
    assert all(np.isfinite(gradient).all() for gradient in gradients)
    # The gradient with respect to the log emissions is the smoothed belief.
    np.testing.assert_allclose(gradients[2], enumerated(*given)[1], atol=1e-12)


def test_impossible_observations_have_no_likelihood():
    log_emissions = np.zeros((4, 3))
    log_emissions[1, :2] = -np.inf
    assert float(log_likelihood(np.eye(3)[0], ONE_WAY, log_emissions)) == -np.inf


def test_a_state_left_for_dead_over_100_000_steps_can_still_win():
    # With no transitions the chain is a mixture of two paths, which has a closed form.
    log_emissions = np.repeat([[-1.0, -3.0], [-3.0, -1.0]], 50_000, axis=0)
    log_emissions[-1, 1] += np.log(3)
    given = np.array([0.5, 0.5]), np.eye(2), log_emissions
    assert float(log_likelihood(*given)) == pytest.approx(-200_000 + np.log(2), abs=1e-6)
    np.testing.assert_allclose(smoothed(*given), np.tile([0.25, 0.75], (100_000, 1)), atol=1e-6)
