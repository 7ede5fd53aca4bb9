"""The streaming agent and the batched path, against the reference trace and plain NumPy."""

import gc
import subprocess
import sys
import tracemalloc

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_agent import plain_step
from scipy.special import softmax

from bodyself import Agent, Hypotheses, InputError
from bodyself.agent.hypotheses import rubber_hand
from bodyself.agent.perception import Mind, Settings, follow

CLOSE = {"rtol": 0, "atol": 1e-7}


@pytest.fixture(scope="module")
def compiled():
    return Agent()


@pytest.fixture
def agent(compiled):
    compiled.reset()
    return compiled


@pytest.fixture(scope="module")
def signals(reference):
    return pd.read_csv(reference / "rubber-hand-signals.csv").to_numpy()[1:, 1:]


def assert_is_reference(reference, uncertainties, states, log_precisions):
    """Each is steps × hypotheses × the rest."""
    ours = np.stack([uncertainties, states[..., 3], log_precisions[..., 0]], axis=-1)
    known = pd.read_csv(reference / "rubber-hand-trace.csv").to_numpy()[:, 1:]
    np.testing.assert_allclose(ours.reshape(-1, 6), known, **CLOSE)


def assert_is_plain(agent, samples, dts, **given):
    """Step beside a loop that drops a missing signal's row, and selects as the settings say."""
    mappings, settings = np.array(agent.hypotheses.mappings), Settings(**given)
    states, lambdas = np.zeros_like(mappings[:, 0]), np.full(mappings.shape[:2], 10.0)
    for sample, dt in zip(samples, dts, strict=True):
        seen, uncertainties, covariances, energies = np.isfinite(sample), [], [], []
        for h, mapping in enumerate(mappings[:, seen]):
            x, precision = states[h], np.exp(lambdas[h, seen])
            covariances.append(np.linalg.inv(mapping.T * precision @ mapping + np.eye(len(x))))
            misfit = precision @ (sample[seen] - mapping @ x) ** 2 - lambdas[h, seen].sum()
            energies.append((misfit + x @ x + np.exp(-4) * ((lambdas[h] - 10) ** 2).sum()) / 2)
            states[h], lambdas[h, seen], u = plain_step(
                mapping, x, lambdas[h, seen], sample[seen], dt
            )
            uncertainties.append(u)
        estimate = agent.step(sample, dt)
        np.testing.assert_allclose(estimate.states, states, **CLOSE)
        # Relative, as a sharp signal's λ magnifies an error in the state several hundred times.
        np.testing.assert_allclose(estimate.log_precisions, lambdas, rtol=0, atol=1e-7)
        np.testing.assert_allclose(estimate.uncertainties, uncertainties, **CLOSE)
        np.testing.assert_allclose(estimate.free_energies, energies, rtol=1e-6, atol=1e-6)

        # With signals missing the hypotheses can tie, and then either is right.
        best = agent.hypotheses.names.index(estimate.selected)
        assert uncertainties[best] <= min(uncertainties) + 1e-9
        winner = np.eye(len(mappings))[best]
        graded = softmax(-np.array(uncertainties) / settings.temperature)
        weights = winner if settings.selection == "least" else graded
        shares = weights if settings.selection == "average" else winner
        state, log_precision = shares @ states, shares @ lambdas
        spread = [np.outer(x - state, x - state) for x in states]
        covariance = np.tensordot(shares, np.add(covariances, spread), 1)
        np.testing.assert_allclose(estimate.weights, weights, **CLOSE)
        np.testing.assert_allclose(estimate.state, state, **CLOSE)
        np.testing.assert_allclose(estimate.log_precision, log_precision, rtol=0, atol=1e-7)
        np.testing.assert_allclose(estimate.covariance, covariance, **CLOSE)
        assert estimate.free_energy == pytest.approx(shares @ energies, rel=1e-6, abs=1e-6)
        if settings.share:
            states[:], lambdas[:] = state, log_precision


def test_the_stream_matches_the_reference(agent, signals, reference):
    estimates = [agent.step(sample, 0.1) for sample in signals]
    parts = ("uncertainties", "states", "log_precisions")
    assert_is_reference(reference, *(np.array([getattr(e, x) for e in estimates]) for x in parts))
    assert (estimates[80].selected, estimates[250].selected) == ("own", "rubber")


def test_each_run_of_a_batch_is_its_own(signals, reference):
    batch = np.stack([signals, signals[::-1], np.full_like(signals, np.nan), signals], axis=-1)
    parts = ("uncertainties", "states", "log_precisions")
    _, found = follow(Mind.of(rubber_hand(), Settings()), batch, np.full(320, 0.1), parts)
    for run in (0, 3):
        assert_is_reference(reference, *(np.moveaxis(found[x][..., run], -1, 1) for x in parts))
    assert not found["states"][..., 2].any()


