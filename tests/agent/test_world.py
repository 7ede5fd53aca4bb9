import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bodyself import InputError
from bodyself.agent.world import MOST_STEPS, World


def at(world, values, time):
    return values[world.times() == time][0]


def test_the_reference_signals_differ_from_ours_by_standard_normal_noise(reference):
    recorded = np.genfromtxt(reference / "rubber-hand-signals.csv", delimiter=",", names=True)[1:]
    world = World()
    signals = np.column_stack([recorded[name] for name in ("Av", "Rv", "At", "Py")])
    noise = (signals - world.signals(np.zeros((320, 4, 1)))[..., 0]) / world.noise_sd()
    assert world.times() == pytest.approx(recorded["time"])
    assert noise.mean(0) == pytest.approx(0, abs=0.2)
    assert noise.std(0) == pytest.approx(1, abs=0.12)


def test_strokes_peak_at_their_size_and_the_rubber_hand_can_lag():
    world = World(strokes=[[5, 0.5, 1, 2, 0]], stroke_size=2, asynchrony=3)
    assert at(world, world.states(), 5) == pytest.approx([1, 0, 4, 0])
    assert at(world, world.states(), 8) == pytest.approx([0, 2, 0, 0])
    assert at(world, world.states(), 5.5)[0] == pytest.approx(math.exp(-1.25))
    assert not World(strokes=[]).states().any()


def test_the_noise_follows_a_partial_covering_and_an_uncovering():
    world = World(cover_at=8, uncover_at=24, cover=0.5, noise=[1, 2, 1, 1], covered=1)
    log_precision = -2 * np.log(world.noise_sd() / [1, 2, 1, 1])
    for time, expected in [(0.1, [9, 7, 8, 10]), (16, [5, 4, 4.5, 5.5]), (32, [9, 7, 8, 10])]:
        assert at(world, log_precision, time) == pytest.approx(expected, abs=1e-6)
    assert at(world, world.coverage(), 8) == pytest.approx(0.25)


@given(st.integers(1, MOST_STEPS), st.sampled_from([0.001, 0.01, 0.03, 0.1, 0.7]))
def test_the_last_sample_falls_at_the_duration(steps, step):
    times = World(duration=steps * step, step=step).times()
    assert len(times) == steps
    assert times[-1] == pytest.approx(steps * step)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("distance", -1), ("distance", "far"), ("distance", [1, 2]), ("distance", math.nan),
        ("duration", 0.01), ("duration", math.inf), ("step", 0), ("step", 1e-5), ("cover", 1.5),
        ("strokes", [[1, 2]]), ("strokes", [[1], [1, 2]]), ("strokes", 3), ("stroke_size", None),
        ("asynchrony", math.inf), ("cover_at", math.nan), ("uncover_at", 10), ("cover_time", 0),
        ("visible", [1, 2]), ("covered", 1e3), ("noise", -1), ("noise", True),
    ],
)  # fmt: skip
def test_a_bad_setting_is_named(name, value):
    with pytest.raises(InputError, match=name):
        World(**{name: value})
