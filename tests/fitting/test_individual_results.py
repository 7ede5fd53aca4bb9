"""The result tables, against the closed forms of a Beta posterior."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from numpyro.distributions import Normal
from scipy import stats
from scipy.special import betaln, xlogy
from toys import COIN, LINE, counts

import bodyself

YES = counts().groupby(["participant", "hand"], sort=False)["detected"].sum().to_numpy()
NO = 36 - YES
POSTERIOR = stats.beta(YES + 1, NO + 1)


@pytest.fixture(scope="module")
def study():
    return bodyself.fit(counts(), COIN, by="hand")


def test_fits(study):
    fits, best = study.fits, xlogy(YES, YES / 36) + xlogy(NO, NO / 36)
    assert fits["participant"].tolist() == ["p2", "p2", "p10", "p10"]
    assert set(zip(fits["trials"], fits["status"], strict=True)) == {(36, "ok")}
    np.testing.assert_allclose(fits["log_evidence"], betaln(YES + 1, NO + 1), atol=0.1)
    np.testing.assert_allclose(fits["log_likelihood"], best, atol=1e-3)
    np.testing.assert_allclose(fits["aic"], 2 - 2 * best, atol=1e-3)
    np.testing.assert_allclose(fits["bic"], np.log(36) - 2 * best, atol=1e-3)


def test_parameters_and_draws(study):
    for column, share in {"lower": 0.025, "estimate": 0.5, "upper": 0.975}.items():
        np.testing.assert_allclose(study.parameters[column], POSTERIOR.ppf(share), atol=0.025)
    narrowed = 1 - POSTERIOR.std() * np.sqrt(12)
    np.testing.assert_allclose(study.parameters["learned"], narrowed, atol=0.04)
    medians = study.draws["coin.rate"].median(["chain", "draw"])
    np.testing.assert_allclose(medians, study.parameters["estimate"])


def test_predictions(study):
    np.testing.assert_allclose(study.predictions["observed"], YES / 36)
    np.testing.assert_allclose(study.predictions["predicted"], POSTERIOR.mean(), atol=0.015)


def test_with_every_parameter_fixed_the_evidence_is_the_likelihood():
    study = bodyself.fit(counts(), COIN, by="hand", fix={"rate": 0.3})
    np.testing.assert_allclose(study.fits["log_evidence"], YES * np.log(0.3) + NO * np.log(0.7))
    np.testing.assert_allclose(study.fits["aic"], -2 * study.fits["log_evidence"])
    assert study.parameters.empty


@pytest.mark.parametrize("fix", [None, {"gain": 1}])
def test_a_failed_fit_is_a_row_with_a_status(fix):
    rooted = replace(
        LINE, predict=lambda v, design: {"shift": Normal(v["gain"] * jnp.sqrt(design["distance"]))}
    )
    table = pd.DataFrame({"participant": ["a", "b"], "distance": [1, -1], "shift": 0.5})
    study = bodyself.fit(table, rooted, fix=fix)
    assert study.fits["status"][0] == "ok"
    assert "fit failed" in study.fits["status"][1]
    assert np.isfinite(study.fits["log_evidence"]).tolist() == [True, False]
    with pytest.raises(bodyself.InputError, match="Nothing could be fitted: the fit failed"):
        bodyself.fit(table[1:], rooted, fix=fix)
