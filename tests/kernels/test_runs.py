import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bodyself.kernels import chain, runs, small
from bodyself.runtime.scope import in_scope

STEPS = 64
share_of_run = jax.jit(runs.share_of_run, static_argnums=(2, 4))


@in_scope
@jax.jit
def both(start, transition, emissions, lengths):
    observed = [(list(emission), n) for emission, n in zip(emissions, lengths, strict=True)]
    short = runs.log_likelihood(list(start), [list(row) for row in transition], observed, STEPS)
    each_step = jax.numpy.repeat(emissions, lengths, axis=0, total_repeat_length=STEPS)
    return short, chain.forward(start, transition, jax.numpy.log(each_step))[1].sum()


@pytest.mark.parametrize("states", [2, 3])
@given(seed=st.integers(0, 2**32), cuts=st.tuples(*[st.integers(1, STEPS)] * 2), zero=st.booleans())
def test_runs_equal_the_chain_step_by_step(states, seed, cuts, zero):
    random = np.random.default_rng(seed)
    start, *transition = random.dirichlet(np.ones(states), states + 1)
    transition[0] = np.eye(states)[0] if zero else transition[0]
    lengths = np.diff([0, *sorted(cuts), STEPS])
    short, long = both(start, np.array(transition), random.random((3, states)), lengths)
    assert float(short) == pytest.approx(float(long), abs=1e-10)


def test_many_lengths_at_once_are_matrix_powers(float64):
    matrix, steps = np.array([[0.3, 0.1], [0.05, 0.2]]), np.array([0, 1, 7, 32, 60])
    message, log_scale = runs.advance([0.4, 0.6], matrix.tolist(), steps, 60)
    expected = [[0.4, 0.6] @ np.linalg.matrix_power(matrix, n) for n in steps]
    np.testing.assert_allclose((np.array(message) * np.exp(log_scale)).T, expected, rtol=1e-12)


@pytest.mark.parametrize("steps", [0, 1, 12])
def test_walking_is_a_matrix_power_up_to_one_factor(float64, steps):
    messages, matrix = np.split(np.random.default_rng(steps).random((5, 3)), [2])
    expected = messages @ np.linalg.matrix_power(matrix, steps)
    found = np.array(runs.walk(messages.tolist(), matrix.tolist(), steps))
    np.testing.assert_allclose(found / found.sum(), expected / expected.sum(), rtol=1e-12)


def test_small_products_are_matrix_products_over_a_batch():
    first, second = np.random.default_rng(0).normal(size=(2, 3, 3, 5))
    np.testing.assert_allclose(
        small.product(first, second), np.einsum("ijb,jkb->ikb", first, second)
    )


@given(seed=st.integers(0, 2**32), state=st.integers(0, 2))
def test_the_share_of_a_run_is_its_mean_over_every_path(seed, state):
    before, after, *matrix = np.random.default_rng(seed).random((5, 3))
    paths = np.indices([3] * 5).reshape(5, -1)
    weights = before[paths[0]] * np.array(matrix)[paths[:-1], paths[1:]].prod(0) * after[paths[-1]]
    expected = np.average((paths[1:] == state).mean(0), weights=weights)
    share = in_scope(share_of_run)(list(before), [list(x) for x in matrix], 4, list(after), state)
    assert float(share) == pytest.approx(expected, abs=1e-12)
