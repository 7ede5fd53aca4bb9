"""The psychometric function, the rivals, and which of them a table gets."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bodyself
from bodyself.model.priors import describe_prior
from bodyself.observers import BUILT_IN, usual_models

DESIGN = pd.DataFrame({"delay": [100, 200, 500]})
CURVE = expit(0.01 * (DESIGN["delay"] - 250))
RIVALS = ["bias", "fusion", "separation"]


@pytest.mark.parametrize(
    ("model", "values", "expected"),
    [
        ("psychometric", {"threshold": 250, "slope": 0.01, "lapse": 0.1}, 0.05 + 0.9 * CURVE),
        (
            "psychometric",
            {"threshold": 250, "slope": 0.01, "lapse": 0, "guess": 0.5},
            0.5 + CURVE / 2,
        ),
        ("bias", {"p_yes": 0.3}, 0.3),
        ("fusion", {"lapse": 0.1}, 0.05),
        ("separation", {"lapse": 0.1}, 0.95),
    ],
)
def test_predictions_follow_the_equations(model, values, expected):
    found = bodyself.predict(model, DESIGN, set=values)["detected"]
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_the_priors_follow_the_range_tested():
    parameters = BUILT_IN["psychometric"](bodyself.read(DESIGN)).parameters
    assert describe_prior(parameters["threshold"].prior) == "Normal(300, 200)"
    assert describe_prior(parameters["slope"].prior) == f"LogNormal({np.log(8 / 400):.6g}, 1)"


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"delay": [0, 200]}, ["delay-hmm", "psychometric", *RIVALS]),
        ({"delay": [-200, 200]}, ["delay-hmm", "bci", *RIVALS]),
        ({"stimulus": [0, 2]}, ["psychometric", "bias"]),
    ],
)
def test_the_usual_models_suit_the_columns(columns, expected):
    assert usual_models(bodyself.read(pd.DataFrame(columns).assign(detected=[0, 1]))) == expected
