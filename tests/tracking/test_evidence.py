"""Selection by evidence, on simulated bodies whose truth is known, and against FilterPy."""

from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from filterpy.common import Q_continuous_white_noise
from filterpy.kalman import KalmanFilter
from hypothesis import given
from hypothesis import strategies as st

import bodyself
from bodyself import Agent, Hypotheses, InputError, cli
from tests.plain_arm import recording, scores, swinging

ARM = f"{Path(__file__).parents[2]}/examples/arm.py:arm"
SIGNALS = ["shoulder", "elbow", "camera_x", "camera_y"]
GAINS = {"one": [[1], [1]], "two": [[2], [1]]}


def two_signals(first, second, sd, seed=0):
    noisy = np.random.default_rng(seed).normal(np.column_stack([first, second]), sd)
    return pd.DataFrame(noisy, columns=["y1", "y2"]).assign(time=np.arange(len(noisy)) / 50)


def assert_follows(table, latency, accuracy=0.99):
    found = scores(bodyself.track(table, hypotheses=ARM), table)
    assert found["accuracy"] >= accuracy
    assert found["changes"] <= 12
    assert found["error"] <= 0.0016
    assert found["latency"] == pytest.approx(latency, abs=0.01)
    assert found["noise"] == pytest.approx(1, abs=0.3)
    assert 0.9 <= found["covered"] <= 0.98


def test_the_reference_arm(real_data):
    assert_follows(pd.read_csv(real_data.parent / "reference" / "arm-recording.csv"), 0.06)


@pytest.mark.parametrize(("latency", "outliers"), [(0.02, 0), (0.12, 0), (0.07, 0.02)])
def test_other_latencies_and_outliers(latency, outliers):
    assert_follows(recording(100, latency, outliers), latency)


def test_an_arm_that_copies_ours_late():
    assert_follows(recording(101, copying=True), 0.06, 0.98)


@pytest.mark.parametrize("unit", [1e-7, 1, 1e7])
def test_signals_of_any_size(unit):
    trace = bodyself.track(two_signals(*np.full((2, 500), 30 * unit), unit), hypotheses=GAINS)[100:]
    assert trace["x1"].mean() == pytest.approx(30 * unit, rel=0.005)
    assert np.exp(-trace["lambda_y1"] / 2).median() == pytest.approx(unit, rel=0.3)
    assert set(trace["selected"]) == {"one"}


@pytest.mark.parametrize(("name", "gain"), [("one", 1), ("two", 2)])
def test_the_true_gain_is_selected(name, gain):
    state = np.sin(np.arange(1000) / 25)
    trace = bodyself.track(two_signals(gain * state, state, 0.05), hypotheses=GAINS)
    assert (trace["selected"] == name).mean() > 0.95


def test_a_state_that_jumps_after_a_long_rest_is_found_again():
    state = np.repeat([0.0, 5.0], [3000, 200])
    trace = bodyself.track(two_signals(state, state, 0.01), hypotheses=GAINS)
    assert np.abs(trace["x1"][3025:] - 5).max() < 0.05


def test_with_fixed_noises_it_is_a_kalman_filter():
    random, mapping = np.random.default_rng(0), np.array([[1.0], [-2.0]])
    agent = Agent({"only": mapping}, noise=[0.1, 0.3], motion=2.0, outliers=0, order=2)
    peer = KalmanFilter(2, 2)
    peer.H, peer.R, peer.P = (
        np.pad(mapping, [(0, 0), (0, 1)]),
        np.diag([0.01, 0.09]),
        1e4 * np.eye(2),
    )
    for step, dt in enumerate(random.uniform(0.01, 0.03, 400)):
        signals = random.normal(mapping[:, 0] * np.sin(step / 30), [0.1, 0.3])
        peer.predict(F=np.array([[1, dt], [0, 1]]), Q=Q_continuous_white_noise(2, dt, 2.0))
        peer.update(signals)
        ours = agent.step(signals, dt)
        if step > 250:  # Their priors differ, and are by now forgotten.
            assert ours.state[0] == pytest.approx(peer.x[0, 0], abs=1e-9)
            assert ours.covariance[0, 0] == pytest.approx(peer.P[0, 0], rel=1e-9)
            assert -ours.free_energy == pytest.approx(peer.log_likelihood, abs=1e-7)


def test_dynamics_reveal_a_state_that_no_signal_shows():
    time = np.arange(2000) / 100
    table = pd.DataFrame(
        {"time": time, "y1": np.random.default_rng(0).normal(np.cos(3 * time), 0.05)}
    )
    spring = Hypotheses.of({"only": [[1, 0]]}, dynamics=[[0, 1], [-9, 0]])
    error = (bodyself.track(table, hypotheses=spring)["x2"] + 3 * np.sin(3 * time[1:]))[1000:]
    assert np.sqrt((error**2).mean()) < 0.2


def test_a_velocity_is_learned_through_the_dynamics():
    time = np.arange(1000) / 100
    ramp = np.random.default_rng(0).normal(2 * time, 0.05)
    body = Hypotheses.of({"only": [[1, 0]]}, dynamics=[[0, 1], [0, 0]])
    trace = bodyself.track(pd.DataFrame({"time": time, "y1": ramp}), hypotheses=body)[500:]
    assert trace["x2"].mean() == pytest.approx(2, abs=0.05)
    assert trace["sd_x2"].max() < 0.5


def test_nothing_is_claimed_of_a_hand_before_its_signals(agent):
    agent.reset()
    assert agent.step({}, 0.005).output_covariance.diagonal().min() > 1e6


