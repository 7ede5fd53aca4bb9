"""Whole fits: closed forms, stability over seeds, and calibration."""

import numpy as np
import pandas as pd
import pytest
from numpyro.distributions import LogNormal, Normal
from scipy.optimize import minimize
from scipy.special import betaln, expit, xlogy

import bodyself
from bodyself import Column, Model, Parameter

DESIGN = pd.DataFrame({"delay": [0, 83, 167, 250, 333, 417], "trials": 24})
PEOPLE = {
    "ordinary": [1, 3, 11, 20, 23, 24],
    "abrupt": [0, 0, 0, 24, 24, 24],
    "guessing": [12, 10, 13, 11, 14, 12],
    "never": [0] * 6,
}
COUNTS = pd.concat(DESIGN.assign(participant=name, detected=yes) for name, yes in PEOPLE.items())


def fit_alone(trials, model, **options):
    return bodyself.fit(trials, model, pool=False, **options).fits


def test_one_rate_has_its_closed_forms():
    fits = fit_alone(COUNTS, "bias").set_index("participant")
    for name, answers in PEOPLE.items():
        yes, no, fit = sum(answers), 144 - sum(answers), fits.loc[name]
        assert fit.log_evidence == pytest.approx(betaln(yes + 1, no + 1), abs=0.05)
        rate = np.clip(yes / 144, 1e-12, 1)
        most = yes * np.log(rate) + no * np.log1p(-rate)
        assert fit.log_likelihood == pytest.approx(most, abs=1e-3)
        # On the logit scale the posterior is p^(yes + 1) (1 - p)^(no + 1).
        p = (yes + 1) / 146
        peak = (yes + 1) * np.log(p) + (no + 1) * np.log1p(-p)
        laplace = peak + np.log(2 * np.pi / (146 * p * (1 - p))) / 2
        assert fit.log_density_mode == pytest.approx(peak, abs=1e-5)
        assert fit.log_evidence_laplace == pytest.approx(laplace, abs=1e-3)


def test_a_maximum_on_a_bound_is_an_ordinary_maximum():
    yes = np.array([0, 3, 11, 20, 23, 24])

    def cost(point):  # Both asymptotes are best at 0.
        p = expit(np.exp(point[1]) * (DESIGN["delay"] - point[0]))
        return -(xlogy(yes, p) + xlogy(24 - yes, 1 - p)).sum()

    fit = fit_alone(DESIGN.assign(detected=yes), "psychometric").iloc[0]
    assert fit.maximum == "found"
    assert fit.log_likelihood == pytest.approx(-minimize(cost, [170, -4]).fun, abs=0.01)


def test_answers_that_are_a_step_have_its_likelihood():
    fit = fit_alone(DESIGN.assign(detected=PEOPLE["abrupt"]), "psychometric").iloc[0]
    assert fit.log_likelihood == pytest.approx(0, abs=0.01)


def test_a_maximum_far_in_the_tails_is_found(reference):
    trials = reference / "answers" / "far-slip.csv"
    fit = fit_alone(trials, "psychometric", fix={"lapse": 0, "guess": 0}).iloc[0]
    assert fit.log_likelihood == pytest.approx(-462.2, abs=0.05)


def test_a_model_that_data_do_not_identify_has_no_maximum():
    fits = fit_alone(COUNTS, "delay-hmm")
    assert fits[["log_likelihood", "aic", "bic"]].isna().all(axis=None)
    assert fits["maximum"].str.startswith("not sought").all()


def test_a_likelihood_without_bound_has_no_maximum():
    model = Model(
        name="scatter",
        parameters={"mean": Parameter(Normal(0, 5)), "sd": Parameter(LogNormal(0, 1))},
        inputs={},
        responses={"drift": Column(unit="cm")},
        predict=lambda values, design: {"drift": Normal(values["mean"], values["sd"])},
    )
    trials = pd.DataFrame({"participant": list("aabb"), "drift": [1.0, 1.0, 1.0, 3.0]})
    same, differ = fit_alone(trials, model).itertuples()
    assert np.isnan(same.log_likelihood)
    assert "still rising" in same.maximum
    assert differ.log_likelihood == pytest.approx(-np.log(2 * np.pi) - 1, abs=0.01)


@pytest.mark.parametrize("model", ["psychometric", "delay-hmm"])
def test_over_seeds_the_mode_stays_and_the_evidence_scatters_as_stated(model):
    fits = pd.concat(fit_alone(COUNTS, model, seed=seed) for seed in range(10))
    each = fits.groupby("participant")
    assert (each["log_density_mode"].max() - each["log_density_mode"].min()).max() < 0.05
    assert fits["log_evidence_se"].max() <= 0.1
    ratios = each["log_evidence"].std() / each["log_evidence_se"].mean()
    assert 0.6 < np.sqrt((ratios**2).mean()) < 1.5


def test_intervals_cover_values_drawn_from_the_prior():
    priors = {"threshold": "Normal(200, 60)", "slope": "LogNormal(-4, 0.7)", "lapse": "Beta(1, 19)"}
    priors["guess"] = "Beta(1, 19)"
    trials = bodyself.simulate("psychometric", DESIGN, participants=250, prior=priors, seed=3)
    found = bodyself.fit(trials, "psychometric", prior=priors, pool=False).parameters
    found = found[found["parameter"].isin(priors)]
    truth = trials.groupby("participant").first().filter(like="true_").stack()
    true = truth[list(zip(found["participant"], "true_" + found["parameter"], strict=True))].values
    assert 0.92 <= ((found["lower"] <= true) & (true <= found["upper"])).mean() <= 0.98
