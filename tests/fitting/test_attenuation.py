"""Fits of both models of Eckert et al.: the evidence, and the paper's qualitative results."""

import numpy as np
import pandas as pd
import plain_touch
import pytest

import bodyself

CONDITIONS = pd.DataFrame(
    {"probe_hz": [40, 240, 40, 240, 0, 40], "texture_hz": [40, 240, 240, 40, 240, 0], "trials": 12}
)
ANSWERS = {
    "ordinary": [2, 3, 11, 10, 0, 12],
    "mild": [6, 7, 9, 10, 1, 11],
    "perfect": [0, 0, 12, 12, 0, 12],
    "guesses": [6, 5, 7, 6, 6, 6],
    "always": [12] * 6,
    "never": [0] * 6,
    "reversed": [10, 11, 2, 1, 0, 12],
}


def evidence(study, model="touch-hmm"):
    return study.fits[study.fits["model"] == model].set_index("participant")["log_evidence"]


@pytest.fixture(scope="module")
def example(root):
    return pd.read_csv(root / "examples" / "touch-detection.csv")


@pytest.fixture(scope="module")
def touch(example):
    """Four people of the example, the last without 40 Hz probes on the 40 Hz texture."""
    lacking = "participant == 'sim04' and probe_hz == 40 and texture_hz == 40"
    return bodyself.fit(example.query(f"participant <= 'sim04' and not ({lacking})"))


@pytest.fixture(scope="module")
def delay_trials(root):
    return pd.read_csv(root / "examples" / "delay-detection.csv").query("participant <= 'sim12'")


@pytest.fixture(scope="module")
def delay(delay_trials):
    return bodyself.fit(delay_trials, ["delay-hmm", "bias", "fusion", "separation"], by="movement")


@pytest.fixture(scope="module")
def sampled():
    table = pd.concat(CONDITIONS.assign(participant=x, detected=n) for x, n in ANSWERS.items())
    return evidence(bodyself.fit(table, "touch-hmm", pool=False))


@pytest.mark.parametrize(
    ("people", "blocks", "stretch"),
    [
        (["ordinary", "mild", "perfect", "reversed"], 20, False),
        # Plain prior draws leave these three with standard errors of up to 0.5.
        (["guesses", "always", "never"], 250, True),
    ],
)
def test_the_evidence_matches_brute_force(sampled, people, blocks, stretch):
    yes = np.array([ANSWERS[name] for name in people])
    expected, error = plain_touch.log_evidence(CONDITIONS, yes, blocks, stretch=stretch)
    assert error.max() < 0.1
    np.testing.assert_allclose(sampled[people], expected, rtol=0, atol=0.3)


def test_the_evidence_matches_brute_force_with_intensities(root):
    design = pd.read_csv(root / "examples" / "touch-design.csv").assign(trials=1)
    ordinary = bodyself.simulate("touch-hmm", design, participants=1)["detected"].to_numpy()
    answers = {"ordinary": ordinary, "never": 0 * ordinary}
    table = pd.concat(design.assign(participant=x, detected=n) for x, n in answers.items())
    found = evidence(bodyself.fit(table, "touch-hmm", pool=False))[list(answers)]
    expected, error = plain_touch.log_evidence(design, np.array([*answers.values()]), 10, middle=12)
    assert error.max() < 0.1
    np.testing.assert_allclose(found, expected, rtol=0, atol=0.3)


def test_touch_hmm_beats_bias_which_beats_uniform(touch):
    assert touch.run.options["models"] == ["touch-hmm", "bias", "uniform"]
    assert (evidence(touch) > evidence(touch, "bias")).all()
    assert evidence(touch, "bias").sum() > evidence(touch, "uniform").sum()
    assert "The touch-hmm family" in touch.summary()


def test_fitted_thresholds_are_lowest_at_rest_and_highest_when_congruent(touch):
    found = touch.parameters.pivot(index="participant", columns="parameter", values="estimate")
    for probe, other in (40, 240), (240, 40):
        names = [f"threshold_{probe}_{x}" for x in ("at_rest", f"on_{other}", f"on_{probe}")]
        assert (np.diff(found[names][:3]) > 0).all()


def test_a_condition_that_someone_lacks_has_no_estimate(touch):
    names = touch.parameters.groupby("participant")["parameter"].agg(set)
    assert names["sim01"] - names["sim04"] == {"threshold_40_on_40", "rise_40_on_40"}


def test_delay_hmm_beats_bias_which_beats_fusion_and_separation(delay):
    summed = delay.fits.groupby("model")["log_evidence"].sum()
    assert summed["delay-hmm"] > summed["bias"] > summed[["fusion", "separation"]].max()


def test_a_common_cause_wins_at_short_delays_and_separate_causes_at_long_ones(root):
    beliefs = bodyself.explain("delay-hmm", root / "examples" / "delay-design.csv")
    final = beliefs[beliefs["time"].isna()].pivot(index="delay", columns="quantity", values="value")
    assert (final.loc[:83, "P(common cause)"] > 0.8).all()
    assert (final.loc[250:, "P(separate causes)"] > 0.8).all()
    assert final["P(separate causes)"].is_monotonic_increasing


def test_the_simulated_rise_in_threshold_when_active_is_recovered(delay, delay_trials):
    delays = pd.DataFrame({"delay": np.arange(0, 500, 10)})

    def threshold(**values):
        curve = bodyself.predict("delay-hmm", delays, set=values)["detected"]
        return np.interp(0.5, curve, delays["delay"])

    people = delay_trials.filter(like="true_").drop_duplicates()
    truths = people.rename(columns=lambda name: name.removeprefix("true_")).to_dict("records")
    rises = [threshold(p_common=0.7, **x) - threshold(p_common=0.5, **x) for x in truths]
    found = delay.parameters.query("parameter == 'threshold'")
    found = found.pivot(index="participant", columns="movement", values="estimate")
    difference = found["active"] - found["passive"]
    assert difference.mean() > 3 * difference.sem()
    assert difference.mean() == pytest.approx(np.mean(rises), abs=2.5 * difference.sem())
