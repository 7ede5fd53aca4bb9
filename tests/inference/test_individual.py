"""Whole fits: closed forms, stability over seeds, and calibration."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import betaln

import bodyself

DESIGN = pd.DataFrame({"delay": [0, 83, 167, 250, 333, 417], "trials": 24})
PEOPLE = {
    "ordinary": [1, 3, 11, 20, 23, 24],
    "abrupt": [0, 0, 0, 24, 24, 24],
    "guessing": [12, 10, 13, 11, 14, 12],
    "never": [0] * 6,
}
COUNTS = pd.concat(DESIGN.assign(participant=name, detected=yes) for name, yes in PEOPLE.items())


def test_one_rate_has_its_closed_forms():
    fits = bodyself.fit(COUNTS, "bias").fits.set_index("participant")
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


@pytest.mark.parametrize("model", ["psychometric", "delay-hmm"])
def test_over_seeds_the_mode_stays_and_the_evidence_scatters_as_stated(model):
    fits = pd.concat(bodyself.fit(COUNTS, model, seed=seed).fits for seed in range(10))
    each = fits.groupby("participant")
    assert (each["log_density_mode"].max() - each["log_density_mode"].min()).max() < 0.05
    assert fits["log_evidence_se"].max() <= 0.1
    ratios = each["log_evidence"].std() / each["log_evidence_se"].mean()
    assert 0.6 < np.sqrt((ratios**2).mean()) < 1.5


def test_intervals_cover_values_drawn_from_the_prior():
    priors = {"threshold": "Normal(200, 60)", "slope": "LogNormal(-4, 0.7)", "lapse": "Beta(1, 19)"}
    trials = bodyself.simulate("psychometric", DESIGN, participants=250, prior=priors, seed=3)
    found = bodyself.fit(trials, "psychometric", prior=priors).parameters
    truth = trials.groupby("participant").first().filter(like="true_").stack()
    true = truth[list(zip(found["participant"], "true_" + found["parameter"], strict=True))].values
    assert 0.92 <= ((found["lower"] <= true) & (true <= found["upper"])).mean() <= 0.98
