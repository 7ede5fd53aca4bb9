import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from toys import BOTH, COIN, LINE

import bodyself
from bodyself import InputError
from bodyself.fitting.like import saved_draws, study_of
from bodyself.inference.target import Target
from bodyself.model.formula import Formula
from bodyself.setup.prepare import prepare
from bodyself.simulation.observers import simulate_datasets
from bodyself.simulation.templates import observers_of, templates_of

pytestmark = pytest.mark.usefixtures("float64")
DESIGN = pd.DataFrame({"distance": [1.0, 3.0], "trials": [2, 5]})


def observers(model, like=None, ranges=None, set=None):
    templates = templates_of(prepare(DESIGN, [model], {}))
    like = saved_draws(study_of(like), model)
    return observers_of(model, templates, like=like, ranges=ranges or {}, set=set, seed=0).points


def test_ranges_truncate_the_prior_and_set_holds_a_parameter():
    rate, gain = observers(BOTH, ranges={"gain": (1, 5)}, set={"rate": 0.3}).T
    np.testing.assert_allclose(expit(rate), 0.3)
    assert stats.kstest(gain, stats.truncnorm(0.5, 2.5, scale=2).cdf).statistic < 0.06


def test_observers_like_a_fit_leave_out_flagged_people(tmp_path):
    data = pd.DataFrame({"participant": list("abc"), "detected": [300, 700, 0], "trials": 1000})
    bodyself.fit(data.assign(delay=0), COIN, pool=False).save(tmp_path)
    rate = expit(observers(COIN, like=tmp_path)[:, 0])
    np.testing.assert_allclose(np.quantile(rate, [0.25, 0.75]), [0.3, 0.7], atol=0.01)
    assert rate.min() > 0.2
    with pytest.raises(InputError, match="line"):
        observers(LINE, like=tmp_path)


def test_simulated_tables_follow_the_model_and_each_person_s_design():
    design = pd.concat([DESIGN.assign(participant="a"), DESIGN[1:].assign(participant="b")])
    templates = templates_of(prepare(design, [BOTH], {}))
    points = np.tile([1.0, 2.0], (600, 1))
    tables = simulate_datasets(
        Target(Formula.of(BOTH)), points, templates, np.random.default_rng(0)
    )
    assert [one.counts["shift"].sum() for one in tables[:4]] == [7, 5, 7, 5]
    noise = np.concatenate([x.values["shift"] - 2 * x.design["distance"] for x in tables])
    assert stats.kstest(noise, "norm").pvalue > 0.001
    assert sum(x.responses["felt"].tallies[:, 0].sum() for x in tables) / 3600 == pytest.approx(
        expit(1), abs=0.025
    )


@pytest.mark.parametrize(
    ("ranges", "message"),
    [({"gian": (0, 1)}, "gain"), ({"noise": (1, 2)}, "--free"), ({"gain": (50, 60)}, "almost no")],
)
def test_bad_ranges_are_explained(ranges, message):
    with pytest.raises(InputError, match=message):
        observers(LINE, ranges=ranges)
