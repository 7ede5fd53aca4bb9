"""The fixed-criterion observer of Acerbi et al. (2018): "same" if two headings seem close."""

import jax.numpy as jnp
from jax.scipy.stats.norm import cdf
from numpyro.distributions import Bernoulli, Uniform

from bodyself import Column, Model, Parameter


def predict(values, design):
    sigma = jnp.hypot(values["sigma_visual"], values["sigma_vestibular"])
    criterion, disparity = values["criterion"], design["stimulus"]
    within = cdf(criterion, disparity, sigma) - cdf(-criterion, disparity, sigma)
    return {"same": Bernoulli(probs=values["lapse"] / 2 + (1 - values["lapse"]) * within)}


observer = Model(
    name="fixed-criterion",
    parameters={
        "sigma_visual": Parameter(Uniform(0.5, 80), "deg", "visual noise"),
        "sigma_vestibular": Parameter(Uniform(0.5, 80), "deg", "vestibular noise"),
        "criterion": Parameter(Uniform(0.25, 180), "deg", "largest difference called the same"),
        "lapse": Parameter(Uniform(0.005, 0.5), "", "share of trials answered at random"),
    },
    inputs={"stimulus": Column(unit="deg", meaning="visual minus vestibular heading")},
    responses={"same": Column("yes/no", direction=-1, symmetric=True)},
    predict=predict,
)
