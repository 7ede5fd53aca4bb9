import json

import numpy as np
import pandas as pd
import plain_touch
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import bodyself
from bodyself.errors import InputError
from bodyself.observers.touch_hmm import touch_hmm

INPUTS = ["probe_hz", "texture_hz", "intensity"]
FELT = pd.DataFrame(
    {"probe_hz": [40, 240, 40, 240, 0, 40, 240], "texture_hz": [40, 240, 240, 40, 240, 0, 0]}
)
"""Two congruent probes, two incongruent ones, a catch trial, and two probes at rest."""


@pytest.fixture(scope="module")
def design(root):
    return pd.read_csv(root / "examples" / "touch-design.csv")


def observer(seed, graded=True):
    values = {name: x[0] for name, x in plain_touch.prior(1, seed, middle=12).items()}
    extension = ("sensitivity", "spread", "own_intensity")
    return {name: x for name, x in values.items() if graded or name not in extension}


def detected(design, values):
    return bodyself.predict("touch-hmm", design, set={"lapse": 0} | values)["detected"].to_numpy()


def test_predictions_match_the_reference(reference):
    known = json.loads((reference / "predictions.json").read_text())["touch-hmm"]
    design = pd.DataFrame({name: known[name] for name in INPUTS[:2]})
    for found in detected(design, known["values"]), plain_touch.external(known["values"], design):
        np.testing.assert_allclose(found.ravel(), known["detected"], rtol=0, atol=1e-8)


@settings(max_examples=10)
@given(seed=st.integers(0, 2**32), graded=st.booleans())
def test_rest_and_intensities_match_forward_backward(design, seed, graded):
    rows, values = design if graded else FELT, observer(seed, graded)
    expected = plain_touch.external(values, rows)[:, 0]
    np.testing.assert_allclose(detected(rows, values), expected, rtol=0, atol=1e-10)


def test_many_frequencies_match_forward_backward_and_either_zero_makes_a_catch_trial():
    rows = pd.DataFrame({"texture_hz": np.linspace(0, 400, 15), "intensity": 9.0})
    rows["probe_hz"] = np.linspace(0, 333, 15)
    rows.loc[3, "intensity"] = 0
    expected = plain_touch.external(observer(0), rows)[:, 0]
    np.testing.assert_allclose(detected(rows, observer(0)), expected, rtol=0, atol=1e-10)


def test_a_probe_is_put_down_to_the_cause_that_the_paper_finds():
    beliefs = bodyself.explain("touch-hmm", FELT)
    during = beliefs[beliefs["time"].isna()].pivot(
        index=INPUTS[:2], columns="quantity", values="value"
    )
    during = during.loc[pd.MultiIndex.from_frame(FELT)]
    causes = ["internal"] * 2 + ["external"] * 2 + ["none"] + ["external"] * 2
    assert during.idxmax(axis="columns").tolist() == [f"P({x}) during the probe" for x in causes]
    assert during.max(axis="columns").min() > 0.8


def test_beliefs_match_forward_backward_and_end_in_the_prediction(design):
    values = observer(1)
    beliefs = bodyself.explain("touch-hmm", design, set=values)
    for trial, rows in beliefs.dropna(subset="time").groupby(INPUTS):
        found = rows.pivot(index="time", columns="quantity", values="value")
        found = found[[f"P({cause})" for cause in plain_touch.CAUSES]]
        np.testing.assert_allclose(found, plain_touch.beliefs(values, *trial)[..., 0], atol=1e-10)
    during = design.merge(beliefs[beliefs["quantity"] == "P(external) during the probe"])
    np.testing.assert_allclose(during["value"], detected(design, values), atol=1e-10)


def test_thresholds_are_detected_half_the_time_and_rise_most_when_congruent(design, float64):
    model = touch_hmm(design)
    values = {name: one.default for name, one in model.parameters.items()}
    rows = {name: design[name].to_numpy(float) for name in [*INPUTS, "trials"]}
    found = {name: float(x) for name, x in model.derive(values | model.settings, rows).items()}
    assert found.keys() == model.quantities.keys()
    half_way = []
    for probe, other in (40, 240), (240, 40):
        places = "at_rest", f"on_{other}", f"on_{probe}"
        rest, incongruent, congruent = (found[f"threshold_{probe}_{x}"] for x in places)
        assert rest < incongruent < congruent
        assert found[f"rise_{probe}_on_{probe}"] == pytest.approx(congruent - rest)
        half_way += [(probe, 0, rest), (probe, other, incongruent), (probe, probe, congruent)]
    rows = pd.concat([pd.DataFrame(half_way, columns=INPUTS), design[INPUTS]])
    np.testing.assert_allclose(detected(rows, values)[:6], 0.5, atol=1e-4)

    rates = bodyself.predict("touch-hmm", design).groupby("condition")["detected"].mean()
    assert found["congruent_rate"] == pytest.approx(rates["congruent"])
    assert found["suppression"] == pytest.approx(rates["incongruent"] - rates["congruent"])


def test_the_model_passes_its_checks(design):
    assert bodyself.check_model("touch-hmm", design) == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"probe_hz": [40, 500]}, "row 1: column 'probe_hz' holds '500'.*only up to 400 Hz"),
        ({"intensity": [-3, 2]}, "row 0: column 'intensity' holds '-3'.*cannot be negative"),
        ({"intensity": [1, None]}, "row 1: column 'intensity' is empty.*Give 0 for no probe"),
        ({"texture_hz": [0, None]}, "row 1: column 'texture_hz' is empty"),
        ({"texture_hz": ["40", "fine"]}, "holds 'fine', which is not a number"),
        ({"Intensity (dB)": [3, 6]}, r"'Intensity \(dB\)' seems to hold decibels"),
    ],
)
def test_a_bad_cell_is_refused_by_name(change, message):
    with pytest.raises(InputError, match=message):
        bodyself.predict("touch-hmm", FELT[:2].assign(**change))


def test_missing_columns_are_named():
    with pytest.raises(InputError, match="--column texture_hz=COLUMN"):
        bodyself.predict("touch-hmm", FELT[["probe_hz"]])
    notes = bodyself.predict("touch-hmm", FELT).attrs["notes"]
    assert "--column intensity=COLUMN" in notes[-1]
