import numpy as np
from scipy.stats import multivariate_t

from bodyself.inference.mixture import FREEDOM, Mixture

TWO = Mixture(
    np.array([0.3, 0.7]),
    np.array([[-4.0, 1.0], [3.0, 0.0]]),
    np.array([[[1.0, 0.6], [0.6, 0.5]], [[0.4, 0.0], [0.0, 2.0]]]),
)


def test_the_density_matches_scipy():
    points = np.random.default_rng(0).normal(0, 4, (50, 2))
    parts = zip(TWO.shares, TWO.centres, TWO.shapes, strict=True)
    expected = sum(w * multivariate_t(c, s, df=FREEDOM).pdf(points) for w, c, s in parts)
    np.testing.assert_allclose(TWO.log_density(points), np.log(expected), rtol=1e-10)


def test_refitting_to_its_own_draws_recovers_a_mixture():
    points = TWO.sample(np.random.default_rng(0), 20_000)
    weights = np.full(len(points), 1 / len(points))
    found = Mixture.around(points, weights, 2).refitted(points, weights, 40)
    order = np.argsort(found.centres[:, 0])
    np.testing.assert_allclose(found.shares[order], TWO.shares, atol=0.02)
    np.testing.assert_allclose(found.centres[order], TWO.centres, atol=0.05)
    np.testing.assert_allclose(found.shapes[order], TWO.shapes, atol=0.08)


def test_a_component_survives_settling_on_copies_of_a_few_points():
    random = np.random.default_rng(0)
    points = np.vstack([random.normal(size=(500, 3)), [[9, 8, 7], [8, 9, 9]] * 250])
    weights = np.full(1000, 1e-3)
    fitted = Mixture.around(points, weights, 2).refitted(points, weights, steps=25)
    assert np.isfinite(fitted.log_density(points)).all()
