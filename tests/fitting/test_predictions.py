import numpy as np

from bodyself.fitting.predictions import binned


def test_few_levels_stay_and_a_continuous_stimulus_gets_equal_bins():
    assert binned(np.array([300, 0, 83, 0]), np.ones(4)).tolist() == [2, 0, 1, 0]
    stimulus = np.arange(60.0) ** 2
    assert binned(stimulus, np.ones(60)).tolist() == np.repeat(range(6), 10).tolist()
