import numpy as np
import pandas as pd
import pytest
from scipy import stats
from toys import COIN, LINE, counts

import bodyself

HANDS = {"vary": {"rate": "hand"}, "set": {"rate[hand=left]": 0, "rate[hand=right]": 1}}


def test_predict_keeps_the_designs_rows_and_columns():
    design = pd.DataFrame({"distance": [3.0, 1.0, 3.0], "note": ["x", "y", "z"]})
    found = bodyself.predict(LINE, design, set={"gain": 0.1})
    pd.testing.assert_frame_equal(found, design.assign(shift=0.1 * design["distance"]))


def test_predict_replaces_answers_and_gives_each_level_its_value():
    found = bodyself.predict(COIN, counts(), where={"participant": "p2"}, **HANDS)
    assert set(found) == set(counts())
    assert found["detected"].tolist() == [0, 0, 0, 1, 1, 1]


def test_a_delay_that_is_set_serves_as_the_stimulus():
    settings = {"delay": 200, "threshold": 200}
    found = bodyself.predict("psychometric", pd.DataFrame({"block": [1, 2]}), set=settings)
    np.testing.assert_allclose(found["detected"], 0.5)


def test_simulated_responses_follow_the_model_and_the_seed():
    design = pd.DataFrame({"distance": [3], "trials": [3000]})
    first, again, other = (
        bodyself.simulate(LINE, design, participants=2, seed=seed, set={"gain": 2, "noise": 0.5})
        for seed in (0, 0, 1)
    )
    assert stats.kstest(first["shift"], stats.norm(6, 0.5).cdf).pvalue > 0.001
    pd.testing.assert_frame_equal(first, again)
    assert pd.concat([first, other])["shift"].nunique() == 12_000


def test_simulate_keeps_the_designs_people_or_takes_them_as_templates():
    own = bodyself.simulate(COIN, counts()[:9], **HANDS)
    assert own["participant"].value_counts().to_dict() == {"p2": 72, "p10": 36}
    assert (own["detected"] == (own["hand"] == "right")).all()
    more = bodyself.simulate(COIN, counts()[:9], participants=3, **HANDS)
    assert more["participant"].value_counts().to_dict() == {"sim1": 72, "sim2": 36, "sim3": 72}


def test_a_prior_gives_each_person_their_own_true_value():
    design = pd.DataFrame({"distance (cm)": [1000]})
    found = bodyself.simulate(LINE, design, participants=200, prior={"gain": "Normal(5, 2)"})
    assert stats.kstest(found["true_gain"], stats.norm(5, 2).cdf).pvalue > 0.001
    np.testing.assert_allclose(found["shift"] / 1000, found["true_gain"], atol=0.005)


def test_explain_gives_each_level_its_own_beliefs():
    def beliefs(values, design):
        time = np.arange(3.0)
        return {"time": time, "ramp": values["gain"] * design["distance"][:, None] * time}

    model = bodyself.Model(**vars(LINE) | {"explain": beliefs})
    design = pd.DataFrame({"distance": [1, 2], "hand": ["left", "right"]})
    gains = {"gain[hand=left]": 1, "gain[hand=right]": 5}
    found = bodyself.explain(model, design, vary={"gain": "hand"}, set=gains)
    assert found["hand"].tolist() == ["left"] * 3 + ["right"] * 3
    assert found["value"].tolist() == [0, 1, 2, 0, 10, 20]


@pytest.mark.parametrize(
    ("function", "model", "options", "message"),
    [
        ("explain", COIN, {}, "no beliefs within a trial"),
        ("predict", COIN, {"set": {"rate": 2}}, "rate cannot be 2"),
        ("predict", LINE, {"set": {"distanc": 2}}, "Did you mean 'distance'"),
        ("predict", LINE, {"set": {"gain": 1e308}}, "no finite number for shift"),
        ("simulate", COIN, {"participants": 0}, "1 or more"),
        ("simulate", COIN, {"participants": 10**7}, "Ask for fewer"),
        ("simulate", COIN, {"set": {"rate": 0}, "prior": {"rate": "Beta(1, 2)"}}, "cannot be set"),
    ],
)
def test_mistakes_get_a_message(function, model, options, message):
    with pytest.raises(bodyself.InputError, match=message):
        getattr(bodyself, function)(model, counts(), **options)


def test_explain_refuses_more_trials_than_anyone_can_look_at():
    with pytest.raises(bodyself.InputError, match="Choose some"):
        bodyself.explain("delay-hmm", pd.DataFrame({"delay": np.linspace(100, 400, 10_001)}))
