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
from jax.lax import rsqrt
from jax.scipy.special import erfc
from numpy.polynomial.hermite_e import hermegauss


class Rule(NamedTuple):
    """Evenly spaced `nodes` with their `weights`, and the `width` of the normal about each."""

    nodes: np.ndarray
    weights: np.ndarray
    width: float

    @classmethod
    def of(cls, count: int) -> Self:
        nodes, step = np.linspace(-4.2, 4.2, count, retstep=True)
        width = 0.55 * step  # Narrower leaves ripples, and wider makes the pieces less normal.
        weights = np.exp(-(nodes**2) / (1 - width**2) / 2)
        return cls(nodes, weights / weights.sum(), width)


def gauss_hermite(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Points and weights for the mean over a standard normal."""
    points, weights = hermegauss(count)
    return points, weights / weights.sum()


class Pieces(NamedTuple):
    """Each array ends in an axis of pieces. `third` and `fourth` multiply Hermite's polynomials."""

    weights: Any
    means: Any
    inverse_sds: Any
    third: Any
    fourth: Any

    @classmethod
    def normal(cls, mean: Array, sd: Array) -> Self:
        return cls(1 + 0 * mean, mean, 1 / sd + 0 * mean, 0 * mean, 0 * mean)

    @classmethod
    def of(cls, values: Array, weights: Any, noise: Array) -> Self:
        """From weighted points × ... × nodes, with normal `noise` added to them all."""
        values, total = _stored(values), sum(weights)

        def average(terms: Array) -> Any:
            return sum(x * y for x, y in zip(weights, terms, strict=True)) / total

        mean = average(values)
        second, third, fourth = (average((values - mean) ** n) for n in (2, 3, 4))
        inverse = rsqrt(second + noise**2)
        skew, kurtosis = third * inverse**3, (fourth - 3 * second**2) * inverse**4
        parts = total + 0 * mean, mean, inverse, skew / 6, kurtosis / 24
        return cls(*map(_stored, parts))

    def density(self, value: Array) -> Array:
        z = (value[..., None] - self.means) * self.inverse_sds
        series = 1 + self.third * z * (z**2 - 3) + self.fourth * (z**2 * (z**2 - 6) + 3)
        return self._mixed(self.inverse_sds * _bell(z) * series)

    def below(self, value: Any) -> Array:
        z = (value - self.means) * self.inverse_sds
        series = self.third * (z**2 - 1) + self.fourth * z * (z**2 - 3)
        return self._mixed(erfc(-z / math.sqrt(2)) / 2 - _bell(z) * series)

    def moments(self) -> tuple[Array, Array]:
        mean = self._mixed(self.means)
        return mean, self._mixed(self.inverse_sds**-2 + (self.means - mean[..., None]) ** 2)

    def _mixed(self, terms: Array) -> Array:
        return (self.weights * terms) @ np.ones(terms.shape[-1])  # 7 times as fast as `sum`


def _stored(values: Array) -> Array:
    """The same values. XLA keeps a matrix product, where it would work others out at each use."""
    return values @ np.eye(values.shape[-1])


def _bell(z: Array) -> Array:
    return jnp.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)
