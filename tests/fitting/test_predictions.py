import numpy as np
import pytest
from scipy.stats import entropy

from bodyself.fitting.predictions import Observed, binned, divergence


def test_few_levels_stay_and_a_continuous_stimulus_gets_equal_bins():
    assert binned(np.array([300, 0, 83, 0]), np.ones(4)).tolist() == [2, 0, 1, 0]
    stimulus = np.arange(60.0) ** 2
    assert binned(stimulus, np.ones(60)).tolist() == np.repeat(range(6), 10).tolist()


def test_the_divergence_keeps_observed_rates_half_a_trial_from_the_ends():
    seen = Observed(
        "r", True, {}, np.array([10, 10]), np.array([0.0, 0.6]), {}, *[np.arange(2)] * 2
    )
    expected = entropy([0.1, 0.9], [0.05, 0.95]) + entropy([0.5, 0.5], [0.6, 0.4])
    assert divergence(seen, np.array([0.1, 0.5])) == pytest.approx(expected)
