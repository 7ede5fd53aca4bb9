"""Users' models with responses that no built-in model has."""

import jax.numpy as jnp
from numpyro import distributions as dist

from bodyself import Column, Model, Parameter

LEVELS = ("left", "same", "right")


def rate(values, design):
    felt = values["gain"] * design["strength"]
    return {"rating": dist.OrderedLogistic(felt, jnp.array([-1.0, 0.5, 2.0]))}


def choose(values, design):
    """Under Beta(1, 2) and Beta(1, 1), breaking a stick gives a flat Dirichlet."""
    left, same = values["left"], (1 - values["left"]) * values["even"]
    return {"answer": dist.Categorical(jnp.array([left, same, 1 - left - same]))}


def reach(values, design):
    """Towards the seen hand on some trials, and the felt one on the others."""
    share = dist.Categorical(jnp.array([values["captured"], 1 - values["captured"]]))
    centres = design["offset"][:, None] * jnp.array([1.0, 0.0])
    return {"reach": dist.MixtureSameFamily(share, dist.Normal(centres, values["noise"]))}


def reach_between(values, design):
    return {"reach": dist.Normal(values["captured"] * design["offset"], values["noise"])}


ordered = Model(
    name="ordered",
    parameters={"gain": Parameter(dist.Normal(1.0, 0.7))},
    inputs={"strength": Column()},
    responses={"rating": Column("ordered", levels=(1, 2, 3, 4))},
    predict=rate,
)
choice = Model(
    name="choice",
    parameters={"left": Parameter(dist.Beta(1.0, 2.0)), "even": Parameter(dist.Uniform())},
    inputs={},
    responses={"answer": Column("choice", levels=LEVELS)},
    predict=choose,
)
REACHING = {
    "parameters": {
        "captured": Parameter(dist.Beta(4.0, 4.0)),
        "noise": Parameter(dist.LogNormal(0.0, 0.7)),
    },
    "inputs": {"offset": Column(unit="cm")},
    "responses": {"reach": Column(unit="cm")},
}
mixture = Model(name="mixture", predict=reach, **REACHING)
one_mode = Model(name="one-mode", predict=reach_between, **REACHING)
