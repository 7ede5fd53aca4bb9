"""Simulated studies on which a plausible analysis says the wrong thing of the group.

The expected values are the truth, or those of a joint fit by NUTS.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import bodyself
from bodyself.fitting.summary import wording


@pytest.fixture
def fitted(reference):
    return lambda name, *models, **options: bodyself.fit(
        reference / "answers" / f"{name}.csv", *models, **options
    )


def contrast(study, parameter, model="psychometric"):
    return study.contrasts.set_index(["model", "parameter"]).loc[model, parameter]


def typical(study, parameter, model="psychometric"):
    return study.population.query("model == @model and parameter == @parameter")


def sentences(study):
    """Those on what differs, by the quantity that each is about."""
    found = [x for x in wording(study).differences if " clear " in x]
    assert len({x.split(":")[0] for x in found}) == 1
    return {x.split(": ")[1].split(",")[0]: x for x in found}


def assert_near(row, expected, within):
    assert row["status"] == "ok"
    np.testing.assert_allclose(
        row[["estimate", "lower", "upper"]].astype(float), expected, atol=within
    )


def test_more_false_alarms_are_no_lower_threshold(fitted):
    study = fitted("false-alarms", by="cond")
    assert_near(contrast(study, "threshold"), [-1, -13, 12], 4)
    assert typical(study, "guess")["estimate"].tolist() == pytest.approx([0.01, 0.25], abs=0.02)
    assert contrast(study, "threshold", "delay-hmm")["status"] == "the data reject this model"
    said = sentences(study)
    assert "no clear difference" in said["threshold"]
    assert "a clear difference" in said["guess"]


def test_forced_choice_has_its_floor_found(fitted):
    study = fitted("forced-choice", by="cond")
    assert typical(study, "threshold")["estimate"].tolist() == pytest.approx([197, 221], abs=8)
    assert typical(study, "guess")["estimate"].tolist() == pytest.approx([0.5, 0.5], abs=0.04)
    assert set(typical(study, "threshold", "delay-hmm")["status"]) == {"the data reject this model"}
    assert "delay-hmm threshold" not in " ".join(study.summary().split())
    assert not any("delay-hmm" in sentence for sentence in wording(study).populations)


def test_a_rejected_model_gives_no_sentence_even_alone(fitted):
    [said] = wording(fitted("forced-choice", "delay-hmm", by="cond")).differences
    assert said.startswith("delay-hmm: no contrast by cond is reported")
    assert said.endswith("the data reject this model.")


def test_people_beyond_the_range_tested_stay_in(fitted):
    study = fitted("near-range-end", by="cond")
    assert_near(contrast(study, "threshold"), [80, 50, 111], 9)
    for model in ("psychometric", "delay-hmm"):
        row = contrast(study, "threshold", model)
        assert row["participants"] == 24
        assert 30 < row["lower"] < 73 < row["upper"]
    assert "n = 24" in sentences(study)["threshold"]


def test_one_guesser_erases_no_effect_and_is_named(fitted):
    study = fitted("one-guesser", by="cond")
    assert_near(contrast(study, "slope"), [0.006, 0.001, 0.011], 0.0015)
    assert "a clear difference" in sentences(study)["slope"]
    at_random = study.fits[study.fits["status"].str.contains("at random")]
    [left_out] = study.run.left_out
    assert left_out.who == [*at_random["participant"].unique()]
    assert f"{left_out.who[0]}: counted in the population" in study.summary()


def test_a_lower_ceiling_that_is_barely_reached_is_no_earlier_threshold():
    table = pd.MultiIndex.from_product(
        [range(8), ["a", "b"], range(0, 501, 100)], names=["participant", "cond", "delay"]
    ).to_frame(index=False)
    rise = expit(0.015 * (table["delay"] - 265 - 10 * table["participant"]))
    rate = 0.02 + np.where(table["cond"] == "a", 0.96, 0.68) * rise
    table = table.assign(trials=24, detected=(24 * rate).round())
    found = contrast(bodyself.fit(table, "psychometric", by="cond"), "threshold")
    assert found["lower"] < 0 < found["upper"]


def test_unequal_spreads_make_no_difference(fitted):
    study = fitted("unequal-spread", by="group", pool=True)
    own = study.parameters.query("model == 'psychometric' and parameter == 'threshold'")
    first, second = (x["estimate"] for _, x in own.groupby("group"))
    welch = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    assert_near(contrast(study, "threshold"), [19, *welch], 5)
    assert "no clear difference" in sentences(study)["threshold"]


def test_a_criterion_is_never_negative(fitted):
    [row] = typical(fitted("narrow-windows", "bci", pool=True), "criterion", "bci").itertuples()
    assert 0 <= row.lower < row.estimate < row.upper


def test_a_shifted_window_is_no_noisier(fitted):
    study = fitted("shifted-window", by="cond")
    for model in ("bci", "fixed-criterion"):
        offset, sigma = (contrast(study, name, model) for name in ("offset", "sigma"))
        assert 40 < offset["lower"] < 70 < offset["upper"]
        assert sigma["lower"] < 0 < sigma["upper"] < 19
    assert "no clear difference" in sentences(study)["sigma"]


def test_the_shrunken_estimates_are_nearer_the_truth():
    design = pd.DataFrame({"delay": [0, 83, 167, 250, 333, 417], "trials": 5})
    trials = bodyself.simulate(
        "psychometric", design, participants=32, prior={"threshold": "Normal(200, 20)"}
    )
    found = bodyself.fit(trials, "psychometric").parameters.query("parameter == 'threshold'")
    truth = trials.groupby("participant")["true_threshold"].first()[found["participant"]].to_numpy()
    assert np.abs(found["pooled"] - truth).mean() < 0.9 * np.abs(found["estimate"] - truth).mean()
    assert ((found["pooled_lower"] < truth) & (truth < found["pooled_upper"])).mean() > 0.8
