"""How common each family of models is: the exact posterior, by importance sampling.

Each participant follows one family, drawn with frequencies r ~ Dirichlet(1), so the likelihood is
Π_n Σ_k r_k p(data of n | family k) (Stephan et al., 2009).
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.special import expit, gammaln, log_expit, logit, logsumexp, softmax

from bodyself.inference.mode import Score, maximise

HOPELESS = 3.0  # nats behind each participant's best family: odds of 1 to 20
CONTENDING = 0.01  # exceedance probability
# Tuned on 2 to 12 families and 1 to 100,000 participants, for errors under 0.005.
PILOT_DRAWS, DRAWS, MOST_DRAWS, EFFECTIVE = 2**10, 2**13, 2**18, 7000
MOST_TERMS = 2**30  # draws × participants, which take some seconds
LOGISTIC_SD = np.pi / np.sqrt(3)


class Posterior(NamedTuple):
    frequencies: np.ndarray  # draws × families
    weights: np.ndarray
    log_evidence: float

    def exceedance(self, among: np.ndarray) -> np.ndarray:
        """The probability that each family is the most common of those marked."""
        largest = np.where(among, self.frequencies, -1).argmax(axis=1)
        return np.bincount(largest, self.weights, len(among)) / self.weights.sum()


def random_effects(log_evidence: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frequency, exceedance and protected exceedance of K families, from participants × K."""
    count = log_evidence.shape[1]
    if count == 1:
        return np.ones(1), np.ones(1), np.ones(1)
    likelihood = softmax(log_evidence, axis=1)
    # Best first, so that the draws do not depend on the order in which the families came.
    order = np.argsort(-logsumexp(log_evidence - log_evidence.max(1, keepdims=True), axis=0))
    likelihood = likelihood[:, order]

    found = posterior(likelihood, np.ones(count))
    frequency = found.weights @ found.frequencies
    exceedance = found.exceedance(np.full(count, True))
    protected = _protected(likelihood, found, frequency, exceedance)
    back = np.argsort(order)
    return frequency[back], exceedance[back], protected[back]


def _protected(
    likelihood: np.ndarray, found: Posterior, frequency: np.ndarray, exceedance: np.ndarray
) -> np.ndarray:
    """Exceedance among the families in contention, allowing that they may be equally common.

    This is Eq 7 of Rigoux et al. (2014), with the other families' frequencies left free. In
    contention are the two most frequent families and any other with a 1% chance of being the most
    common, but none that is hopeless for every participant.
    """
    behind = likelihood / likelihood.max(axis=1, keepdims=True)
    hopeless = (behind < np.exp(-HOPELESS)).all(axis=0)
    among = (exceedance >= CONTENDING) & ~hopeless
    among[np.argsort(np.where(hopeless, 0, -frequency), kind="stable")[:2]] = True
    if (among & hopeless).any():
        # Nothing ties with the leader, but a few participants still say little of everybody.
        return found.exceedance(among)

    # Equally common families act as one, which has their mean likelihood and their summed prior.
    merged = np.column_stack([likelihood[:, among].mean(axis=1), likelihood[:, ~among]])
    if_equal = posterior(merged, np.append(among.sum(), np.ones((~among).sum()))).log_evidence
    risk = expit(if_equal - found.log_evidence)
    return (1 - risk) * found.exceedance(among) + risk * among / among.sum()


