"""With precise measurements, a contrast must say what the classical test of them says."""

from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import pytest
from numpyro.distributions import LogNormal, Normal
from scipy import stats
from scipy.integrate import quad

import bodyself
from bodyself import Column, InputError, Model, Parameter
from bodyself.fitting import group_results as answers
from bodyself.fitting.contrasts import as_t_test
from bodyself.inference import chains

PEOPLE = 24
GAUGE = Model(
    name="gauge",
    parameters={
        "level": Parameter(Normal(0.0, 10.0), "cm"),
        "noise": Parameter(LogNormal(0.0, 1.0), "cm", default=0.05, fixed=True),
    },
    inputs={},
    responses={"reading": Column(unit="cm")},
    predict=lambda values, design: {"reading": Normal(values["level"], values["noise"])},
)


def table(values, **levels):
    """From people × conditions, which are the combinations of `levels`."""
    index = pd.MultiIndex.from_product(
        [range(len(values)), *map(list, levels.values())], names=["participant", *levels]
    )
    return index.to_frame(index=False).assign(reading=np.ravel(values))


def people(means, seed=0, traits=2):
    random = np.random.default_rng(seed)
    return random.normal(0, traits, (PEOPLE, 1)) + random.normal(means, 1, (PEOPLE, len(means)))


def assert_like(row, test, share=0.15):
    low, high = test.confidence_interval()
    np.testing.assert_allclose(
        row[["lower", "upper"]].astype(float), [low, high], atol=share * (high - low)
    )


def words(study):
    return " ".join(study.summary().split())


@pytest.mark.parametrize("difference", [-1.0, 0.0])
def test_a_paired_contrast_is_the_paired_t_test(difference):
    values = people([0, difference], seed=3)
    study = bodyself.fit(table(values, task="ab"), GAUGE, by="task")
    [(_, row)] = study.contrasts.iterrows()
    assert [*row[["kind", "first", "second", "at", "status"]]] == ["paired", "a", "b", "", "ok"]
    assert_like(row, stats.ttest_rel(values[:, 1], values[:, 0]))
    assert row["effect_size"] == pytest.approx(
        np.diff(values).mean() / np.diff(values).std(ddof=1), abs=0.06
    )
    assert row["bayes_factor"] > 3 if difference else row["bayes_factor"] < 1 / 3
    verdict = "a clear difference" if difference else "no clear difference, and evidence for none"
    numbers = f"{row['estimate']:#.3g} cm ({row['lower']:#.3g} to {row['upper']:#.3g})"
    assert f"level, task=b minus a: {numbers}, {verdict} (n = 24, paired" in words(study)


def test_people_who_are_all_alike_have_no_large_effect_size():
    design = pd.DataFrame({"delay": [0, 100, 200, 300, 400] * 2, "task": [*"aaaaabbbbb"]})
    trials = bodyself.simulate("psychometric", design.assign(trials=20), participants=16)
    sizes = bodyself.fit(trials, "psychometric", by="task").contrasts["effect_size"]
    assert sizes.abs().max() < 0.7


def test_groups_with_their_own_spreads_give_welchs_interval():
    values = np.random.default_rng(0).normal(0, [0.5] * 16 + [3] * 8)
    rows = table(values).assign(group=["many"] * 16 + ["few"] * 8)
    study = bodyself.fit(rows, GAUGE, by="group")
    assert study.contrasts["kind"].item() == "groups"
    assert_like(
        study.contrasts.iloc[0], stats.ttest_ind(values[:16], values[16:], equal_var=False), 0.2
    )
    spreads = [values[16:].std(ddof=1), values[:16].std(ddof=1)]
    np.testing.assert_allclose(study.population["spread"], spreads, rtol=0.2)


def test_a_mixed_design_has_its_interaction_and_simple_effects():
    values, patient = people([0, 0]), np.arange(PEOPLE) % 2 == 1
    values[patient, 1] += 3
    rows = table(values, task="ab").assign(group=np.repeat(np.where(patient, "p", "c"), 2))
    study = bodyself.fit(rows, GAUGE, by=["group", "task"])
    found, changes = study.contrasts.set_index(["column", "at"]), np.diff(values).ravel()
    assert_like(
        found.loc["group × task", ""], stats.ttest_ind(changes[patient], changes[~patient]), 0.2
    )
    assert_like(found.loc["task", "group=p"], stats.ttest_1samp(changes[patient], 0), 0.2)
    assert_like(
        found.loc["group", "task=b"], stats.ttest_ind(values[patient, 1], values[~patient, 1]), 0.2
    )
    assert "task=b minus a at group=p" in words(study)


