"""Whether yes grows more common with a stimulus, by a test that assumes no curve."""

import numpy as np

SURE = 2.58  # standard errors


def trend(stimulus: np.ndarray, rates: np.ndarray, trials: np.ndarray, groups: np.ndarray) -> float:
    """The z of a rise in yes with the stimulus's rank, within numbered groups (Mantel 1963).

    It is NaN if no group has two stimuli.
    """
    rank = np.unique(stimulus, return_inverse=True)[1]
    totals = np.bincount(groups, trials)[groups]
    rate, middle = (np.bincount(groups, trials * x)[groups] / totals for x in (rates, rank))
    if (rank == middle).all():
        return np.nan
    variance = trials @ ((rank - middle) ** 2 * rate * (1 - rate))
    return trials @ ((rank - middle) * rates) / np.sqrt(variance) if variance else 0.0