def posterior(likelihood: np.ndarray, prior: np.ndarray) -> Posterior:
    """Weighted draws of the frequencies under Dirichlet(`prior`), from participants × families.

    The proposal starts at the mode, and twice takes on the posterior's mean and covariance. It is
    logistic, as the tails of a Dirichlet's log odds are, and its points are quasi-random.
    """
    if len(prior) == 1:
        return Posterior(np.ones((1, 1)), np.ones(1), np.log(likelihood).sum())
    splits = Splits.of(likelihood, prior)

    def draw(centre: np.ndarray, covariance: np.ndarray, numbers: range) -> tuple[np.ndarray, ...]:
        uniform = _evenly_spread(numbers, len(centre))
        root = np.linalg.cholesky(covariance) / LOGISTIC_SD
        points = centre + logit(uniform) @ root.T
        log_proposal = np.log(uniform * (1 - uniform)).sum(axis=1) - np.log(np.diag(root)).sum()
        return points, splits.log_density(points) - log_proposal

    centre, covariance = splits.laplace()
    for _ in range(2):
        points, log_weights = draw(centre, covariance, range(PILOT_DRAWS))
        weights = softmax(log_weights)
        centre = weights @ points
        # A little of the last covariance keeps the next one proper when few draws have weight.
        covariance = 0.1 * covariance + (weights * (points - centre).T) @ (points - centre)

    points, log_weights = np.empty((0, len(centre))), np.empty(0)
    for first in range(0, min(MOST_DRAWS, MOST_TERMS // len(likelihood) + 1), DRAWS):
        more, more_weights = draw(centre, covariance, range(first, first + DRAWS))
        points, log_weights = np.vstack([points, more]), np.append(log_weights, more_weights)
        if 1 / (softmax(log_weights) ** 2).sum() > EFFECTIVE:
            break
    log_evidence = logsumexp(log_weights) - np.log(len(points))
    return Posterior(np.exp(splits.log_frequencies(points)), softmax(log_weights), log_evidence)


def _evenly_spread(numbers: range, dimensions: int) -> np.ndarray:
    """Points of a Kronecker sequence in the unit cube. SciPy's sequences are slow to import."""
    steps = 2 ** (np.arange(1, dimensions + 1) / (dimensions + 1))
    return np.outer(np.add(numbers, 1), steps) % 1


@dataclass(frozen=True)
class Splits:
    """The frequencies as the log odds of K - 1 splits in a tree, in which like families are near.

    Data fix the sum of two like families' frequencies far better than their ratio. The tree gives
    each its own coordinate, where other coordinates would see a thin, curved ridge.
    """

    likelihood: np.ndarray  # participants × families
    prior: np.ndarray
    left: np.ndarray  # splits × families: 1 for those on that side
    right: np.ndarray

    @classmethod
    def of(cls, likelihood: np.ndarray, prior: np.ndarray) -> Self:
        pairs = linkage(likelihood.T, "average")[:, :2].astype(int)
        members = list(np.eye(len(prior)))
        for first, second in pairs:
            members.append(members[first] + members[second])
        left, right = np.array(members)[pairs.T]
        return cls(likelihood, prior, left, right)

    def log_frequencies(self, points: np.ndarray) -> np.ndarray:
        return log_expit(points) @ (self.left + self.right) - points @ self.right

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """ln(prior × likelihood). On these coordinates, the Dirichlet is Π r^α / B(α)."""
        log_frequencies = self.log_frequencies(points)
        log_beta = gammaln(self.prior).sum() - gammaln(self.prior.sum())
        frequencies = np.exp(log_frequencies).T.copy()
        # One logarithm serves 16 participants, whose product is 0 only where no weight would be.
        parts = np.split(self.likelihood, range(16, len(self.likelihood), 16))
        with np.errstate(divide="ignore"):
            log_likelihood = sum(np.log((part @ frequencies).prod(axis=0)) for part in parts)
        return log_likelihood + log_frequencies @ self.prior - log_beta

    def laplace(self) -> tuple[np.ndarray, np.ndarray]:
        """The mode, and the inverse of the curvature there."""
        both = self.left + self.right

        def score(points: np.ndarray, problems: np.ndarray) -> Score:
            slopes = self.left.T - both.T * expit(points[0])  # of ln r, families × splits
            log_frequencies = self.log_frequencies(points)[0]
            frequencies = np.exp(log_frequencies)
            mixed = self.likelihood @ frequencies
            value = np.log(mixed).sum() + self.prior @ log_frequencies
            scores = self.likelihood @ (frequencies[:, None] * slopes) / mixed[:, None]
            gradient = scores.sum(axis=0) + self.prior @ slopes
            information = scores.T @ scores + (self.prior * slopes.T) @ slopes
            return Score(value[None], gradient[None], information[None])

        mode, _ = maximise(score, np.zeros((1, len(both))), np.ones(len(both)), 1e-4)
        return mode[0], np.linalg.inv(score(mode, np.zeros(1)).information[0])