@given(seed=st.integers(0, 2**32), missing=st.floats(0, 0.9))
def test_uneven_steps_and_missing_signals(compiled, signals, seed, missing):
    random = np.random.default_rng(seed)
    samples = signals[random.integers(300) :][:15]
    samples = np.where(random.random(samples.shape) < missing, np.nan, samples)
    compiled.reset()
    assert_is_plain(compiled, samples, 10 ** random.uniform(-4, 1, 15))


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ((3, 3, 2), {"selection": "softmax", "temperature": 0.02}),
        ((4, 2, 3), {"selection": "average", "temperature": 0.5}),
        ((3, 3, 2), {"selection": "least", "share": True}),
        ((2, 2, 1), {"selection": "average", "share": True}),
        ((1, 1, 1), {"selection": "least"}),
    ],
)
def test_any_shape_and_any_way_of_choosing(shape, settings):
    random = np.random.default_rng(0)
    agent = Agent({f"h{h}": m for h, m in enumerate(random.normal(size=shape))}, **settings)
    assert_is_plain(
        agent, random.normal(0, 0.2, (30, shape[1])), random.uniform(0.01, 0.3, 30), **settings
    )


@pytest.mark.parametrize("outlier", [1e6, -1e300, np.inf])
@pytest.mark.parametrize("channel", [0, 3, slice(None)])
def test_an_outlier_is_forgotten(agent, signals, outlier, channel):
    def end(samples):
        agent.reset()
        estimates = [agent.step(sample, 0.1) for sample in samples]
        assert all(
            np.isfinite([*e.state, *e.covariance.flat, e.free_energy]).all() for e in estimates
        )
        return estimates[-1]

    clean = np.concatenate([signals, signals, signals])
    spoilt = clean.copy()
    spoilt[30, channel] = outlier
    expected, found = end(clean), end(spoilt)
    assert found.selected == expected.selected
    np.testing.assert_allclose(found.states, expected.states, atol=1e-3)
    np.testing.assert_allclose(found.log_precisions, expected.log_precisions, atol=1e-2)


@pytest.mark.parametrize("stuck", [0.0, 0.3])
def test_a_stuck_sensor_is_believed_but_not_without_limit(agent, stuck):
    for _ in range(3000):
        estimate = agent.step(np.full(4, stuck), 0.1)
    assert 20 < estimate.log_precisions.min() <= estimate.log_precisions.max() <= 25
    assert np.isfinite(estimate.free_energies).all()
    assert (np.linalg.eigvalsh(estimate.covariance) > 0).all()
    explained = np.einsum("hij,hj->hi", agent.hypotheses.mappings, estimate.states)
    np.testing.assert_allclose(explained, stuck, atol=1e-6)


def test_memory_does_not_grow(agent, signals):
    def held_after_1280_steps():
        for sample in np.tile(signals, (4, 1)):
            agent.step(sample, 0.1)
        gc.collect()
        return tracemalloc.get_traced_memory()[0], len(jax.live_arrays())

    tracemalloc.start()
    try:
        first, second = held_after_1280_steps(), held_after_1280_steps()
    finally:
        tracemalloc.stop()
    assert second[0] - first[0] < 8 * 1280  # less than a pointer a step
    assert second[1] == first[1]


def test_a_dictionary_may_leave_signals_out(agent):
    by_name = agent.step({"Py": 0.2, "Av": 0.1, "At": None}, 0.1)
    agent.reset()
    np.testing.assert_array_equal(
        by_name.states, agent.step([0.1, np.nan, np.nan, 0.2], 0.1).states
    )


def test_jax_is_left_as_it_was():
    script = (
        "import jax, pandas, bodyself; before = dict(jax.config.values)\n"
        "assert bodyself.Agent({'a': [[1]]}).step([1], 0.1).state.dtype == 'float64'\n"
        "bodyself.track(pandas.DataFrame({'time': [0, 1], 'y1': 1}), hypotheses={'a': [[1]]})\n"
        "print(jax.config.values == before, jax.numpy.ones(1).dtype)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["True", "float32"], done.stderr


@pytest.mark.parametrize(
    ("sample", "dt", "message"),
    [
        *(([0] * 4, dt, f"dt must be .* above 0, not {dt!r}") for dt in (0, -0.1, np.nan, None)),
        ([0] * 3, 0.1, r"must be 4 numbers \(Av, Rv, At, Py\)"),
        (["a"] * 4, 0.1, "must be 4 numbers"),
        ({"av": 1}, 0.1, "no signal 'av'. Did you mean 'Av'"),
    ],
)
def test_a_bad_step_is_named_and_changes_nothing(agent, sample, dt, message):
    expected = agent.step([0.1] * 4, 0.1)
    agent.reset()
    with pytest.raises(InputError, match=message):
        agent.step(sample, dt)
    np.testing.assert_array_equal(agent.step([0.1] * 4, 0.1).states, expected.states)


def test_an_unknown_setting_suggests_the_nearest():
    with pytest.raises(InputError, match=r"no setting 'rat'\. Did you mean 'rate'"):
        Agent(Hypotheses.of({"a": [[1]]}), rat=2)
