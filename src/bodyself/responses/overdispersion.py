"""Allow that a person's rate of yes varies from row to row, as psignifit does.

A row's rate is Beta-distributed about the curve's p, with variance η²·p·(1 - p). The variance of
its count in n trials is then φ = 1 + (n - 1)·η² times the binomial's. The fit stays binomial, and
its draws are widened afterwards: to first order, φ divides the likelihood's precision.
"""

import numpy as np
from scipy.special import betaln, softmax

USUAL = 10  # The predictive check allows η ~ Beta(1, 10), which is psignifit's prior.
# Intervals take Beta(1, 4), whose mean is 0.2. A few levels say little about η, and under
# Beta(1, 10) intervals on six levels covered only 85% of thresholds at η = 0.2.
PRIOR = 4
_STEPS = (np.arange(64) + 0.5) / 64
_ETA = _STEPS**2  # finest near 0, where many trials tell values apart
_LOG_PRIOR = (PRIOR - 1) * np.log1p(-_ETA) + np.log(_STEPS)


def widened(
    draws: np.ndarray, prior: np.ndarray, trials: np.ndarray, yes: np.ndarray, fitted: np.ndarray
) -> np.ndarray:
    """Draws of a binomial posterior, each moved from their centre by a draw of φ.

    `draws` and `prior` are points on the unconstrained scale. `trials`, `yes` and the `fitted`
    rates have an entry for each row.
    """
    repeated = trials > 1
    if not (draws.size and repeated.any() and np.isfinite(draws).all()):
        return draws
    centre, scales = np.median(draws, axis=0), prior.std(0)
    standard = (draws - centre) / scales
    # Along each direction, this share of the precision is the prior's, which φ leaves alone.
    shares, directions = np.linalg.eigh(np.atleast_2d(np.cov(standard.T)))
    shares = shares.clip(0, 1)
    inflation = 1 + (np.average(trials, weights=trials) - 1) * _ETA[:, None] ** 2
    stretch = (shares + (1 - shares) / inflation) ** -0.5

    # The volume that the stretch adds makes up for the residuals that the fit has absorbed.
    rows = trials[repeated], yes[repeated], fitted[repeated]
    posterior = softmax(_LOG_PRIOR + _log_likelihood(*rows) + np.log(stretch).sum(1))
    chosen = np.searchsorted(posterior.cumsum(), _ranks(len(draws)))
    return centre + ((standard @ directions) * stretch[chosen]) @ directions.T * scales


def varied_rates(rates: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Rates, rows × draws, scattered by a usual value of η for each draw."""
    eta = 1 - _ranks(rates.shape[1]) ** (1 / USUAL)
    return random.beta(*_shapes(rates, eta))


def _log_likelihood(trials: np.ndarray, yes: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """The beta-binomial log likelihood at each η."""
    for_yes, for_no = _shapes(fitted, _ETA[:, None])
    return (betaln(for_yes + yes, for_no + trials - yes) - betaln(for_yes, for_no)).sum(1)


def _shapes(rates: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rates, concentration = rates.clip(1e-15, 1 - 1e-15), 1 / eta**2 - 1
    return concentration * rates, concentration * (1 - rates)


def _ranks(count: int) -> np.ndarray:
    """Even steps from 0 to 1 in a fixed random order, which vary less than uniform draws."""
    return (np.random.default_rng(0).permutation(count) + 0.5) / count
