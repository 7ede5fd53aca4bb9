"""Real data, against an independent implementation and against published results."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy

import bodyself


def test_speech_delay_evidence_thresholds_and_shift(real_data, reference):
    study = bodyself.fit(
        real_data / "speech-delay",
        column={"detected": "detected_delay"},
        where={"trial_type": ["random1", "random2"]},
        by="trial_type",
    )
    assert len(study.fits) == 5 * 32 * 2
    assert (study.fits["log_evidence_se"] <= 0.1).all()

    keys = ["participant", "trial_type"]
    known = pd.read_csv(reference / "speech-delay-evidence.csv", index_col=keys)
    found = study.fits.pivot(index=keys, columns="model", values="log_evidence").loc[known.index]
    np.testing.assert_allclose(found[["delay-hmm", "bias"]], known, rtol=0, atol=0.3)

    thresholds = study.parameters.query("model == 'delay-hmm' and parameter == 'threshold'")
    medians = thresholds.groupby("trial_type")["estimate"].median()
    assert medians.tolist() == pytest.approx([63, 86], abs=4)
    assert (
        study.draws["delay-hmm.rest_given_rest"] >= study.draws["delay-hmm.rest_given_moved"]
    ).all()

    shifts = study.contrasts.query("parameter == 'threshold'")
    assert set(shifts["model"]) == {"delay-hmm", "psychometric"}
    assert shifts["estimate"].between(10.7, 31.6).all()  # the published interval
    assert (shifts["lower"] > 0).all()
    assert (shifts["participants"] == 32).all()
    assert (shifts["status"] == "ok").all()
    assert " ".join(study.summary().split()).count("threshold, trial_type=random2 minus") == 1


@pytest.mark.parametrize("seed", [0, 2, 7])
def test_a_users_model_reproduces_the_published_heading_evidence(real_data, root, seed):
    fits = bodyself.fit(
        real_data / "heading-unity" / "unity.csv",
        f"{root / 'examples' / 'heading.py'}:observer",
        where={"participant": [1, 2, 3]},
        vary={"sigma_visual": "noise_level"},
        pool=False,
        seed=seed,
    ).fits
    # Published in lacerbi/infbench, for the data of Acerbi et al. (2018).
    assert fits["log_evidence"].tolist() == pytest.approx([-504.048, -446.402, -601.866], abs=0.3)
    assert fits["log_likelihood"].tolist() == pytest.approx(
        [-483.513, -429.775, -583.758], abs=0.01
    )


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_heading_maximum_with_no_noise_in_two_conditions_is_found(real_data, seed):
    fits = bodyself.fit(
        real_data / "heading-unity" / "unity.csv",
        "fixed-criterion",
        where={"participant": [10]},
        vary={"sigma": "noise_level"},
        fix={"offset": 0},
        pool=False,
        seed=seed,
    ).fits
    # From 40 starts of L-BFGS-B on a NumPy likelihood. The posterior's own peak leads to -430.69.
    assert fits["log_likelihood"].item() == pytest.approx(-428.043, abs=0.05)


def test_speech_delay_maxima_are_the_highest_or_empty(real_data):
    trials = bodyself.read(
        real_data / "speech-delay",
        column={"detected": "detected_delay"},
        where={"trial_type": ["random1", "random2"]},
    )
    keys = ["participant", "trial_type"]
    fits = bodyself.fit(trials, "psychometric", by="trial_type", pool=False).fits.set_index(keys)

    def best_step(rows):
        def pooled(part):
            return sum(xlogy(n, n / len(part)) for n in part["detected"].value_counts())

        sides = [rows["delay"] < delay for delay in rows["delay"]]
        return max(pooled(rows[below]) + pooled(rows[~below]) for below in sides)

    steps = trials.groupby(keys).apply(best_step).loc[fits.index]
    found = fits["maximum"] == "found"
    assert (fits["log_likelihood"] > steps - 0.05)[found].all()
    assert found.mean() > 0.6
    assert fits["aic"][~found].isna().all()
    assert fits["maximum"][~found].str.contains("slope running off").mean() > 0.9
