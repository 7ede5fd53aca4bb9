from dataclasses import replace

import jax.numpy as jnp
import pandas as pd
import pytest
from numpyro.distributions import BernoulliProbs, Normal, Poisson
from toys import COIN, LINE

from bodyself import Column, InputError, Parameter, check_model

DESIGN = pd.DataFrame({"delay": [0, 100, 400]})


def saying(probability):
    return {"predict": lambda values, _: {"detected": BernoulliProbs(probability(values["rate"]))}}


@pytest.mark.parametrize("model", ["psychometric", "fusion", LINE, COIN.fix({"rate": 0.5})])
def test_a_sound_model_passes(model):
    assert check_model(model, DESIGN) == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (saying(lambda rate: jnp.sqrt(rate - 0.5)), "mean of detected is not finite"),
        (saying(lambda rate: 0.5 + jnp.sqrt(rate - rate)), "gradient of detected is not finite"),
        (saying(lambda rate: 2 * rate), "leaves the range from 0 to 1"),
        (saying(lambda rate: 0.5), "rate has no effect"),
        (
            {"derive": lambda v, _: {"odds": jnp.log(v["rate"] - 0.5)}},
            "value of odds is not finite",
        ),
    ],
)
def test_faults_in_the_numbers_are_listed(changes, message):
    assert message in " ".join(check_model(replace(COIN, **changes), DESIGN))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"parameters": {"rate": Normal()}}, "rate needs a Parameter"),
        ({"parameters": {"rate": Parameter(Poisson(1.0))}}, "one continuous number"),
        ({"parameters": {"rate": Parameter(Normal(jnp.zeros(2)))}}, "one continuous number"),
        ({"inputs": {"trials": Column()}}, "'trials' is taken"),
        ({"inputs": {"gain": "cm"}}, "gain needs a Column"),
        ({"responses": {"detected": Column("binary")}}, "detected needs a Column"),
        ({"responses": {}}, "no response"),
        ({"predict": lambda v, _: {"detected": v["rate"]}}, "no distribution of detected"),
        ({"predict": lambda v, _: {"detected": Normal(v["rate"])}}, "needs a Bernoulli"),
        (saying(lambda rate: rate * jnp.ones(3)), r"the shape \(3,\)"),
        ({"derive": lambda v, _: {"odds": jnp.ones(2)}}, "more than one number for odds"),
        ({"derive": lambda v, _: {"rate": v["rate"]}}, "both derived and a parameter"),
        (saying(lambda rate: 0.1 if rate > 0.5 else 0.9), r"test_check.py, line \d+\. Tracer"),
        ({"predict": lambda v, _: v["rte"]}, r"test_check.py, line \d+\. KeyError: 'rte'"),
    ],
)
def test_a_broken_contract_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        check_model(replace(COIN, **changes), DESIGN)
