"""A model of the speech data with five values a person, to set beside other samplers."""

import math

import jax.numpy as jnp
import pandas as pd
from numpyro.distributions import LogNormal, Normal

import bodyself
from bodyself import Column, Model, Parameter
from bodyself.model.priors import LogitNormal
from bodyself.model.yes_no import logistic
from bodyself.observers.lapse import answer


def predict(values, design):
    threshold = values["threshold"] + design["after"] * values["shift"]
    slope = values["slope"] * jnp.exp(design["after"] * values["slope_shift"])
    return {"detected": answer(values, logistic(slope * (design["delay"] - threshold)))}


SHIFTING = Model(
    name="shifting",
    parameters={
        "threshold": Parameter(Normal(127.0, 125.0), spread=62),
        "shift": Parameter(Normal(0.0, 62.0), spread=31),
        "slope": Parameter(LogNormal(math.log(8 / 249), 1.0), spread=0.5),
        "slope_shift": Parameter(Normal(0.0, 0.5), spread=0.25),
        "lapse": Parameter(LogitNormal(-3.0, 1.0), spread=1),
    },
    inputs={"delay": Column(unit="ms"), "after": Column()},
    responses={"detected": Column("yes/no")},
    predict=predict,
)
READING = {
    "column": {"detected": "detected_delay"},
    "where": {"trial_type": ["random1", "random2"]},
}


def speech_trials(folder):
    """With `after` as -½ before the adaptation and ½ after it."""
    table = bodyself.read(folder / "speech-delay", **READING)
    columns = {name: table[name].to_numpy() for name in ("participant", "delay", "detected")}
    return pd.DataFrame(columns | {"after": (table["trial_type"] == "random2").to_numpy() - 0.5})
