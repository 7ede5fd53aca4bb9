"""A population model for one quantity, fitted by reweighting each table's own draws.

    value[person, condition] = mean[condition] + trait[person] + deviation,
    trait ~ Normal(0, between), deviation ~ Normal(0, within).

A table's draws, divided by the density of the prior that they were drawn under, are its likelihood
for the quantity with all else integrated out. That holds for derived quantities too, so a model
whose own parameters the data hardly identify pools as easily as any. Smoothed into a mixture of
normals, the likelihood makes all but the two spreads conjugate, and Gibbs sampling needs neither
gradients nor compiling.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin

COMPONENTS = 24
SMOOTHING = 0.4  # each component's SD, as a share of the posterior's
CHAINS, WARM_UP = 8, 150
LENGTHS = (400, 2000)
MOST_RHAT, LEAST_EFFECTIVE = 1.02, 400


@dataclass(frozen=True)
class Likelihood:
    """A mixture of normals with one SD."""

    centres: np.ndarray
    log_weights: np.ndarray
    sd: float

    @classmethod
    def of(cls, draws: np.ndarray, prior: np.ndarray) -> "Likelihood":
        """From posterior draws, and sorted draws of the prior."""
        levels = (np.arange(COMPONENTS) + 0.5) / COMPONENTS
        centres = np.quantile(draws, levels)
        # Shrink the centres, so that smoothing leaves the posterior's variance as it was.
        middle, sd = centres.mean(), centres.std()
        centres = middle + (centres - middle) * np.sqrt(1 - SMOOTHING**2) * 1.03
        # Dividing a narrow normal by the prior moves it and reweights it.
        wide = SMOOTHING * sd
        low, here, high = (_log_density(prior, centres + side * 2 * wide) for side in (-1, 0, 1))
        return cls(centres - wide * (high - low) / 4, -here, wide)


@dataclass(frozen=True)
class Population:
    """Draws of each condition's mean, of the SD of people's values, and of each table's value."""

    means: np.ndarray
    spread: np.ndarray
    values: np.ndarray
    rhat: float
    effective: float

    @property
    def converged(self) -> bool:
        return self.rhat <= MOST_RHAT and self.effective >= LEAST_EFFECTIVE


def fit_population(
    likelihoods: Sequence[Likelihood], person: np.ndarray, condition: np.ndarray, seed: int
) -> Population:
    """`person` and `condition` number each likelihood's, from 0. It runs longer if it must."""
    for length in LENGTHS:
        means, spread, values = _gibbs(likelihoods, person, condition, length, seed)
        # Differences between conditions mix more slowly than the means, which move together.
        watched = np.dstack([means, means[..., 1:] - means[..., :1], np.log(spread)])
        rhat, effective = split_gelman_rubin(watched).max(), effective_sample_size(watched).min()
        found = Population(
            np.concatenate(means), spread.ravel(), np.concatenate(values), rhat, effective
        )
        if found.converged:
            break
    return found


def _gibbs(
    likelihoods: Sequence[Likelihood],
    person: np.ndarray,
    condition: np.ndarray,
    length: int,
    seed: int,
) -> tuple[np.ndarray, ...]:
    """Chains × draws of the means, the spread and the values. Arrays have the chains last."""
    random, tables = np.random.default_rng(seed), np.arange(len(person))[:, None]
    centres = np.array([one.centres for one in likelihoods])
    log_weights = np.array([one.log_weights for one in likelihoods])[..., None]
    noise = np.array([one.sd**2 for one in likelihoods])[:, None]
    scale = centres.std()  # of the half-normal priors on both SDs; the means' prior is flat
    people, conditions = person.max() + 1, condition.max() + 1
    repeated = len(person) > people

    def laid_out(x: np.ndarray) -> np.ndarray:  # people × conditions × chains
        full = np.zeros((people, conditions, CHAINS))
        full[person, condition] = x
        return full

    def given(sds: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, ...]:
        """With traits and means integrated out: ln P(sds, seen), and the means' posterior."""
        weights = laid_out(1 / (sds[1] ** 2 + noise))
        shrink = sds[0] ** 2 / (1 + sds[0] ** 2 * weights.sum(1)) * repeated
        weighted = weights * laid_out(seen)
        totals = weighted.sum(1)
        precision = np.eye(conditions) * weights.sum(0).T[:, None]
        precision -= (weights * shrink[:, None]).T @ weights.transpose(2, 0, 1)
        pull = (weighted - weights * (shrink * totals)[:, None]).sum(0).T
        root = np.linalg.cholesky(precision)
        white = np.linalg.solve(root, pull[..., None])[..., 0]
        misfit = (weighted[person, condition] * seen).sum(0) - (shrink * totals**2).sum(0)
        volume = np.log(sds[1] ** 2 + noise).sum(0) - np.log(1 - shrink * weights.sum(1)).sum(0)
        volume += 2 * np.log(np.diagonal(root, axis1=1, axis2=2)).sum(1)
        prior = (np.log(sds) - (sds / scale) ** 2 / 2).sum(0)
        return prior - (misfit - (white**2).sum(1) + volume) / 2, root, white, shrink, weights

    sds = scale * np.exp(random.normal(-1, 0.5, (2, CHAINS)))
    seen = centres[tables, random.integers(COMPONENTS, size=(len(person), CHAINS))]
    origin, kept = centres.mean(), []
    centres, seen = centres - origin, seen - origin
    for step in range(WARM_UP + length):
        height = given(sds, seen)[0]
        for which in range(2):  # Metropolis, with steps of many lengths
            proposed = sds.copy()
            proposed[which] *= np.exp(random.normal(0, np.exp(random.uniform(-3, 0.7, CHAINS))))
            new = given(proposed, seen)[0]
            moved = new - height > -random.standard_exponential(CHAINS)
            sds, height = np.where(moved, proposed, sds), np.where(moved, new, height)
        _, root, white, shrink, weights = given(sds, seen)
        means = np.linalg.solve(root.mT, random.normal(white)[..., None])[..., 0].T
        offsets = (weights * laid_out(seen - means[condition])).sum(1)
        expected = means[condition] + random.normal(shrink * offsets, np.sqrt(shrink))[person]
        variance = sds[1] ** 2 + noise
        fits = log_weights - (centres[..., None] - expected[:, None]) ** 2 / (2 * variance[:, None])
        odds = np.exp(fits - fits.max(1, keepdims=True)).cumsum(1)
        seen = centres[tables, (odds < odds[:, -1:] * random.random(odds[:, :1].shape)).sum(1)]
        if step >= WARM_UP:
            own = sds[1] ** 2 / variance
            values = random.normal(expected + own * (seen - expected), np.sqrt(own * noise))
            spread = np.hypot(sds[0] * repeated, sds[1])
            kept.append((means.T + origin, spread, values.T + origin))
    means, spread, values = (np.stack(draws, axis=1) for draws in zip(*kept, strict=True))
    return means, spread, values[:, :: length // 200]


def _log_density(ordered: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The log density of sorted draws, up to a constant, from the spacing of their quantiles."""
    tail = np.geomspace(0.005, 0.1, 5)
    levels = np.concatenate([tail, np.linspace(0.2, 0.8, 7), 1 - tail[::-1]])
    edges = np.interp(levels * len(ordered), np.arange(len(ordered)), ordered)
    return np.interp(points, (edges[1:] + edges[:-1]) / 2, np.log(np.diff(levels) / np.diff(edges)))
