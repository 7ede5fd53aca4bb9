"""The last step of every yes/no observer: now and then, the answer is a coin toss."""

from jax import Array
from numpyro.distributions import BernoulliProbs, Beta, Distribution

from bodyself.model import Parameter, Values


def lapse(fixed: bool = False) -> Parameter:
    return Parameter(Beta(1.0, 19.0), "", "share of trials answered at random", 0.04, fixed)


def answer(values: Values, probability: Array | float) -> Distribution:
    """P(yes) = lapse/2 + (1 - lapse)·p."""
    return BernoulliProbs(values["lapse"] / 2 + (1 - values["lapse"]) * probability)
