import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bodyself
from bodyself.analysis.contrasts import contrasts, relation
from bodyself.analysis.entries import Entry

NOISE = stats.norm.ppf((np.arange(1000) + 0.5) / 1000)


def entry(person, value, sd=1e-3, ends=(), seed=0, **levels):
    draws = value + sd * np.random.default_rng(seed).permutation(NOISE)
    return Entry(str(person), levels, draws, frozenset(ends))


def paired(first, second, sd=1e-3, **levels):
    both = {"a": first, "b": second}
    named = levels.get("group", "")
    return [
        entry(f"{named}{i}", x, sd, seed=ord(level), task=level, **levels)
        for level, values in both.items()
        for i, x in enumerate(values)
    ]


def interval(row):
    return [row["lower"], row["upper"]]


@pytest.mark.parametrize("seed", range(5))
def test_precise_paired_values_give_the_paired_t_interval(seed):
    first, second = np.random.default_rng(seed).normal(size=(2, 12))
    [row] = contrasts(paired(first, second))
    assert (row["kind"], row["first"], row["second"], row["participants"]) == (
        "paired",
        "a",
        "b",
        12,
    )
    expected = stats.ttest_rel(second, first).confidence_interval()
    np.testing.assert_allclose(interval(row), expected, atol=1e-3)


def test_precise_groups_give_nearly_welchs_interval():
    random = np.random.default_rng(0)
    groups = {"control": random.normal(0, 1, 30), "patient": random.normal(1, 2, 24)}
    [row] = contrasts(
        [entry(f"{g}{i}", x, group=g) for g in groups for i, x in enumerate(groups[g])]
    )
    expected = stats.ttest_ind(groups["patient"], groups["control"], equal_var=False)
    assert row["kind"] == "groups"
    np.testing.assert_allclose(interval(row), expected.confidence_interval(), atol=0.03)


def test_each_persons_uncertainty_is_carried_when_they_all_agree():
    [row] = contrasts(paired(np.zeros(16), np.zeros(16), sd=2))
    assert row["upper"] == pytest.approx(1.96 * 2 * np.sqrt(2 / 16), rel=0.1)


@pytest.mark.parametrize("odd", [{"sd": 300}, {"ends": ["upper"]}])
def test_one_unidentified_person_changes_nothing(odd):
    people = paired(*np.random.default_rng(0).normal([[0], [1]], 1, (2, 15)), sd=0.5)
    [before] = contrasts(people)
    [after] = contrasts([*people, entry("x", 0, task="a"), entry("x", 400, task="b", **odd)])
    np.testing.assert_allclose(interval(after), interval(before), atol=0.05)


def test_the_interaction_is_the_difference_between_the_groups_differences():
    a, b, c, d = np.random.default_rng(1).normal([[0], [1], [0], [3]], 1, (4, 14))
    rows = contrasts(paired(a, b, group="control") + paired(c, d, group="patient"))
    found = {row["kind"]: row for row in rows}
    expected = stats.ttest_ind(d - c, b - a).confidence_interval()
    np.testing.assert_allclose(interval(found["interaction"]), expected, atol=1e-3)
    assert found["paired"]["estimate"] == pytest.approx((b - a + d - c).mean() / 2, abs=1e-3)
    assert found["groups"]["estimate"] == pytest.approx((c + d - a - b).mean() / 2, abs=1e-3)


def test_a_group_of_one_gets_no_interval():
    [row] = contrasts([entry(i, i, group="a" if i else "b") for i in range(6)])
    assert np.isnan(interval(row)).all()


def test_a_trait_is_related_by_regression():
    trait, noise = np.random.default_rng(2).normal(size=(2, 200))
    values = {str(i): x for i, x in enumerate(trait)}
    row = relation([entry(i, x) for i, x in enumerate(2 * trait + noise)], "score", values)
    line = stats.linregress(trait, 2 * trait + noise)
    assert row["estimate"] == pytest.approx(line.slope, abs=1e-3)
    assert row["upper"] - row["estimate"] == pytest.approx(1.97 * line.stderr, rel=0.15)


def test_fit_contrasts_by_and_vary_columns_and_covariates():
    design = pd.DataFrame({"delay": [0, 83, 167, 250, 333, 417], "trials": 30})
    parts = []
    for person in range(12):
        for task, shift in [("a", 0), ("b", 40 if person % 2 else 0)]:
            threshold = {"threshold": 150 + 8 * person + shift}
            own = bodyself.simulate("psychometric", design, set=threshold, seed=len(parts))
            parts.append(own.assign(participant=person, task=task, group=person % 2, score=person))
    options = {"by": "group", "vary": {"threshold": "task"}, "covariate": "score"}
    study = bodyself.fit(pd.concat(parts), "psychometric", **options)
    found = study.contrasts.query("parameter == 'threshold'").set_index("kind")
    for kind, truth in {"paired": 20, "interaction": 40, "covariate": 8}.items():
        assert 0 < found["lower"][kind] < truth < found["upper"][kind]
    assert "a clear interaction" in " ".join(study.summary().split())
    with pytest.raises(bodyself.InputError, match="one value for each participant"):
        bodyself.fit(pd.concat(parts), "psychometric", covariate="delay")


def test_the_same_answers_in_both_conditions_are_no_certainty_of_no_difference():
    table = pd.DataFrame({"task": ["a", "b"], "detected": 12, "trials": 24})
    [row] = bodyself.fit(table, "bias", by="task").contrasts.itertuples()
    assert row.upper == pytest.approx(1.96 * np.sqrt(2) * stats.beta(13, 13).std(), abs=0.04)
