"""Observers who ignore the stimulus: the baselines that a causal model has to beat."""

from collections.abc import Callable

import pandas as pd
from numpyro.distributions import BernoulliProbs, Distribution, Uniform

from bodyself.model import Design, Model, Parameter, Values
from bodyself.observers.columns import DETECTED
from bodyself.observers.lapse import answer, lapse


def bias(table: pd.DataFrame) -> Model:
    rate = Parameter(Uniform(), "", "probability of answering yes", 0.5)
    return _rival("bias", "Says yes at one rate, whatever happens", _biased, p_yes=rate)


def fusion(table: pd.DataFrame) -> Model:
    return _rival("fusion", "Always infers a common cause", _fused, lapse=lapse())


def separation(table: pd.DataFrame) -> Model:
    return _rival("separation", "Always infers separate causes", _separated, lapse=lapse())


def uniform(table: pd.DataFrame) -> Model:
    return _rival("uniform", "Finds each of three causes equally likely", _undecided)


def _undecided(values: Values, design: Design) -> dict[str, Distribution]:
    return {"detected": BernoulliProbs(1 / 3)}


def _biased(values: Values, design: Design) -> dict[str, Distribution]:
    return {"detected": BernoulliProbs(values["p_yes"])}


def _fused(values: Values, design: Design) -> dict[str, Distribution]:
    return {"detected": answer(values, 0.0)}


def _separated(values: Values, design: Design) -> dict[str, Distribution]:
    return {"detected": answer(values, 1.0)}


def _rival(
    name: str,
    description: str,
    predict: Callable[[Values, Design], dict[str, Distribution]],
    **parameters: Parameter,
) -> Model:
    return Model(
        name=name,
        description=description,
        parameters=parameters,
        inputs={},
        responses={"detected": DETECTED},
        predict=predict,
    )
