"""Observers simulated trial by trial in NumPy, as their papers describe them."""

import numpy as np
from scipy.stats import multivariate_normal, norm


def rated(random, location, scatter, cuts, lowest=1):
    return lowest + np.searchsorted(cuts, random.normal(location, scatter))


def detection(random, signal, d_prime, criterion, m_ratio, gaps_no, gaps_yes):
    """Answers and confidence from 1. The second-order evidence is redrawn until it agrees."""
    yes = random.normal(d_prime * (signal - 0.5)) > criterion
    centre = m_ratio * (d_prime * (signal - 0.5) - criterion) * np.where(yes, 1, -1)
    beyond = np.full(len(signal), -1.0)
    while (wrong := beyond < 0).any():
        beyond[wrong] = random.normal(centre[wrong])
    steps = [np.searchsorted(np.cumsum(gaps), beyond) for gaps in (gaps_no, gaps_yes)]
    return 1 * yes, 1 + np.where(yes, steps[1], steps[0])


def estimates(random, first, second, strategy, p_common, sigmas, prior_mean, prior_sd):
    """Both senses' estimates, by Eqs 2 to 12 of Körding et al. (2007). NaN is no stimulus."""
    x = random.normal(np.column_stack([first, second]), sigmas)
    precisions, prior = 1 / np.square(sigmas), 1 / prior_sd**2
    apart = (x * precisions + prior_mean * prior) / (precisions + prior)
    fused = (x @ precisions + prior_mean * prior) / (precisions.sum() + prior)
    covariance = prior_sd**2 + np.diag(np.square(sigmas))
    one = p_common * multivariate_normal([prior_mean] * 2, covariance).pdf(np.nan_to_num(x))
    two = (1 - p_common) * norm(prior_mean, np.sqrt(covariance.diagonal())).pdf(x).prod(1)
    common = one / (one + two)
    weight = {
        "averaging": common,
        "selection": common > 0.5,
        "matching": common > random.random(len(x)),
        "fusion": np.ones(len(x)),
        "separate": np.zeros(len(x)),
    }[strategy]
    both = apart + weight[:, None] * (fused[:, None] - apart)
    return np.where(np.isnan(fused)[:, None], apart, both).T
