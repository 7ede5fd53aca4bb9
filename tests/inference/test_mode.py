from functools import partial

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear, rosen, rosen_der, rosen_hess

from bodyself.inference.mode import Score, hessians, maximise
from bodyself.papers.attenuation.fitting import bounded_step


def valley(points, problems):
    """Rosenbrock's function as least squares, with its Gauss-Newton information."""
    jacobians = np.array([[[-20 * x, 10], [-1, 0]] for x in points[:, 0]])
    values = -np.array([rosen(point) for point in points])
    gradients = -np.array([rosen_der(point) for point in points])
    return Score(values, gradients, 2 * jacobians.mT @ jacobians)


@given(st.integers(0, 1000))
def test_a_curved_valley_is_climbed_from_anywhere(seed):
    starts = np.random.default_rng(seed).uniform(-3, 3, (5, 2))
    points, values = maximise(valley, starts, np.ones(2), 1e-14)
    np.testing.assert_allclose(points, 1, atol=1e-5)
    np.testing.assert_allclose(values, 0, atol=1e-10)


@given(st.integers(0, 2**32), st.integers(1, 7))
def test_within_bounds_the_peak_is_that_of_bounded_least_squares(seed, size):
    random = np.random.default_rng(seed)
    matrix, target = random.normal(size=(size + 1, size)), random.normal(0, 3, size + 1)
    low, high = -random.random(size), random.random(size)
    tried = []

    def squares(points, problems):
        tried.append(points)
        errors = target - points @ matrix.T
        bends = np.tile(matrix.T @ matrix, (len(points), 1, 1))
        return Score(-(errors**2).sum(1) / 2, errors @ matrix, bends)

    starts = np.vstack([low, high, random.uniform(low, high, (3, size))])
    scale = random.uniform(0.5, 2, size)
    rule = partial(bounded_step, list(zip(low / scale, high / scale, strict=True)))
    _, values = maximise(squares, starts, scale, 1e-12, rule=rule)
    least = lsq_linear(matrix, target, (low, high), "bvls", tol=1e-14).cost
    np.testing.assert_allclose(-values, least, atol=1e-8)
    assert (np.vstack(tried) >= low - 1e-15).all()
    assert (np.vstack(tried) <= high + 1e-15).all()


def test_a_problem_is_unaffected_by_its_batch_even_when_others_fail():
    starts = np.array([[-1.2, 1.0], [np.nan, 0.0], [2.0, -2.0]])
    together, values = maximise(valley, starts, np.ones(2), 1e-7)
    alone, _ = maximise(valley, starts[:1], np.ones(2), 1e-7)
    assert (together[0] == alone[0]).all()
    assert values[1] == -np.inf


def test_hessians_match_the_closed_form():
    points = np.array([[0.3, -0.7], [1.0, 1.0]])
    expected = [-rosen_hess(point) for point in points]
    np.testing.assert_allclose(hessians(valley, points, np.ones(2)), expected, rtol=1e-7)