def test_an_effect_that_differs_between_people_widens_its_own_interval():
    """In a 2 × 2 within people, independent deviations would make it far too narrow."""
    values = people([0, 0, 0, 0]) + np.random.default_rng(1).normal(0, 2, (PEOPLE, 1)) * [
        -1,
        -1,
        1,
        1,
    ]
    study = bodyself.fit(table(values, hand="lr", task="ab"), GAUGE, by=["hand", "task"])
    found = study.contrasts.query("at == ''").set_index("column")
    assert_like(found.loc["hand"], stats.ttest_1samp(values @ [-0.5, -0.5, 0.5, 0.5], 0))
    assert_like(found.loc["task"], stats.ttest_1samp(values @ [-0.5, 0.5, -0.5, 0.5], 0), 0.25)
    assert " at " not in words(study).split("What differs?")[1].split("The population")[0]


def test_a_covariate_is_related_by_regression_and_those_without_one_are_named():
    score, noise = np.random.default_rng(2).normal(size=(2, PEOPLE))
    values = 2 * score + noise
    rows = table(values).assign(score=np.append(10 * score[:-1], np.nan), constant=1)
    study = bodyself.fit(rows, GAUGE, covariate=["score", "constant"])
    found, line = (
        study.contrasts.set_index("column"),
        stats.linregress(10 * score[:-1], values[:-1]),
    )
    assert found.loc["score", "estimate"] == pytest.approx(line.slope, abs=line.stderr / 2)
    assert found.loc["score", "upper"] - found.loc["score", "lower"] == pytest.approx(
        4.2 * line.stderr, rel=0.3
    )
    assert found.loc["score", "participants"] == PEOPLE - 1
    assert "does not vary" in found.loc["constant", "status"]
    assert "23: left out of the relation to score, having no value." in words(study)
    with pytest.raises(InputError, match="one value for each participant"):
        bodyself.fit(table(people([0, 0]), task=[1, 2]), GAUGE, covariate="task")
    with pytest.raises(InputError, match="Leave out --no-pool"):
        bodyself.fit(rows, GAUGE, covariate="score", pool=False)


def test_scopes_let_one_answer_a_condition_suffice():
    values = people([1, 1, 1], traits=2)
    scoped = {
        "level": replace(GAUGE.parameters["level"], scope="person"),
        "noise": Parameter(LogNormal(0.0, 1.0), "cm", scope="everyone"),
    }
    study = bodyself.fit(table(values, task="abc"), replace(GAUGE, parameters=scoped), by="task")
    assert study.contrasts.empty
    found = study.population.query("task == 'a'").set_index("parameter")
    assert found.loc["noise", "estimate"] == pytest.approx(
        np.sqrt(values.var(1, ddof=1).mean()), rel=0.05
    )
    assert found.loc["noise", "spread"] == 0
    assert_like(found.loc["level"], stats.ttest_1samp(values.mean(1), 0))
    # Each person's mean is shrunk as in a one-way random-effects analysis.
    kept = 1 - values.var(1, ddof=1).mean() / 3 / values.mean(1).var(ddof=1)
    expected = np.repeat(values.mean() + kept * (values.mean(1) - values.mean()), 3)
    np.testing.assert_allclose(
        study.parameters.query("parameter == 'level'")["pooled"], expected, atol=0.2
    )


def test_a_model_with_a_while_loop_has_a_population_too():
    def predict(values, design):
        halves = 0.0, values["level"] / 2, 0
        total, *_ = jax.lax.while_loop(
            lambda x: x[2] < 2, lambda x: (x[0] + x[1], x[1], x[2] + 1), halves
        )
        return {"reading": Normal(total, values["noise"])}

    values = people([1])
    [(_, row)] = bodyself.fit(table(values), replace(GAUGE, predict=predict)).population.iterrows()
    assert_like(row, stats.ttest_1samp(values.ravel(), 0))


def test_what_the_data_do_not_identify_is_withheld_and_named_as_an_assumption():
    idle = replace(GAUGE, parameters={**GAUGE.parameters, "idle": Parameter(Normal())})
    study = bodyself.fit(table(people([0, 1]), task="ab"), idle, by="task")
    assert study.contrasts["status"].tolist() == ["ok", "the data do not identify this quantity"]
    assert "The other contrasts assume no large difference in idle." in words(study)


