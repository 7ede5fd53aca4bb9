"""The last step of a yes/no observer: now and then, the answer is a coin toss."""

from jax import Array
from numpyro.distributions import Beta, Distribution

from bodyself.model import Parameter, Values
from bodyself.model.yes_no import Tail, Tails, YesNo

# The prior share of people who toss the coin on every trial. In a normal population alone, one such
# person widens the spread of slopes, or else of both asymptotes: two peaks, and both mislead.
GUESSERS = 0.02


def lapse(fixed: bool = False) -> Parameter:
    return Parameter(Beta(1.0, 19.0), "", "share of trials answered at random", 0.04, fixed)


def answer(values: Values, probability: Tails | Array | float) -> Distribution:
    """P(yes) = lapse/2 + (1 - lapse)·p. Given both tails of p, it is exact in both."""
    if not isinstance(probability, tuple):
        probability = Tail(probability), Tail(1 - probability)
    return YesNo(probability, values["lapse"] / 2, values["lapse"] / 2)
