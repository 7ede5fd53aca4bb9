"""The logistic psychometric function: p = guess + (1 - guess)·logistic(slope·(s - threshold))."""

import math

import jax
import pandas as pd
from numpyro.distributions import Distribution, LogNormal, Normal, Uniform

from bodyself.model import Caveat, Column, Design, Model, Parameter, Values
from bodyself.observers.lapse import answer, lapse
from bodyself.observers.stimuli import stimuli


def psychometric(table: pd.DataFrame) -> Model:
    """The model, with priors that follow the range of stimuli tested."""
    tested, unit = stimuli(table)
    low, high = float(tested[0]), float(tested[-1])
    middle, span = (low + high) / 2, high - low or abs(high) or 1.0
    return Model(
        name="psychometric",
        family="detection-curve",
        description="A logistic curve of detection against the stimulus",
        parameters={
            "threshold": Parameter(Normal(middle, span / 2), unit, "the curve's midpoint", middle),
            "slope": Parameter(
                LogNormal(math.log(8 / span), 1.0),
                f"log odds/{unit or 'unit'}",
                "rise in the log odds of detection",
                8 / span,
            ),
            "guess": Parameter(Uniform(), "", "the curve's floor (½ in forced choice)", 0, True),
            "lapse": lapse(),
        },
        inputs={"stimulus": Column(unit=unit, meaning="the delay, or any other strength")},
        responses={"detected": Column("yes/no", direction=1)},
        settings={"least_tested": low, "most_tested": high},
        predict=predict,
        caveats=CAVEATS,
    )


def predict(values: Values, design: Design) -> dict[str, Distribution]:
    curve = jax.nn.sigmoid(values["slope"] * (design["stimulus"] - values["threshold"]))
    return {"detected": answer(values, values["guess"] + (1 - values["guess"]) * curve)}


CAVEATS = (
    Caveat(
        "threshold",
        "the threshold may lie below the range tested, so it is an upper bound",
        lambda found: found["threshold"] < found["least_tested"],
        "lower",
    ),
    Caveat(
        "threshold",
        "the threshold may lie above the range tested, so it is a lower bound",
        lambda found: found["threshold"] > found["most_tested"],
        "upper",
    ),
)
