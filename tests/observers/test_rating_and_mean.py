from functools import cache
from itertools import product

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, ttest_rel

import bodyself
from bodyself import InputError
from bodyself.model.ordinal import interval_shares
from tests.plain_observers import rated


def pairs(values, name):
    rows = pd.DataFrame(product(range(len(values)), "ab"), columns=["participant", "task"])
    return rows.assign(**{name: np.ravel(values)})


def feelings(seed=0):
    random = np.random.default_rng(seed)
    return random.normal(3.5, 1.2, (30, 1)) + random.normal([0, 1], 0.8, (30, 2))


def assert_like(row, estimate, low, high, within):
    assert row["status"] == "ok"
    assert row["estimate"] == pytest.approx(estimate, abs=within)
    assert 0.7 < (row["upper"] - row["lower"]) / (high - low) < 1.3


def assert_like_the_t_test(study, values, within):
    row = study.contrasts.set_index("parameter").loc["mean"]
    interval = ttest_rel(values[:, 1], values[:, 0]).confidence_interval()
    assert_like(row, np.mean(interval), *interval, within)


@given(st.lists(st.floats(-30, 30), min_size=1, max_size=8, unique=True))
def test_interval_shares_keep_their_digits_in_both_tails(cuts):
    ends = np.array([-np.inf, *np.unique(np.round(cuts, 2)), np.inf])
    with jax.enable_x64(True):
        ours = interval_shares(ends[1:-1])
    exact = np.where(ends[:-1] > 0, -np.diff(norm.sf(ends)), np.diff(norm.cdf(ends)))
    np.testing.assert_allclose(ours, exact, rtol=1e-9)


def test_the_rating_likelihood_is_that_of_simulated_observers():
    values = {"location": 3.4, "scatter": 1.3, "width_2": 0.5, "width_3": 0.2}
    ours = bodyself.predict("rating", pd.DataFrame({"trials": [1]}), scale=(1, 5), set=values)
    answers = rated(np.random.default_rng(0), np.full(400_000, 3.4), 1.3, [1.5, 3, 3.3, 4.5])
    shares = [ours[f"rating={level}"][0] for level in range(1, 6)]
    np.testing.assert_allclose(shares, np.bincount(answers)[1:] / len(answers), atol=0.003)
    assert ours["rating"][0] == pytest.approx(answers.mean(), abs=0.01)


def test_one_rating_a_person_and_condition_gives_the_t_test(tmp_path):
    values = rated(np.random.default_rng(1), feelings(), 0.3, [1.5, 2.9, 3.5, 4.1, 5.6, 6.5])
    study = bodyself.fit(pairs(values, "rating"), by="task")
    assert_like_the_t_test(study, values, 0.15)
    assert "width_" not in study.summary()
    study.save(tmp_path)
    assert bodyself.load(tmp_path).summary() == study.summary()


@cache
def measured(unit, wild):
    values = unit * feelings()
    values[3, 1] *= wild
    return bodyself.fit(pairs(values, "measure"), by="task")


@pytest.mark.parametrize("unit", [1e-4, 1e5])
def test_one_measure_a_cell_gives_the_t_test_in_any_unit(unit):
    assert_like_the_t_test(measured(unit, 1), unit * feelings(), 0.05 * unit)


@pytest.mark.parametrize("wild", [10, -1e6])
def test_a_wild_value_changes_little_and_is_named(wild):
    assert_like_the_t_test(measured(1, wild), np.delete(feelings(), 3, 0), 0.06)
    assert "far from all the rest" in measured(1, wild).summary()


def test_many_measures_a_cell_give_their_mean_and_scatter():
    values = np.random.default_rng(0).normal(250, 40, 500)
    table = pd.DataFrame({"measure": [*values, 25_000]})
    found = bodyself.fit(table).parameters.set_index("parameter")["estimate"]
    assert found.to_dict() == pytest.approx({"mean": values.mean(), "scatter": values.std()}, 0.01)


@pytest.mark.parametrize(
    ("answers", "options", "message"),
    [
        ([1, 2, 3, 4, 5] * 9 + [55], {}, "55.*off the scale from 1 to 5"),
        ([1, 2, 3, 4, 5, 6], {"scale": (1, 5)}, "6.*off the scale from 1 to 5"),
        ([1, 2, 3.5, 4], {}, "3.5.*whole numbers"),
        ([4] * 6, {"scale": (1, 7)}, "Every rating is 4"),
        (range(101), {}, "measure=COLUMN"),
    ],
)
def test_a_bad_rating_is_named(answers, options, message):
    with pytest.raises(InputError, match=message):
        bodyself.fit(pd.DataFrame({"rating": answers}), **options)


def test_a_design_without_values_takes_the_stated_scale():
    design, asked = pd.DataFrame({"trials": [3]}), {"participants": [10], "studies": 30}
    small, large = (
        bodyself.power("mean", design, effect={"mean": x}, set={"scatter": x}, **asked).curve
        for x in (1, 100)
    )
    # A paired t-test has a power of 0.93.
    assert min(small["power"][0], large["power"][0]) > 0.7
    with pytest.raises(InputError, match="--set scatter"):
        bodyself.simulate("mean", design)


def test_the_rubber_hand_questionnaire(real_data):
    study = bodyself.fit(
        real_data / "rubber-hand-ratings" / "questionnaire.csv",
        wide={"rating": "Q{item}_{stroking}"},
        where={"item": [1, 2, 3]},
        by="stroking",
        between="Gr",
    )
    rows = study.contrasts.query("parameter == 'mean'").set_index(["column", "at"]).sort_index()
    assert_like(rows.loc["stroking", ""], 2.23, 1.61, 2.85, 0.3)
    assert rows.loc["Gr", "stroking=syn"]["bayes_factor"] < 1


def test_the_grasp_illusion(real_data):
    file = real_data / "grasp-illusion" / "experiment-1.csv"
    study = bodyself.fit(file, wide={"measure": "{grasp}_{time}_sp"}, by=["grasp", "time"])
    rows = study.contrasts.set_index(["column", "at"]).sort_index()
    assert_like(rows.loc["grasp", "time=start"], 5.33, 3.35, 7.32, 0.25)
    assert_like(rows.loc["grasp", "time=end"], 6.03, 4.54, 7.53, 0.25)
    assert_like(rows.loc["grasp × time", ""], -0.70, -2.44, 1.04, 0.25)
