import numpy as np
import pytest

from bodyself.responses.overdispersion import varied_rates, widened

RANDOM = np.random.default_rng(0)
PRIOR = RANDOM.normal(size=(4000, 2))
DRAWS = PRIOR * [0.01, 1]  # The data say much of one parameter, and nothing of the other.


def test_single_trials_change_nothing():
    assert widened(DRAWS, PRIOR, np.ones(3), np.array([0, 1, 1]), np.full(3, 0.5)) is DRAWS


@pytest.mark.parametrize("eta", [0.001, 0.1, 0.3])
def test_many_rows_widen_by_the_true_factor_and_only_what_the_data_determine(eta):
    random, trials, shape = np.random.default_rng(1), np.full(2000, 50), (1 / eta**2 - 1) / 2
    yes = random.binomial(trials, random.beta(shape, shape, 2000))
    found = widened(DRAWS, PRIOR, trials, yes, np.full(2000, 0.5))
    expected = [np.sqrt(1 + 49 * eta**2), 1]
    np.testing.assert_allclose(found.std(0) / DRAWS.std(0), expected, rtol=0.05)
    assert abs(np.median(found[:, 0]) - np.median(DRAWS[:, 0])) < 0.001


def test_varied_rates_have_the_variance_that_the_prior_implies():
    rates = varied_rates(np.full((100, 1000), 0.3), np.random.default_rng(2))
    mean_square = 2 / (11 * 12)  # of Beta(1, 10)
    assert [rates.mean(), rates.var()] == pytest.approx([0.3, mean_square * 0.21], rel=0.03)
