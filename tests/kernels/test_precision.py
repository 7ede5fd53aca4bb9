import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_agent import plain_step

from bodyself.kernels import precision
from bodyself.kernels.precision import Belief, Learning

update = jax.jit(precision.update)


def random_case(seed, signals, states):
    random = np.random.default_rng(seed)
    mapping = random.normal(size=(signals, states)) / np.sqrt(states)
    belief = Belief(random.normal(size=states), random.uniform(-10, 16, signals))
    return mapping, belief, random.normal(size=signals), random.choice([1e-3, 0.1, 0.1, 5.0])


@pytest.mark.parametrize(("signals", "states"), [(2, 2), (1, 3), (9, 5), (4, 8), (12, 12)])
@given(seed=st.integers(0, 10**6))
def test_steps_agree_with_the_matrix_exponential(signals, states, seed):
    mapping, belief, seen, dt = random_case(seed, signals, states)
    plain = belief
    for _ in range(3):
        with jax.enable_x64(True):
            belief, _, uncertainty, _ = update(mapping, belief, seen, dt, Learning())
        *plain, expected = plain_step(mapping, *plain, seen, dt)
        np.testing.assert_allclose(belief.state, plain[0], rtol=1e-7, atol=1e-7)
        np.testing.assert_allclose(uncertainty, expected, rtol=1e-7)
        # One long step can carry λ up to the ceiling, which the plain loop lacks.
        ours, theirs = np.minimum([belief.log_precision, plain[1]], 22)
        np.testing.assert_allclose(ours, theirs, rtol=1e-7, atol=1e-7)
        belief = plain = Belief(plain[0], np.clip(plain[1], -10, 16))


@pytest.mark.parametrize("seed", range(3))
def test_derivatives_are_those_of_the_free_energy(seed, float64):
    mapping, (state, log_precision), seen, _ = random_case(seed, 5, 3)
    learning = Learning()

    def free_energy(state, log_precision):
        error = seen - mapping @ state
        prior = learning.prior_precision * (log_precision - learning.prior_mean) ** 2
        return (
            jnp.exp(log_precision) @ error**2 + (prior - log_precision).sum() + state @ state
        ) / 2

    error = seen - mapping @ state
    ours = [
        precision.state_derivatives(mapping, state, np.exp(log_precision), error),
        precision.precision_derivatives(log_precision, error**2, learning),
    ]
    for argument, (gradient, curvature) in enumerate(ours):
        np.testing.assert_allclose(gradient, jax.grad(free_energy, argument)(state, log_precision))
        hessian = jax.hessian(free_energy, argument)(state, log_precision)
        np.testing.assert_allclose(np.diag(curvature) if argument else curvature, hessian)
    reported = update(mapping, Belief(state, log_precision), seen, 0.1, learning).free_energy
    np.testing.assert_allclose(reported, free_energy(state, log_precision), rtol=1e-12)
