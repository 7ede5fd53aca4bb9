from itertools import product

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.integrate import cumulative_trapezoid

import bodyself
from bodyself.kernels.pieces import Rule
from bodyself.observers import cue, cue_inference
from tests.plain_observers import estimates

TRUTH = {"sigma_first": 2.0, "sigma_second": 7.0, "prior_mean": 1.0, "prior_sd": 12.0}
PAIRS = np.array([(0, 0), (-6, 6), (12, -12), (12, 3), (np.nan, 6), (-12, np.nan)], float)
STRATEGIES = ["averaging", "selection", "matching", "fusion", "separate"]
pytestmark = pytest.mark.usefixtures("float64")


def plain(random, pairs, strategy):
    sigmas = [TRUTH["sigma_first"], TRUTH["sigma_second"]]
    return estimates(random, *pairs.T, strategy, 0.4, sigmas, 1.0, 12.0)


def trials(strategy="averaging", repeats=100, seed=0):
    pairs, random = np.tile(PAIRS, (repeats, 1)), np.random.default_rng(seed)
    found = random.normal(plain(random, pairs, strategy), 1.0)
    return pd.DataFrame(np.hstack([pairs, found.T]), columns=[*cue.SENSES, *cue.ESTIMATES])


def predicted(strategy, pairs, levels=()):
    values = TRUTH | {"p_common": 0.4, "lapse": 0.0, "lapse_mean": 0.0, "lapse_sd": 20.0}
    values |= {} if levels else {"sigma_motor": 1.0}
    return cue.Observer(strategy, levels, ())(values, dict(zip(cue.SENSES, pairs.T, strict=True)))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_likelihood_is_that_of_simulated_observers(strategy):
    random, grid, count = np.random.default_rng(0), np.linspace(-50, 50, 1001), 100_000
    found = plain(random, np.tile(PAIRS, (count, 1)), strategy).reshape(2, count, -1)

    @jax.jit
    def ours(key):
        each, few = (predicted(strategy, PAIRS, x).values() for x in ((), (-8.0, 0.0, 4.0)))
        densities = [jax.vmap(x.log_prob)(np.tile(grid, (len(PAIRS), 1)).T) for x in each]
        return densities, [x.probs for x in few], [x.sample(key, (count,)) for x in each]

    for sense, (log_density, shares, drawn) in enumerate(
        zip(*ours(jax.random.key(0)), strict=True)
    ):
        asked = ~np.isnan(PAIRS[:, sense])
        below = cumulative_trapezoid(np.exp(log_density), grid, axis=0, initial=0)[::25, asked]
        for answers in (random.normal(found[sense], 1.0), np.asarray(drawn)):
            simulated = (answers[:, asked] < grid[::25, None, None]).mean(1)
            np.testing.assert_allclose(below, simulated, atol=0.006)
        nearest = np.digitize(found[sense][:, asked], [-4, 2])
        np.testing.assert_allclose(shares[asked], np.eye(3)[nearest].mean(0), atol=0.006)


@pytest.mark.parametrize("strategy", STRATEGIES[:3])
def test_the_quadrature_is_within_a_tenth_of_a_nat_on_1200_trials(strategy, monkeypatch):
    table = trials(strategy, 200)

    def total():
        each = predicted(strategy, table[["first", "second"]].to_numpy())
        return sum(jax.numpy.nansum(x.log_prob(table[name].to_numpy())) for name, x in each.items())

    usual = jax.jit(lambda: total())()
    monkeypatch.setitem(cue_inference.RULES, strategy, Rule.of(300))
    assert 0 < abs(jax.jit(lambda: total())() - usual) < 0.1


def test_a_fit_recovers_the_observer_and_prefers_causal_inference():
    study = bodyself.fit(trials(repeats=80))
    evidence = study.fits.set_index("model")["log_evidence"]
    assert evidence["cue-bci"] > evidence[["cue-fusion", "cue-separate"]].max() + 10
    found = study.parameters.query("model == 'cue-bci'").set_index("parameter")
    for name, true in (TRUTH | {"p_common": 0.4}).items():
        low, high = found.loc[name, ["lower", "upper"]]
        assert low - 0.1 * (high - low) < true < high + 0.1 * (high - low), name
    assert study.fits["status"][0] == "ok"


def test_an_absent_sense_is_not_simulated_and_its_estimate_is_left_out():
    design = pd.DataFrame(PAIRS, columns=cue.SENSES)
    made = bodyself.simulate("cue-fusion", design)
    assert (made[[*cue.ESTIMATES]].isna().to_numpy() == design.isna().to_numpy()).all()
    clean, filled = trials(repeats=10), trials(repeats=10).fillna({"first_estimate": 0})
    first, second = (bodyself.fit(x, "cue-separate") for x in (clean, filled))
    assert first.fits["log_likelihood"][0] == pytest.approx(
        second.fits["log_likelihood"][0], abs=0.01
    )
    assert "had no stimulus were left out: 10." in second.run.notes[0]


def test_few_values_are_taken_as_categories():
    flashes = pd.DataFrame([*product([1, 2, 3], repeat=3)], columns=[*cue.SENSES, "first_estimate"])
    [response] = cue.cue_bci(flashes).responses.values()
    assert response.levels == (1, 2, 3)
    assert not cue.cue_bci(trials()).responses["first_estimate"].levels


def test_trials_that_ask_for_one_sense_each_are_all_counted():
    table = trials("separate", 10).dropna().round(-1)
    asked = np.arange(len(table)) // 4 % 2 == 0
    table.loc[asked, "first_estimate"] = table.loc[~asked, "second_estimate"] = np.nan
    assert bodyself.fit(table, "cue-separate").fits["trials"][0] == len(table)
