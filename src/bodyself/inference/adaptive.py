"""Adaptive importance sampling, for posteriors that a few bell shapes can cover.

The proposal starts at the modes and is refitted to the weighted draws. The estimate then comes
from fresh draws alone, so the fitting cannot flatter its standard error.

Where a parameter stops mattering, as a noise does near 0, the posterior has a long, thin arm along
that axis. No fit reaches it, and the weights would not show what was missed. So some draws are
spread as widely as the prior along one axis at a time.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from bodyself.inference.mixture import Mixture
from bodyself.inference.sample import (
    WANTED,
    Density,
    Sample,
    effective_size,
    importance_error,
    normalised,
    resample,
)

# Tuned for effective draws a second, and against brute force, on the speech and heading data.
BATCH = 1024
MOST_ROUNDS = 5
ARMS = 0.35  # the share of draws that are spread along one axis
DEFENCE = 0.05  # the share of draws from the prior's surroundings, in case a region was missed
LEAST_EFFICIENCY = 0.03  # below it, refitting is rarely worth the time
WIDENING = 1.25  # of the fitted scale matrices: too narrow a proposal costs far more than too wide
MOST_DRAWS = 64 * BATCH
ENOUGH = 300  # effective draws, when each is costly


class Round(NamedTuple):
    points: np.ndarray
    log_weights: np.ndarray
    effective: float


def fit_proposal(
    density: Density, start: Mixture, wide: Mixture, random: np.random.Generator
) -> Mixture | None:
    """`start` refitted to the posterior, or None if it is a poor guess. `wide` covers the prior."""
    history, fitted = [], start
    for number in range(1, MOST_ROUNDS + 1):
        count = BATCH * min(number, 3)
        history.append(_draw(density, fitted, wide, random, count))
        efficiency = history[-1].effective / count
        if np.mean([_promise(one) for one in history]) < LEAST_EFFICIENCY:
            return None
        fitted = _adapted(history, fitted, random)
        if efficiency > 0.3 / number:  # The longer it takes, the less there is left to gain.
            break
    return fitted


def sample(
    density: Density, fitted: Mixture, wide: Mixture, random: np.random.Generator
) -> Sample | None:
    """Weighted draws, or None if too few of them would count."""
    draw = partial(_draw, density, fitted, wide, random)
    points, log_weights, effective = draw(2 * BATCH)
    while len(points) < MOST_DRAWS and effective > len(points) / MOST_DRAWS * ENOUGH / 3:
        if effective >= np.clip(WANTED * 8 * BATCH / len(points), ENOUGH, WANTED):
            error = importance_error(effective, len(points))
            weights = normalised(log_weights)
            return Sample(
                points, weights, float(logsumexp(log_weights, b=1 / len(points))), error, effective
            )
        more = draw(BATCH * (1 + len(points) // (4 * BATCH)))
        points = np.concatenate([points, more.points])
        log_weights = np.concatenate([log_weights, more.log_weights])
        effective = effective_size(log_weights)
    return None


def _draw(
    density: Density, fitted: Mixture, wide: Mixture, random: np.random.Generator, count: int
) -> Round:
    core = replace(fitted, shapes=WIDENING * fitted.shapes)
    arms = core.stretched(wide.shapes[0].diagonal())
    proposal = core.blended(arms, ARMS).blended(wide, DEFENCE)
    points = proposal.sample(random, count)
    log_weights = sum(density(points)) - proposal.log_density(points)
    return Round(points, log_weights, effective_size(log_weights))


def covering(rough: Sample, random: np.random.Generator) -> Mixture:
    """A mixture fitted to another sampler's draws."""
    dimensions = rough.points.shape[1]
    points = rough.thinned(4096, random)
    weights = np.full(len(points), 1 / len(points))
    return Mixture.around(points, weights, 2 * dimensions).refitted(points, weights, steps=25)


def _adapted(history: list[Round], mixture: Mixture, random: np.random.Generator) -> Mixture:
    """The mixture refitted to the latest rounds, each weighted by its effective size."""
    rounds = history[-4:]
    points = np.concatenate([one.points for one in rounds])
    dimensions = points.shape[1]
    weights = np.concatenate([_levelled(one, 6 * dimensions) * one.effective for one in rounds])
    effective = weights.sum() ** 2 / (weights @ weights)
    chosen, counts = np.unique(resample(weights, 300 * dimensions, random), return_counts=True)
    points, weights = points[chosen], counts / counts.sum()
    wanted = int(np.clip(effective / (12 * dimensions), 1, 2 * dimensions - 1))
    lacking = wanted - len(mixture.shares)
    if lacking > 0:
        mixture = mixture.blended(Mixture.around(points, weights, lacking), lacking / wanted)
    return mixture.refitted(points, weights, steps=4)


def _promise(one: Round) -> float:
    """A round's efficiency, but for the few draws that found an arm, which refitting will cover."""
    weights = _levelled(one, 4)
    return 1 / (weights @ weights) / len(weights)


def _levelled(one: Round, keep: int) -> np.ndarray:
    """Weights whose `keep` largest are equal, so that a lucky draw cannot capture the fit."""
    ceiling = np.sort(one.log_weights)[-min(keep, len(one.log_weights))]
    return normalised(np.minimum(one.log_weights, ceiling if ceiling > -np.inf else np.inf))
