"""Importance sampling from the prior, with every dataset scoring the same draws.

A weakly identified model has a thin, curved posterior that no mixture covers, and wastes most
prior draws too. But datasets can share those: the model is evaluated once for each distinct row of
their designs, and all the likelihoods are one matrix product. Each dataset reads the same stream
of draws and stops by its own rule, so its result does not depend on its company.
"""

from collections.abc import Callable, Sequence

import jax.numpy as jnp
import numpy as np
from jax import Array

from bodyself.data.groups import distinct_rows
from bodyself.data.pooling import Trials
from bodyself.inference.sample import WANTED, Sample, importance_error
from bodyself.inference.target import Dataset, Target, log_terms
from bodyself.model.formula import PRIOR_DRAWS, Formula
from bodyself.runtime.threads import in_threads

ENOUGH = 150  # effective draws: a standard error of 0.08
ROWS = 256  # evaluated at once
IMPOSSIBLE = -1e100  # stands for ln 0, which a count of 0 would turn into NaN


class Tally:
    """One dataset's running sums of weights, and the draws that carry most of them."""

    def __init__(self) -> None:
        self.top, self.total, self.squares, self.draws = -np.inf, 0.0, 0.0, 0
        self.points: list[np.ndarray] = []
        self.log_weights: list[np.ndarray] = []

    @property
    def effective(self) -> float:
        return self.total**2 / self.squares

    def add(self, points: np.ndarray, log_weights: np.ndarray, uniform: np.ndarray) -> None:
        top = max(self.top, log_weights.max())
        weights, earlier = np.exp(np.maximum(log_weights - top, -100)), np.exp(self.top - top)
        self.total = self.total * earlier + weights.sum()
        self.squares = self.squares * earlier**2 + weights @ weights
        self.top, self.draws = top, self.draws + len(points)
        # Keep a light draw only now and then, with a weight raised to make up for it.
        light = self.total / (2 * WANTED)
        kept = np.flatnonzero(weights > light * uniform)
        self.points.append(points[kept])
        self.log_weights.append(top + np.log(np.maximum(weights[kept], light)))

    def sample(self) -> Sample:
        weights = np.exp(np.concatenate(self.log_weights) - self.top)
        log_evidence = self.top + np.log(self.total / self.draws)
        error = importance_error(self.effective, self.draws)
        points = np.concatenate(self.points)
        return Sample(points, weights / weights.sum(), log_evidence, error, self.effective)


def sample(
    target: Target, trials: Sequence[Trials], seed: int, most_draws: int
) -> list[Sample | None]:
    """Each dataset's weighted draws, or None where `most_draws` of them would not be enough."""
    tallies = {i: Tally() for i in range(len(trials))}
    results: list[Sample | None] = [None] * len(trials)
    done = 0
    while tallies:
        likelihoods = _likelihoods(target, [trials[i] for i in tallies])

        def block(number: int, score: Callable = likelihoods) -> tuple[np.ndarray, ...]:
            points = target.formula.prior_points(seed, number)
            return points, score(points), np.random.default_rng([seed, number]).random(len(points))

        blocks = range(done, done + int(np.clip(done // 4 * 2, 2, 16)))
        drawn, scored, chances = zip(*in_threads(block, blocks), strict=True)
        points, scores, uniform = np.vstack(drawn), np.hstack(scored), np.hstack(chances)
        done = blocks.stop
        for (i, tally), log_weights in zip(list(tallies.items()), scores, strict=True):
            tally.add(points, log_weights, uniform)
            # Long datasets cost more for each draw. As the draws run out, settle for fewer.
            spent = done * PRIOR_DRAWS / most_draws * max(1, len(trials[i].dataset) / 64)
            if tally.effective >= np.clip(WANTED / 16 / spent, ENOUGH * 2 - ENOUGH * spent, WANTED):
                results[i] = tally.sample() if tally.top > IMPOSSIBLE / 2 else None
                del tallies[i]
            elif spent >= 1 or (tally.effective + 2) / spent < ENOUGH:
                del tallies[i]
    return results


def _likelihoods(target: Target, trials: Sequence[Trials]) -> Callable[[np.ndarray], np.ndarray]:
    """A function from points to their log likelihoods, datasets × points."""
    joined = Trials.joined(trials)
    keys = [np.zeros(len(joined.dataset)), *joined.design.values(), *joined.values.values()]
    row, example = distinct_rows(keys)
    size = next(size for size in (8, 64, ROWS) if size >= min(len(example), ROWS))
    counts = Dataset.of(joined, len(row)).counts
    tallied = np.concatenate([counts[name] for name in sorted(counts)])
    chunks = []
    for at in range(0, len(example), size):
        inside = (row >= at) & (row < at + size)
        owners, owner = np.unique(joined.dataset[inside], return_inverse=True)
        matrix = np.zeros((len(owners), len(tallied), size))
        matrix[owner, :, row[inside] - at] = tallied[:, inside].T
        rows = Dataset.of(joined.rows(example[at : at + size]), size)
        chunks.append((rows, owners, matrix.reshape(len(owners), -1)))

    def likelihoods(points: np.ndarray) -> np.ndarray:
        total = np.zeros((len(trials), len(points)))
        for rows, owners, matrix in chunks:
            for at in range(0, len(points), 256):
                terms = target.call(_terms, (0, None), points[at : at + 256], rows)
                total[owners, at : at + 256] += matrix @ np.asarray(terms).T
        return total

    return likelihoods


def _terms(formula: Formula, point: Array, dataset: Dataset) -> Array:
    terms = log_terms(formula, point, dataset)
    joined = jnp.concatenate([terms[name].ravel() for name in sorted(terms)])
    return jnp.where(joined > IMPOSSIBLE, joined, IMPOSSIBLE)
