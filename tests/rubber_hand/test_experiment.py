"""Known answers come from an independent NumPy implementation, with its stated spreads."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bodyself import illusion
from bodyself.agent.world import World
from bodyself.rubber_hand.experiment import Experiment, first_whole_second

RUNS = 100
BROKEN = {"log_prior_precision[Av]": 10}


def means(**settings):
    return illusion(runs=RUNS, set=settings).averages.iloc[0]


def precision_errors(start, stop, **settings):
    """Learned less true log precision of each signal, over ten runs."""
    names = [f"lambda_{signal}" for signal in ("Av", "Rv", "At", "Py")]
    errors = []
    for seed in range(10):
        trace = illusion(seed=seed, set=settings).trace.query(f"{start} <= time <= {stop}")
        errors.append([(trace[name] - trace[f"{name}_true"]).mean() for name in names])
    return np.mean(errors, axis=0)


@pytest.mark.parametrize(
    ("distance", "period", "expected", "spread"),
    [
        (0.2, "visible", [0.292, 0.319], 0.003),
        (0.2, "covered", [1.414, 1.199], 0.025),
        (5, "visible", [0.678, 0.822], 0.01),
        (5, "covered", [1.392, 1.814], 0.025),
    ],
)
def test_known_uncertainties(distance, period, expected, spread):
    found = means(distance=distance)[[f"uncertainty_{x}_{period}" for x in ("own", "rubber")]]
    assert found.tolist() == pytest.approx(expected, abs=spread)


def test_known_largest_distance():
    assert means(distance=3.2).rubber_share > 0.5 > means(distance=3.6).rubber_share


def test_known_onset():
    assert means().onset == pytest.approx(15.5, abs=0.3)


@pytest.mark.parametrize(
    ("alpha", "expected"), [(-10, 0.360), (-1, 0.230), (0, 0.111), (1, 0.026), (10, -0.032)]
)
def test_known_drifts_within_the_narrowest_stated_spread(alpha, expected):
    assert means(distance=1.6, alpha=alpha).drift == pytest.approx(expected, abs=0.01)


def test_result_1_covering_the_hand_switches_the_hypothesis():
    runs = illusion(runs=RUNS).summary
    assert (runs.uncertainty_own_visible < runs.uncertainty_rubber_visible).all()
    assert (runs.uncertainty_own_covered > runs.uncertainty_rubber_covered).all()
    assert (runs.rubber_share > 0.95).all()
    assert means(cover=0).illusions == 0


def test_result_2_the_precisions_are_learned():
    assert precision_errors(20, 30)[[0, 3]] == pytest.approx(0, abs=1)  # They fell by 10 and 6.
    assert precision_errors(20, 30, stroke_size=0) == pytest.approx(0, abs=1)


def test_result_3_without_precision_learning_there_is_no_switch():
    broken = illusion(runs=RUNS, set=BROKEN)
    assert broken.summary.rubber_share.mean() < 0.05
    assert broken.summary.onset.isna().all()
    assert broken.trace.query("time >= 20").lambda_Av.mean() == pytest.approx(10, abs=1)


def test_result_4_only_the_rubber_hypothesis_drifts():
    own, rubber = means(alpha=np.inf), means()
    assert -0.05 < own.drift < 0.01
    assert rubber.drift > 10 * rubber.drift_sd
    last_stroke = illusion().trace.query("27.5 <= time <= 28.5").mean(numeric_only=True)
    assert last_stroke.Et_rubber > 0.2 > abs(last_stroke.Et_own)  # a touch that never came


def test_result_5_drift_grows_with_distance():
    runs = illusion(runs=RUNS, sweep={"distance": [0.3, 0.8, 1.2]}).summary
    assert (np.diff(runs.pivot(index="run", columns="distance", values="drift")) > 0).all()


def test_result_6_susceptibility_orders_the_drift_and_blends_level_off():
    sweep = {"alpha": [-10, -1, 0, 1, 10], "distance": [0, 0.8, 1.6]}
    drift = illusion(runs=RUNS, sweep=sweep).averages.drift.to_numpy().reshape(5, 3)
    assert (np.diff(drift[:, 1:], axis=0) < 0).all()
    first, second = np.diff(drift[2])
    assert 0 < second < 0.75 * first


@pytest.mark.parametrize("settings", [{"stroke_size": 0}, {"asynchrony": 1}])
def test_limit_the_illusion_needs_neither_strokes_nor_synchrony(settings):
    assert means(**settings).rubber_share > 0.99


def test_limit_strokes_are_mistaken_for_noise():
    assert (precision_errors(20, 30)[1:3] < -1.5).all()


def test_uncovering_the_hand_ends_the_illusion():
    found = illusion(runs=RUNS, set={"cover_at": 8, "uncover_at": 16})
    assert (found.trace.query("11 <= time <= 13").selected == "rubber").all()
    assert found.summary.rubber_share.mean() < 0.05


@given(st.lists(st.booleans(), min_size=1, max_size=20))
def test_the_onset_agrees_with_a_search_of_the_text(chosen):
    start = "".join("01"[x] for x in chosen).find("111")
    found = first_whole_second(np.array(chosen)[:, None], World(step=0.4))
    assert found == pytest.approx([0.4 * (start + 1) if start >= 0 else np.nan], nan_ok=True)


def test_one_signals_setting_overrides_that_for_all():
    experiment = Experiment.of({"noise[Rv]": 3, "noise": 2, "covered": {"Py": 0}} | BROKEN)
    assert experiment.world.noise == (2, 3, 2, 2)
    assert experiment.world.covered == (-1, 7, 8, 0)
    assert experiment.agent.log_prior_precision == (10, -4, -4, -4)
