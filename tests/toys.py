"""Small models with closed-form answers, which compile quickly."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpyro.distributions import BernoulliProbs, Normal, Uniform

from bodyself import Column, Model, Parameter

YES_NO = {"detected": Column("yes/no")}

COIN = Model(
    name="coin",
    parameters={"rate": Parameter(Uniform())},
    inputs={},
    responses=YES_NO,
    predict=lambda values, design: {"detected": BernoulliProbs(values["rate"])},
)

LINE = Model(
    name="line",
    parameters={
        "gain": Parameter(Normal(0.0, 2.0)),
        "noise": Parameter(Uniform(0.1, 5), default=1.0, fixed=True),
    },
    inputs={"distance": Column(unit="cm", default=2)},
    responses={"shift": Column(unit="cm")},
    predict=lambda values, design: {
        "shift": Normal(values["gain"] * design["distance"], values["noise"])
    },
)

BOTH = replace(
    LINE,
    name="both",
    parameters={**COIN.parameters, **LINE.parameters},
    responses={**LINE.responses, "felt": Column("yes/no")},
    predict=lambda values, design: {
        **LINE.predict(values, design),
        "felt": BernoulliProbs(values["rate"]),
    },
)


def counts():
    """Two people in two conditions, with 12 trials at each of three delays."""
    index = pd.MultiIndex.from_product(
        [["p2", "p10"], ["left", "right"], [0, 150, 300]], names=["participant", "hand", "delay"]
    )
    detected = [1, 5, 11, 0, 3, 10, 2, 8, 12, 1, 6, 12]
    return index.to_frame(index=False).assign(detected=detected, trials=12)


def trial_rows(table):
    rows = table.loc[table.index.repeat(table["trials"])]
    yes = rows.groupby(level=0).cumcount() < rows["detected"]
    return rows.assign(detected=np.where(yes, 1, 0)).drop(columns="trials").reset_index(drop=True)