def test_a_varied_parameter_is_compared_like_a_column_of_fits():
    values = people([0, 1])
    [(_, row)] = bodyself.fit(
        table(values, task="ab"), GAUGE, vary={"level": "task"}
    ).contrasts.iterrows()
    assert row["kind"] == "paired"
    assert_like(row, stats.ttest_rel(values[:, 1], values[:, 0]))


def test_people_who_lack_a_condition_stay_in_and_empty_tables_are_named():
    rows = table(people([0, 1]), task="ab")
    rows.loc[0, "reading"] = np.nan
    study = bodyself.fit(rows.drop([3, 4]), GAUGE, by="task")
    assert study.contrasts["participants"].item() == PEOPLE
    assert study.population["participants"].tolist() == [PEOPLE - 2, PEOPLE - 1]
    assert "0 (a), 1 (b) and 2 (a): left out of the population of gauge: no answers" in words(study)


def test_what_cannot_be_compared_says_why(monkeypatch):
    rows = table(people([0, 1]), task="ab").assign(group=["x"] * 2 + ["y"] * 46)
    lone = bodyself.fit(rows, GAUGE, by=["group", "task"]).contrasts.set_index(["column", "at"])
    assert lone.loc[("group", ""), "status"] == "a group has only one person"
    assert lone.loc[("task", "group=y"), "status"] == "ok"
    empty = bodyself.fit(rows.drop(0), GAUGE, by=["group", "task"])
    assert "contrast by group is reported for level: a condition has no data" in words(empty)
    assert "level, task=b minus a at group=y" in words(empty)
    with pytest.raises(InputError, match="their own column 'scale'"):
        bodyself.fit(rows.rename(columns={"task": "scale"}), GAUGE, by="scale")
    monkeypatch.setattr(answers, "MOST_MEANS", 1)
    assert "too many" in bodyself.fit(rows, GAUGE, by="task").contrasts["status"].item()


def test_chains_that_have_not_converged_give_no_number(monkeypatch):
    monkeypatch.setattr(chains, "effective_sample_size", lambda x: np.full(x.shape[2:], 50.0))
    study = bodyself.fit(table(people([0, 1]), task="ab"), GAUGE, by="task")
    for rows in (study.contrasts, study.population):
        assert (rows["status"] == "the chains did not converge").all()
        assert rows["lower"].isna().all()
    assert study.parameters["pooled"].isna().all()
    assert "clear difference" not in words(study)


def test_without_pooling_a_group_has_only_its_individual_fits():
    study = bodyself.fit(table(people([0, 1]), task="ab"), GAUGE, by="task", pool=False)
    assert study.contrasts.empty
    assert study.population.empty
    assert "pooled" not in study.parameters


@pytest.mark.parametrize("pool", [True, False])
def test_one_participant_has_contrasts_of_their_own(pool):
    rows = pd.DataFrame({"task": ["a", "b"], "detected": 12, "trials": 24})
    [row] = bodyself.fit(rows, "bias", by="task", pool=pool).contrasts.itertuples()
    assert (row.method, row.status) == ("individual", "ok")
    assert row.upper == pytest.approx(1.96 * np.sqrt(2) * stats.beta(13, 13).std(), abs=0.04)


def test_a_bound_withholds_only_the_contrasts_that_need_it():
    rows = pd.DataFrame({"task": np.repeat([*"abc"], 5), "delay": [0, 100, 200, 300, 400] * 3})
    rows = rows.assign(trials=40, detected=[0, 4, 20, 36, 40, 0, 1, 9, 30, 39, 0, 0, 0, 0, 5])
    found = bodyself.fit(rows, "psychometric", by="task").contrasts.query(
        "parameter == 'threshold'"
    )
    assert found["status"].str.contains("bound").tolist() == [False, True, True]


@pytest.mark.parametrize(("t", "count"), [(0.01, 20), (-1.5, 8), (2.4, 30), (6.0, 100)])
def test_the_bayes_factor_is_that_of_a_noncentral_t_under_a_cauchy_prior(t, count):
    half = stats.t.ppf(0.975, count - 1)
    interval = {"estimate": t, "lower": t - half, "upper": t + half}
    found = as_t_test(interval, count, count - 1, 0.7)["bayes_factor"]

    def weighted(effect):
        return stats.nct.pdf(t, count - 1, effect * np.sqrt(count)) * stats.cauchy.pdf(
            effect, 0, 0.7
        )

    centre, reach = t / np.sqrt(count), 7 / np.sqrt(count)
    expected = quad(weighted, centre - reach, centre + reach)[0] / stats.t.pdf(t, count - 1)
    assert found == pytest.approx(expected, rel=1e-3)
