"""A distribution that is known by quadrature, as a smooth mixture of nearly normal pieces.

A plain rule is a comb of points, which has no density. So one standard normal variable is split
into nodes and a narrow normal about each. The values at a few points about a node then become one
piece, with their mean, variance, skew and kurtosis (a Gram-Charlier series).
"""

import math
from typing import Any, NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import erfc
from numpy.polynomial.hermite_e import hermegauss

# Tuned against far finer rules, on the log likelihood of a thousand trials of causal inference.
NODES = np.linspace(-4.5, 4.5, 32)
WIDTH = 0.55 * (NODES[1] - NODES[0])  # the SD about a node


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum()


NODE_WEIGHTS = _normalised(np.exp(-(NODES**2) / (1 - WIDTH**2) / 2))


def gauss_hermite(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points and weights for the mean over a standard normal."""
    points, weights = hermegauss(count)
    return points, _normalised(weights)


class Pieces(NamedTuple):
    """Each array ends in an axis of pieces. `third` and `fourth` multiply Hermite's polynomials."""

    weights: Any
    means: Any
    sds: Any
    third: Any = 0.0
    fourth: Any = 0.0

    @classmethod
    def of(cls, values: list[Array], weights: list[Any], noise: Array) -> Self:
        """From the weighted points about each node, with normal `noise` added to them all."""
        total = sum(weights)

        def average(terms: list[Array]) -> Any:
            return sum(x * y for x, y in zip(weights, terms, strict=True)) / total

        mean = average(values)
        second, third, fourth = (average([(x - mean) ** n for x in values]) for n in (2, 3, 4))
        variance = second + noise**2
        sd = jnp.sqrt(variance)
        skew, kurtosis = third / (variance * sd), (fourth - 3 * second**2) / variance**2
        return cls(NODE_WEIGHTS * total + 0 * mean, mean, sd, skew / 6, kurtosis / 24)

    def density(self, value: Array) -> Array:
        z = (value[..., None] - self.means) * (1 / self.sds)
        series = 1 + self.third * z * (z**2 - 3) + self.fourth * (z**2 * (z**2 - 6) + 3)
        return (self.weights / self.sds * _bell(z) * series).sum(-1)

    def below(self, value: Any) -> Array:
        z = (value - self.means) / self.sds
        series = self.third * (z**2 - 1) + self.fourth * z * (z**2 - 3)
        return (self.weights * (erfc(-z / math.sqrt(2)) / 2 - _bell(z) * series)).sum(-1)

    def moments(self) -> tuple[Array, Array]:
        mean = (self.weights * self.means).sum(-1)
        return mean, (self.weights * (self.sds**2 + (self.means - mean[..., None]) ** 2)).sum(-1)


def _bell(z: Array) -> Array:
    return jnp.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
