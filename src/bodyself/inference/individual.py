"""Fit one model to many datasets, each on its own: modes, then draws and evidence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import numpy as np

from bodyself.data.pooling import Trials
from bodyself.inference import prior_sampling
from bodyself.inference.maximum import Maximum, maxima
from bodyself.inference.sample import LARGEST_ERROR
from bodyself.inference.samplers import MOST_PRIOR_DRAWS, Posterior, sample
from bodyself.inference.search import Search
from bodyself.inference.target import Dataset, Target
from bodyself.runtime.batches import padded_rows
from bodyself.runtime.threads import in_threads

DRAWS = 1000
PEAKS = 4
TOGETHER = 64  # datasets that share batches
IMPOSSIBLE = "the fit failed, as the model gives these answers no probability"
NOT_SOUGHT = "not sought, as data do not identify this model's parameters and it would fit noise"
SHARED = "not sought, as some of this model's parameters belong to everyone"


@dataclass(frozen=True)
class Fit:
    """One dataset's result. Points are on the unconstrained scale; `problem` is empty if none."""

    mode: np.ndarray
    draws: np.ndarray
    log_density_mode: float = math.nan
    log_likelihood: float = math.nan
    log_evidence: float = math.nan
    log_evidence_se: float = math.nan
    log_evidence_laplace: float = math.nan
    effective_draws: float = math.nan
    problem: str = ""
    no_maximum: str = ""  # why `log_likelihood` is NaN, though the fit succeeded


def fit_datasets(
    target: Target, trials: Sequence[Trials], seed: int, no_maximum: str = ""
) -> Iterator[list[tuple[int, Fit]]]:
    """The position and the fit of each dataset of pooled trials, a batch at a time.

    The likelihood's maximum is not sought if there is a reason for `no_maximum`.
    """
    sizes = [padded_rows(len(one.dataset)) if len(one.dataset) else 0 for one in trials]
    for size, group in groupby(np.argsort(sizes, kind="stable").tolist(), sizes.__getitem__):
        alike = list(group)
        for at in range(0, len(alike), TOGETHER):
            batch = alike[at : at + TOGETHER]
            chosen = [trials[i] for i in batch]
            if size == 0:
                fits = [_failed(target, "no answers to fit") for _ in batch]
            elif target.dimensions == 0:
                fits = [_exact(target, one) for one in chosen]
            else:
                # With one answer a person, many have the same trials, and so the same fit.
                keys = [one.fingerprint() for one in chosen]
                distinct = dict(zip(keys, chosen, strict=True))
                found = _fit(target, list(distinct.values()), seed, no_maximum)
                fits = [found[list(distinct).index(key)] for key in keys]
            yield list(zip(batch, fits, strict=True))


def draw_datasets(target: Target, trials: Sequence[Trials], seed: int) -> list[Fit]:
    """Draws and evidence alone, for the many datasets of a simulation, which share their design.

    Shared prior draws then cost next to nothing a dataset, and need no mode. Datasets that they
    do not serve get a full fit.
    """
    fits: dict[int, Fit] = {}
    if target.dimensions and all(len(one.dataset) for one in trials):
        random = np.random.default_rng(seed)
        for i, found in enumerate(
            prior_sampling.sample(target, trials, seed, MOST_PRIOR_DRAWS // 2)
        ):
            if found is not None:
                draws = found.thinned(DRAWS, random)
                evidence, error = found.log_evidence, found.standard_error
                fits[i] = Fit(
                    draws[0] * np.nan, draws, log_evidence=evidence, log_evidence_se=error
                )
    left = [i for i in range(len(trials)) if i not in fits]
    for batch in fit_datasets(target, [trials[i] for i in left], seed, NOT_SOUGHT):
        fits |= {left[i]: fit for i, fit in batch}
    return [fits[i] for i in range(len(trials))]


def _fit(target: Target, trials: list[Trials], seed: int, no_maximum: str) -> list[Fit]:
    search = Search(target, [Dataset.of(one) for one in trials], target.formula.prior_points(seed))
    # A dataset's random numbers depend on its own trials, and on nothing else.
    randoms = [np.random.default_rng([seed, int(one.fingerprint(), 16)]) for one in trials]
    ends, log_densities = search.peaks()
    peaks = np.arange(len(trials))[:, None], search.distinct(ends, log_densities, PEAKS)
    at_peaks = zip(ends[peaks], log_densities[peaks], search.curvatures(ends[peaks]), strict=True)
    samples = sample(
        [
            Posterior(target, one, partial(search.guess, *peak), search.wide(), random, seed)
            for one, peak, random in zip(trials, at_peaks, randoms, strict=True)
        ]
    )

    def thin(i: int) -> tuple[np.ndarray, np.ndarray]:
        """Equally weighted draws, and the two densest distinct ones."""
        found = samples[i]
        draws = search.prior_points[:DRAWS] if found is None else found.thinned(DRAWS, randoms[i])
        likelihood, prior = target.density(draws, search.datasets[i])
        densest_first = np.unique(-likelihood - prior, return_index=True)[1]
        return draws, draws[densest_first.take([0, 1], mode="wrap")]

    draws, densest = map(np.array, zip(*in_threads(thin, range(len(trials))), strict=True))
    # The draws may have found a peak that every start missed, so climb from the best of them.
    ends, log_densities = search.climb(np.hstack([ends[peaks][:, :1], densest]))
    modes = np.take_along_axis(ends, log_densities.argmax(1)[:, None, None], axis=1)
    laplace = log_densities.max(1) + search.log_volumes(modes)[:, 0]
    if no_maximum:
        highest = [Maximum(reason=no_maximum)] * len(trials)
    else:
        highest = maxima(search, modes[:, 0], draws, randoms)
    unsure = "the sampler could not make the error of the evidence small"
    return [
        _failed(target, IMPOSSIBLE)
        if found is None
        else Fit(
            mode=modes[i, 0],
            draws=draws[i],
            log_density_mode=log_densities[i].max(),
            log_likelihood=highest[i].log_likelihood,
            log_evidence=found.log_evidence,
            log_evidence_se=found.standard_error,
            log_evidence_laplace=laplace[i],
            effective_draws=found.effective,
            problem=unsure if found.standard_error > LARGEST_ERROR else "",
            no_maximum=highest[i].reason,
        )
        for i, found in enumerate(samples)
    ]


def _exact(target: Target, trials: Trials) -> Fit:
    """With no free parameter, the evidence is the likelihood."""
    value = float(target.density(np.empty((1, 0)), Dataset.of(trials))[0][0])
    problem = "" if math.isfinite(value) else IMPOSSIBLE
    return Fit(np.empty(0), np.empty((DRAWS, 0)), value, value, value, 0.0, value, DRAWS, problem)


def _failed(target: Target, problem: str) -> Fit:
    nothing = np.full((DRAWS, target.dimensions), np.nan)
    return Fit(nothing[0], nothing, problem=problem)