def fingertip(angles):
    """Seven joints, which turn by turns about z and y, each before a link of 0.12 m along x."""
    x, y, z = 0.0, 0.0, 0.0
    for joint in range(6, -1, -1):
        x, cos, sin = x + 0.12, jnp.cos(angles[joint]), jnp.sin(angles[joint])
        x, y, z = (
            (cos * x - sin * z, y, sin * x + cos * z)
            if joint % 2
            else (cos * x - sin * y, sin * x + cos * y, z)
        )
    return jnp.array([x, y, z])


def test_a_seven_joint_arm_in_three_dimensions(float64):
    random, time = np.random.default_rng(0), np.arange(4000) / 100
    own, other = (swinging(random, np.full(7, 0.3), 0.12) for _ in range(2))
    mine, signals = time % 20 < 14, [*"abcdefg", "x", "y", "z"]
    seen = np.where(mine, fingertip(own(time - 0.08).T), fingertip(other(time).T)).T
    seen[np.arange(len(time)) % 3 > 0] = np.nan
    readings = np.hstack([random.normal(own(time), 0.004), random.normal(seen, 0.002)])
    body = Hypotheses.of(
        {"mine": lambda x: jnp.append(x[:7], fingertip(x)), "other": lambda x: x},
        states=[f"true_{x}" for x in signals],
        signals=signals,
        late={"tracker": ["x", "y", "z"]},
    )
    trace = bodyself.track(
        pd.DataFrame(readings, columns=signals).assign(time=time), hypotheses=body
    )
    assert ((trace["selected"] == "mine") == mine[1:])[500:].mean() > 0.98
    assert trace["latency_tracker"][500:].median() == pytest.approx(0.08, abs=0.01)
    assert (trace["true_c"] - own(time)[1:, 2])[500:].std() < 0.003


@pytest.fixture(scope="module")
def agent():
    return Agent(ARM)


def test_the_stream_equals_track(agent):
    table = recording(0, outliers=0.02, seconds=5)
    trace = bodyself.track(table, hypotheses=ARM)
    agent.reset()
    steps = zip(table[SIGNALS].to_numpy()[1:], np.diff(table["time"]), strict=True)
    found = [agent.step(*each) for each in steps]
    assert [x.selected for x in found[20:]] == trace["selected"][20:].tolist()
    ours = [[x.outputs["hand_x"], x.latency["camera"], x.weights[0], x.outlier[2]] for x in found]
    columns = ["hand_x", "latency_camera", "weight_mine", "outlier_camera_x"]
    np.testing.assert_allclose(ours, trace[columns], atol=1e-6)


CLEAN = recording(0, seconds=120)[:900]


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(0, 3), st.floats()), min_size=1))
def test_no_reading_leaves_the_state_nan_or_lost(agent, wild):
    samples = CLEAN[SIGNALS].to_numpy(copy=True)
    for step, signal, value in wild:
        samples[step, signal] = value
    agent.reset()
    found = [agent.step(sample, 0.005) for sample in samples]
    assert all(np.isfinite([*x.state, *x.covariance.flat, *x.weights]).all() for x in found)
    assert found[-1].outputs["hand_x"] == pytest.approx(CLEAN["true_x"].iloc[-1], abs=0.02)


@pytest.mark.parametrize(
    ("mapping", "options", "message"),
    [
        (lambda x: x[:1], {}, r"mapping of 'odd' gives an array of shape \(1,\).*each of a and b"),
        (lambda x: {"a": x[0], "c": x[1]}, {}, "mapping of 'odd' gives a and c"),
        (lambda x: 1 / x, {}, "mapping of 'odd' gives no finite value or slope for a at the start"),
        (lambda x: [np.sin(x[0]), 0], {}, "mapping of 'odd' failed in .*test_evidence.py, line"),
        (jnp.sin, {"late": {"camera": ["c"]}}, "no signal 'c'"),
        (jnp.sin, {"late": {"camera": ["a", "b"]}}, "must be on time"),
        (jnp.sin, {"dynamics": [[1]]}, "dynamics is 1 × 1"),
    ],
)
def test_a_bad_function_is_named(mapping, options, message):
    with pytest.raises(InputError, match=message):
        Hypotheses.of({"odd": mapping}, signals=["a", "b"], states=["p", "q"], **options)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prior_mean": 3}, "prior_mean needs selection=least"),
        ({"selection": "least"}, "takes matrices alone"),
        ({"noise[camera]": 1}, "no signal 'camera'"),
        ({"outliers": 2}, "outliers must be a number from 0 to 0.5"),
    ],
)
def test_a_bad_setting_is_named(settings, message):
    with pytest.raises(InputError, match=message):
        Agent(ARM, **settings)


def test_out_saves_the_trace_and_a_page_that_can_be_rebuilt(root, tmp_path, monkeypatch):
    monkeypatch.setattr(cli, "use_compilation_cache", lambda: None)
    file = str(root / "examples" / "arm-recording.csv")
    assert cli.main(["track", file, "--hypotheses", ARM, "--out", str(tmp_path)]) == 0
    saved, page = pd.read_csv(tmp_path / "trace.csv"), (tmp_path / "report.html").read_text("utf-8")
    np.testing.assert_allclose(saved["hand_x"], bodyself.track(file, hypotheses=ARM)["hand_x"])
    assert "median camera latency was" in page
    assert bodyself.report(tmp_path).read_text("utf-8") == page
