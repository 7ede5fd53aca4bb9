import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import bodyself
from bodyself.observers import usual_models
from bodyself.setup.prepare import prepare

DELAYS = pd.DataFrame({"delay": [-500, -300, -150, 0, 150, 300, 500]})


def test_bci_matches_the_reference(reference):
    known = json.loads((reference / "predictions.json").read_text())["bci"]
    design = pd.DataFrame({"stimulus": known["stimulus"]})
    found = bodyself.predict("bci", design, set=known["values"])
    np.testing.assert_allclose(found["same"], known["same"], rtol=0, atol=1e-8)


@pytest.mark.parametrize(("p_common", "offset"), [(0.8, 0), (0.4, 60), (0.05, 0), (1, 0)])
def test_bci_matches_a_simulated_observer_who_weighs_both_causes(p_common, offset):
    values = {"sigma": 140, "sigma_separate": 300, "lapse": 0.1}
    found = bodyself.predict("bci", DELAYS, set=values | {"p_common": p_common, "offset": offset})
    random = np.random.default_rng(0)
    measured = random.normal(DELAYS["delay"] - offset, 140, (200_000, len(DELAYS)))
    common = p_common * norm.pdf(measured, 0, 140)
    separate = (1 - p_common) * norm.pdf(measured, 0, np.hypot(140, 300))
    lapses, coins = random.random((2, *measured.shape))
    said = np.where(lapses < 0.1, coins < 0.5, common > separate)
    np.testing.assert_allclose(found["same"], said.mean(0), rtol=0, atol=0.005)


def test_separate_causes_are_as_spread_as_the_delays_tested():
    [model] = prepare(DELAYS, ["bci"], {}).models
    assert model.parameters["sigma_separate"].default == pytest.approx(348, abs=0.5)


def test_the_offset_is_fitted_where_disparities_take_both_signs():
    [signed], [sizes] = (prepare(x, ["bci"], {}).models for x in (DELAYS, DELAYS.abs()))
    assert signed.free_names == ("p_common", "sigma", "offset", "lapse")
    assert sizes.free_names == ("p_common", "sigma", "lapse")


@pytest.mark.parametrize("model", ["bci", "fixed-criterion"])
def test_check_model_finds_nothing(model):
    assert bodyself.check_model(model, DELAYS) == []


def test_fixed_criterion_reaches_the_published_heading_maxima(real_data):
    fits = bodyself.fit(
        real_data / "heading-unity" / "unity.csv",
        "fixed-criterion",
        where={"participant": [1, 2, 3]},
        vary={"sigma": "noise_level"},
        fix={"offset": 0},
        pool=False,
    ).fits
    published = [-483.513, -429.775, -583.758]
    assert fits["log_likelihood"].tolist() == pytest.approx(published, abs=0.05)


def test_a_common_cause_is_likelier_for_ownership_than_for_synchrony(real_data):
    counts = real_data / "rubber-hand-asynchrony" / "counts.csv"
    found = bodyself.fit(counts, "bci", vary={"p_common": "task"}, pool=False).parameters
    each = found.pivot(index="participant", columns="parameter", values="estimate")
    higher = each["p_common[task=ownership]"] - each["p_common[task=synchrony]"]
    assert (higher > 0).sum() >= 8
    assert higher.mean() > 2 * higher.sem()


def test_the_two_are_one_family_with_a_note_until_sigma_varies():
    table = DELAYS.assign(same=1, noise=list("abababa"))
    both = ["bci", "fixed-criterion"]
    alike, apart = prepare(table, both, {}), prepare(table, both, {"vary": {"sigma": "noise"}})
    assert "--vary sigma=COLUMN" in " ".join(alike.notes)
    assert apart.notes == []
    assert [len({model.family for model in x.models}) for x in (alike, apart)] == [1, 2]


def test_both_serve_as_rivals_where_delays_are_detected():
    detected = [23, 17, 6, 2, 7, 18, 24]
    study = bodyself.fit(
        DELAYS.assign(detected=detected, trials=24), ["bci", "fixed-criterion", "bias"], pool=False
    )
    fits = study.fits.set_index("model")
    rates = np.array(detected) / 24
    saturated = 24 * sum(x * np.log(x) for x in [*rates, *(1 - rates)] if x)
    bci, fixed, _ = fits["log_likelihood"]
    assert saturated - 2 < bci < saturated
    assert bci == pytest.approx(fixed, abs=0.01)
    assert fits["log_evidence"].drop("bias").min() > fits["log_evidence"]["bias"] + 20
    assert "--vary sigma" in " ".join(study.summary().split())


@pytest.mark.parametrize(
    ("columns", "models"),
    [
        ("delay same", "bci fixed-criterion psychometric bias"),
        ("stimulus same", "bci fixed-criterion psychometric bias"),
        ("delay detected", "delay-hmm psychometric bci bias fusion separation"),
        ("distance drift", "precision-drift ownership"),
        ("delay drift", "mean"),
        ("distance same", "ownership"),
        ("delay same drift", "ownership"),
    ],
)
def test_the_usual_models_follow_the_columns(columns, models):
    inputs = {"delay": [-300, 300], "stimulus": [-5, 5], "distance": [10, 30]}
    table = pd.DataFrame({name: inputs.get(name, [0, 1]) for name in columns.split()})
    assert usual_models(bodyself.read(table)) == models.split()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"p_common": 1.2}, "p_common cannot be 1.2: it lies between 0"),
        ({"sigma": -3}, "sigma cannot be -3"),
        ({"sigmaa": 3}, "Did you mean 'sigma'"),
    ],
)
def test_bad_values_are_refused(values, message):
    with pytest.raises(bodyself.InputError, match=message):
        bodyself.predict("bci", DELAYS, set=values)
