"""The curves against SciPy, the rivals, and the choices that follow from a table."""

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpyro.distributions import Bernoulli, Normal
from scipy import stats
from scipy.special import logit

import bodyself
from bodyself.inference.target import Dataset, log_likelihood, log_terms
from bodyself.model import Column, Model, Parameter
from bodyself.model.formula import Formula, defaults
from bodyself.model.priors import describe_prior
from bodyself.observers import BUILT_IN, usual_models
from bodyself.setup.cohort import Cohort
from bodyself.setup.prepare import prepare

DESIGN = pd.DataFrame({"delay": [100, 200, 500]})
FALLING = DESIGN.assign(detected=[20, 10, 0], trials=20)
RIVALS = ["bias", "fusion", "separation"]
LOG_SPACED = [1, 2, 5, 10, 20, 50, 100, 200]

# For a threshold and a slope, at a level of ½.
SHAPES = {
    ("psychometric", "linear"): lambda at, slope: stats.logistic(at, 1 / slope),
    ("psychometric", "log"): lambda at, slope: stats.fisk(slope, scale=at),
    ("gaussian", "linear"): lambda at, slope: stats.norm(at, 1 / slope),
    ("gaussian", "log"): lambda at, slope: stats.lognorm(1 / slope, scale=at),
    ("weibull", "log"): lambda at, slope: stats.weibull_min(
        slope, scale=at / np.log(2) ** (1 / slope)
    ),
}


def scored(model, stimuli, **options):
    """At the defaults: ln P(yes) and ln P(no), and the log likelihood's gradient in both modes."""
    design = pd.DataFrame({"delay" if model == "delay-hmm" else "stimulus": stimuli, "detected": 0})
    setup = prepare(design, [model], options)
    [built] = setup.models
    formula, table = (
        Formula.of(built),
        Dataset.of(
            Cohort.of(
                setup,
            ).seen_by(built)[0],
            len(stimuli),
        ),
    )
    point = np.zeros(len(defaults(built)))

    def total(x):
        return log_likelihood(log_terms(formula, x, table), table)

    [terms] = log_terms(formula, point, table).values()
    slopes = [jax.jit(mode(total))(point) for mode in (jax.jacfwd, jax.grad)]
    return np.array(terms), np.array(slopes)


@pytest.mark.parametrize(("model", "axis"), SHAPES)
@pytest.mark.parametrize("falls", [False, True])
def test_a_curve_and_its_widths_are_those_of_scipy(model, axis, falls, float64):
    slope = 0.01 if axis == "linear" else 2.5
    known = SHAPES[model, axis](250, slope)
    # The same curve, with its threshold read three quarters of the way up.
    values = {"threshold": known.ppf(0.25 if falls else 0.75), "slope": slope}
    values |= {"guess": 0.3, "lapse": 0.1}
    design, options = FALLING if falls else DESIGN, {"set": values, "axis": axis, "level": 0.75}
    expected = 0.3 + 0.6 * (known.sf if falls else known.cdf)(DESIGN["delay"])
    np.testing.assert_allclose(bodyself.predict(model, design, **options)["detected"], expected)
    [built] = prepare(design, [model], options).models
    widths = built.derive(values, {})
    assert widths["jnd"] == pytest.approx(np.ptp(known.interval(0.5)) / 2)
    assert widths["width"] == pytest.approx(np.ptp(known.interval(0.9)))


@pytest.mark.parametrize(("model", "axis"), SHAPES)
def test_without_asymptotes_both_tails_are_exact_beyond_underflow(model, axis, float64):
    linear = axis == "linear"
    stimuli = np.array([-5000, -30, 1, 2, 30, 5000] if linear else [1e-90, 0.01, 1, 2, 30, 1e9])
    slope = 1 if linear else 5
    options = {"fix": {"guess": 0, "lapse": 0, "slope": slope}, "axis": axis}
    terms, slopes = scored(model, stimuli, **options)
    x = stimuli if linear else np.log(stimuli)  # The threshold is at 0 on either axis.
    shape = {"psychometric": stats.logistic, "gaussian": stats.norm, "weibull": stats.gumbel_l}
    z = slope * x + shape[model].median()
    with np.errstate(divide="ignore"):
        expected = np.array([shape[model].logcdf(z), shape[model].logsf(z)])
    if model == "weibull":  # SciPy's lower tail underflows, where ln F is z itself.
        expected[0, 0] = z[0]
    np.testing.assert_allclose(terms, expected, rtol=1e-10, atol=1e-14)
    assert np.isfinite(slopes).all()
    np.testing.assert_allclose(*slopes)


@pytest.mark.parametrize("model", ["psychometric", "gaussian", "weibull"])
@pytest.mark.parametrize("guess", [0, 0.5])
def test_on_a_log_axis_0_is_a_catch_trial(model, guess, float64):
    terms, slopes = scored(model, [0, 1, 10], axis="log", fix={"guess": guess})
    np.testing.assert_allclose(np.exp(terms[:, 0]), [guess, 1 - guess])
    assert np.isfinite(slopes).all()


def test_the_static_observers_are_exact_in_both_tails(float64):
    sizes = np.array([0, 49, 60, 500])
    terms, slopes = scored("fixed-criterion", sizes, fix={"lapse": 0, "criterion": 50})
    # sigma is 1, so each tail is that of the nearer edge, except midway between the two.
    np.testing.assert_allclose(terms[0], stats.norm.logcdf(50 - sizes), atol=1e-14)
    outside = np.logaddexp(stats.norm.logsf(50 - sizes), stats.norm.logsf(50 + sizes))
    np.testing.assert_allclose(terms[1], outside, atol=1e-14)
    assert np.isfinite(slopes).all()


