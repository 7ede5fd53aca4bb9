"""Fits of the curves to simulated studies whose right answers are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import bodyself
from bodyself.setup.prepare import prepare

DESIGN = pd.DataFrame({"delay": [0, 83, 167, 250, 333, 417], "trials": 24})


@pytest.fixture
def fit(reference):
    def fitted(name, *models, **options):
        return bodyself.fit(reference / "answers" / f"{name}.csv", models, pool=False, **options)

    return fitted


def curve_of(study):
    """The logistic curve's estimates by name, and its fit."""
    own = "model == 'psychometric'"
    return study.parameters.query(own).set_index("parameter"), study.fits.query(own).iloc[0]


def test_one_negative_delay_changes_nothing(fit):
    study = fit("one-negative-delay", by="cond")
    assert "bci" not in study.run.models
    assert study.comparison["family"].iloc[0] == "detection-curve"


def test_order_judgements_get_a_rising_curve_and_windows_are_misfits(fit):
    study = fit("temporal-order")
    found, own = curve_of(study)
    assert found.loc["threshold", "estimate"] == pytest.approx(20.4, abs=3)
    assert own["status"] == "ok"
    assert study.comparison["family"].iloc[0] == own["family"]
    others = study.fits.query("model != 'psychometric'")
    assert own["family"] not in set(others["family"])
    assert others.query("model != 'bci'")["status"].str.contains("misses these answers").all()
    assert not study.fits["status"].str.contains("random|swapped|dependence").any()


def test_a_curve_may_fall(fit):
    study = fit("falling")
    found, own = curve_of(study)
    estimates = found["estimate"]
    assert estimates["threshold"] == pytest.approx(15, abs=1)
    assert [estimates["guess"], estimates["lapse"]] == pytest.approx([0.5, 0.02], abs=0.03)
    assert own["status"] == "ok"
    assert study.comparison["family"].iloc[0] == "detection-curve"
    assert "falling curve" in " ".join(study.summary().split())
    assert study.run.models["psychometric"].settings["direction"] == -1


def test_a_low_ceiling_is_not_taken_for_a_shallow_slope(fit):
    found = curve_of(fit("low-ceiling"))[0]["estimate"]
    assert list(found.index) == ["threshold", "slope", "guess", "lapse", "jnd", "width"]
    expected = [5.01, 1.53, 0.25]
    assert found[["threshold", "slope", "lapse"]].tolist() == pytest.approx(expected, rel=0.06)


def test_stimuli_that_span_decades_get_a_log_axis(fit):
    study = fit("log-spaced", fix={"guess": 0.5})
    threshold = curve_of(study)[0].loc["threshold"]
    assert 0 < threshold["lower"] < 0.0083 < threshold["upper"] < 0.03
    assert "log axis" in " ".join(study.run.notes)
    grid = study.curves.query("model == 'psychometric'")["stimulus"]
    np.testing.assert_allclose(grid, np.geomspace(0.001, 1, len(grid)))


def test_a_slip_far_out_counts_for_what_it_is(fit):
    found, own = curve_of(fit("far-slip", "psychometric", fix={"lapse": 0, "guess": 0}))
    assert found.loc["slope", "estimate"] == pytest.approx(0.123, abs=0.003)
    assert own["log_likelihood"] == pytest.approx(-462.2, abs=0.05)
    assert own["status"] == "the model misses these answers"


def test_a_curve_misfits_a_window(fit):
    fits = fit("shifted-window", "psychometric", by="cond", where={"participant": "p0"}).fits
    assert fits["status"].str.contains("misses these answers").all()
    assert not fits["status"].str.contains("random|swapped|dependence").any()


def test_intervals_cover_overdispersed_counts():
    random, delays, people = np.random.default_rng(0), np.linspace(0, 400, 8), 60
    rates = np.tile(0.02 + 0.96 * expit(0.02 * (delays - 200)), people)
    table = pd.DataFrame({"participant": np.repeat(range(people), 8), "trials": 100})
    table["delay"] = np.tile(delays, people)
    table["detected"] = random.binomial(100, random.beta(24 * rates, 24 * (1 - rates)))  # η = 0.2
    study = bodyself.fit(table, "psychometric", pool=False)
    found = study.parameters.query("parameter == 'threshold'")
    assert ((found["lower"] < 200) & (found["upper"] > 200)).mean() > 0.85  # Binomial ones: 0.65.
    assert not study.fits["status"].str.contains("misses").any()


def test_recover_widens_intervals_as_fit_does():
    design, values = DESIGN.assign(trials=100), {"threshold": 200, "slope": 0.02}
    values |= {"guess": 0.02, "lapse": 0.02}
    trials = bodyself.simulate("psychometric", design, participants=40, set=values)
    ranges = {name: (0.99 * x, 1.01 * x) for name, x in values.items()}
    both = [
        bodyself.fit(trials, "psychometric", pool=False).parameters,
        bodyself.recover("psychometric", design, datasets=40, range=ranges).estimates,
    ]
    widths = [x.query("parameter == 'threshold'").eval("upper - lower").median() for x in both]
    assert widths[1] == pytest.approx(widths[0], rel=0.15)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("psychometric", {"level": 75}, "between 0 and 1"),
        ("psychometric", {"level": 0.0}, "between 0 and 1"),
        ("psychometric", {"axis": "ln"}, "linear or log"),
        ("delay-hmm", {"level": 0.75}, "--level is for psychometric"),
        ("weibull", {"axis": "linear"}, "always has a log axis"),
        ("gaussian", {"fix": {"guess": 0.5, "lapse": 0.5}}, "less than 1"),
    ],
)
def test_options_that_make_no_curve_are_refused(model, options, message):
    with pytest.raises(bodyself.InputError, match=message):
        bodyself.predict(model, DESIGN, **options)


@pytest.mark.parametrize(("model", "remedy"), [("weibull", "psychometric"), ("gaussian", "linear")])
def test_a_log_axis_refuses_a_negative_stimulus(model, remedy):
    design = pd.DataFrame({"stimulus": [-3, *np.geomspace(1, 1000, 40)]})
    with pytest.raises(bodyself.InputError, match=f"-3.*below 0.*{remedy}"):
        bodyself.predict(model, design)


def test_a_note_says_that_the_level_leaves_delay_hmm_alone():
    [note] = prepare(DESIGN, ["delay-hmm", "gaussian"], {"level": 0.75}).notes
    assert "delay-hmm stays at ½" in note
