"""Yes/no answers whose log probabilities stay exact however unlikely the answer.

1 - p rounds to 0 long before a curve reaches its end, and p itself underflows later. So each
answer has its own probability, held as factor · exp(exponent).
"""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.scipy.special import erfc
from jax.typing import ArrayLike
from numpyro.distributions import BernoulliProbs

from bodyself.kernels.chain import safe_log

FAR = 20.0  # SDs, beyond which six terms of the normal tail's series are exact to 3e-12


class Tail(NamedTuple):
    """The probability factor · exp(exponent)."""

    factor: Array | float
    exponent: Array | float = 0.0


Tails = tuple[Tail, Tail]
"""F and 1 - F."""


class YesNo(BernoulliProbs):
    """A Bernoulli distribution that is told the log probability of each answer."""

    pytree_data_fields = ("log_yes", "log_no")

    def __init__(self, probs: Array, log_yes: Array, log_no: Array) -> None:
        self.log_yes, self.log_no = log_yes, log_no
        super().__init__(probs, validate_args=False)

    def log_prob(self, value: ArrayLike) -> Array:
        return jnp.where(value == 1, self.log_yes, self.log_no)


def between(tails: Tails, guess: Array, lapse: Array) -> YesNo:
    """P(yes) = guess + (1 - guess - lapse)·F, and P(no) = lapse + (1 - guess - lapse)·(1 - F)."""

    def answer(tail: Tail, least: Array) -> tuple[Array, Array]:
        scaled = (1 - guess - lapse) * tail.factor
        probability = least + scaled * jnp.exp(tail.exponent)
        # Logarithms are slow, so one serves both cases.
        log = safe_log(jnp.where(least > 0, probability, scaled))
        return probability, log + jnp.where(least > 0, 0, tail.exponent)

    (yes, log_yes), (_, log_no) = answer(tails[0], guess), answer(tails[1], lapse)
    return YesNo(yes, log_yes, log_no)


def logistic(z: Array) -> Tails:
    """F = 1 / (1 + exp(-z))."""
    yes, no = jnp.where(z < 0, z, 0), jnp.where(z < 0, 0, -z)
    factor = 1 / (jnp.exp(yes) + jnp.exp(no))
    return Tail(factor, yes), Tail(factor, no)


def normal(z: Array) -> Tails:
    """F = Φ(z)."""
    small = normal_tail(jnp.where(z < 0, -z, z))
    large = Tail(1 - small.factor * jnp.exp(small.exponent))
    return either(z < 0, small, large), either(z < 0, large, small)


def normal_tail(z: Array) -> Tail:
    """1 - Φ(z). Far out, it is the asymptotic series of Abramowitz & Stegun, 26.2.12."""
    far = jnp.maximum(z, FAR)
    series = jnp.polyval(jnp.array([-945.0, 105, -15, 3, -1, 1]), 1 / far**2)
    distant = Tail(series / (far * math.sqrt(2 * math.pi)), -(far**2) / 2)
    return either(z > FAR, distant, Tail(erfc(z / math.sqrt(2)) / 2))


def gumbel(z: Array) -> Tails:
    """F = 1 - exp(-exp(z)), which is a Weibull function where z is linear in ln(stimulus)."""
    hazard = jnp.exp(jnp.minimum(z, 300))  # Its square must not overflow in a Fisher matrix.
    return either(z < -40, Tail(1.0, z), Tail(-jnp.expm1(-hazard))), Tail(1.0, -hazard)


def either(condition: Array, chosen: Tail, otherwise: Tail) -> Tail:
    return Tail(*(jnp.where(condition, x, y) for x, y in zip(chosen, otherwise, strict=True)))