def test_delay_hmm_is_exact_where_it_is_sure(float64):
    values = defaults(BUILT_IN["delay-hmm"](DESIGN)) | {"lapse": 0}
    del values["common_start"]
    even, sure = (
        scored("delay-hmm", [0, 400], fix=values | {"p_common": p})[0] for p in (0.5, 1e-99)
    )
    np.testing.assert_allclose(sure[1], even[1] - even[0] + logit(1e-99))


def test_a_users_logits_are_exact(float64):
    model = Model(
        name="own",
        parameters={"shift": Parameter(Normal())},
        inputs={"stimulus": Column()},
        responses={"detected": Column("yes/no")},
        predict=lambda values, x: {"detected": Bernoulli(logits=x["stimulus"] + values["shift"])},
    )
    np.testing.assert_allclose(scored(model, [-900, 900])[0], [[-900, 0], [0, -900]])


@given(
    model=st.sampled_from(["psychometric", "gaussian", "weibull"]),
    level=st.floats(0.01, 0.99),
    threshold=st.floats(1, 1000),
    slope=st.floats(0.001, 10),
    guess=st.floats(0, 0.5),
    lapse=st.floats(0, 0.4),
)
def test_any_curve_rises_through_its_level_at_its_threshold(model, level, **values):
    stimuli = values["threshold"] * np.array([0, 0.5, 1, 2, 100])
    with jax.enable_x64(True):
        built = BUILT_IN[model](bodyself.read(DESIGN), level=level)
        answer = built.predict(values, {"stimulus": stimuli})["detected"]
        rates, both = np.array(answer.mean), np.exp(answer.log_prob(np.array([[1], [0]])))
    assert (np.diff(rates) >= -1e-15).all()
    assert rates[2] == pytest.approx(
        values["guess"] + (1 - values["guess"] - values["lapse"]) * level
    )
    np.testing.assert_allclose(both, [rates, 1 - rates], atol=1e-12)


@pytest.mark.parametrize(
    ("model", "values", "expected"),
    [
        ("bias", {"p_yes": 0.3}, 0.3),
        ("fusion", {"lapse": 0.1}, 0.05),
        ("separation", {"lapse": 0.1}, 0.95),
    ],
)
def test_the_rivals_ignore_the_stimulus(model, values, expected):
    found = bodyself.predict(model, DESIGN, set=values)["detected"]
    np.testing.assert_allclose(found, expected, rtol=1e-12)


def test_the_priors_follow_the_range_tested():
    parameters = BUILT_IN["psychometric"](bodyself.read(DESIGN)).parameters
    assert describe_prior(parameters["threshold"].prior) == "Normal(300, 200)"
    assert describe_prior(parameters["slope"].prior) == f"LogNormal({np.log(8 / 400):.6g}, 1)"


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"delay": [0, 200]}, ["delay-hmm", "psychometric", *RIVALS]),
        ({"delay": [-1, 200]}, ["delay-hmm", "psychometric", *RIVALS]),
        ({"delay": [-200, 200]}, ["delay-hmm", "psychometric", "bci", *RIVALS]),
        ({"stimulus": [0, 2]}, ["psychometric", "bias"]),
    ],
)
def test_the_usual_models_suit_the_columns(columns, expected):
    assert usual_models(bodyself.read(pd.DataFrame(columns).assign(detected=[0, 1]))) == expected


@pytest.mark.parametrize(
    ("stimuli", "log"),
    [
        (LOG_SPACED, True),
        ([0, *LOG_SPACED], True),
        ([-20, -10, *LOG_SPACED], False),
        (range(50), False),
        ([10, 20, 30, 40, 50, 1000], False),
        ([10, 20, 1000], False),
    ],
)
def test_the_axis_follows_the_spacing(stimuli, log):
    table = bodyself.read(pd.DataFrame({"stimulus": stimuli}))
    assert BUILT_IN["gaussian"](table).settings["log_axis"] == log


@given(
    stimuli=st.sampled_from([LOG_SPACED, [0, 83, 167, 250, 333, 417], [-200, -100, 0, 100, 200]]),
    row=st.integers(0, 99),
    stray=st.floats(-1e4, 1e4),
)
def test_one_cell_changes_no_choice(stimuli, row, stray):
    def choices(delays):
        table = bodyself.read(pd.DataFrame({"delay": delays, "detected": 1}), unit={"delay": "ms"})
        models = [BUILT_IN[name](table) for name in ("psychometric", "bci", "delay-hmm")]
        axis, offset = models[0].settings["log_axis"], models[1].parameters["offset"].fixed
        return usual_models(table), axis, offset, models[2].family

    delays = np.repeat(stimuli, 20).astype(float)
    expected = choices(delays)
    delays[row] = abs(stray) if stimuli is LOG_SPACED else stray
    assert choices(delays) == expected


def test_the_direction_is_judged_within_participants():
    # The less sensitive person got the larger stimuli, so the pooled rates fall.
    table = {"participant": list("aabb"), "stimulus": [1, 2, 3, 4], "detected": [70, 90, 10, 30]}
    table = bodyself.read(pd.DataFrame(table).assign(trials=100))
    assert BUILT_IN["psychometric"](table).settings["direction"] == 1


def test_a_lopsided_window_is_no_falling_curve(reference):
    table = bodyself.read(reference / "answers" / "shifted-window.csv")
    assert BUILT_IN["psychometric"](table).notes == ()
