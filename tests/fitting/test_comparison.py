from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.integrate import quad
from scipy.special import factorial, logsumexp, softmax

import bodyself
from bodyself.errors import InputError
from bodyself.fitting.comparison import compare
from bodyself.fitting.frequencies import random_effects

NAN, NEVER = np.nan, -np.inf


def fits(families=None, **evidence):
    return pd.DataFrame(
        {
            "model": model,
            "participant": f"p{person}",
            "log_evidence": value,
            "family": (families or {}).get(model, model),
            "trials_hash": f"trials of {person}",
        }
        for model, values in evidence.items()
        for person, value in enumerate(values)
    )


def compared(families=None, **evidence):
    return compare(fits(families, **evidence)).set_index("model")


def test_two_families_match_the_one_dimensional_integrals():
    evidence = np.random.default_rng(0).normal([-60, -61], 1.5, (23, 2))
    first, second = softmax(evidence, axis=1).T

    def likelihood(r):
        return np.prod(2 * (r * first + (1 - r) * second))  # It is 1 at equal frequencies.

    unequal = quad(likelihood, 0, 1)[0]
    largest, risk = quad(likelihood, 0.5, 1)[0] / unequal, 1 / (1 + unequal)
    mean = quad(lambda r: r * likelihood(r), 0, 1)[0] / unequal
    assert 0.02 < risk < 0.9
    expected = [mean, largest, largest * (1 - risk) + risk / 2]
    np.testing.assert_allclose(np.array(random_effects(evidence))[:, 0], expected, atol=0.002)


def test_three_families_match_the_enumeration_of_who_follows_which():
    random, people = np.random.default_rng(1), 6
    evidence = random.normal([1, 0, 0], 2, (people, 3))
    evidence[0, 1] = NEVER
    followed = np.array(list(product(range(3), repeat=people)))
    counts = np.eye(3)[followed].sum(axis=1)
    likelihood = np.exp(evidence[np.arange(people), followed].sum(axis=1))
    joint = likelihood * 2 * factorial(counts).prod(axis=1) / factorial(people + 2)
    equal = likelihood.sum() / 3**people
    risk = equal / (equal + joint.sum())
    alpha = 1 + random.choice(counts, 400_000, p=joint / joint.sum())
    largest = np.bincount(random.gamma(alpha).argmax(axis=1)) / len(alpha)
    mean = joint @ (1 + counts) / (people + 3) / joint.sum()
    expected = [mean, largest, largest * (1 - risk) + risk / 3]
    np.testing.assert_allclose(random_effects(evidence), expected, atol=0.005)


def test_a_thousand_plain_participants_match_the_closed_form():
    # When each person's family is plain, the posterior is a Beta and the evidence a beta-binomial.
    evidence = np.where(np.arange(1000)[:, None] < 545, [-900.0, -990.0], [-990.0, -900.0])
    posterior = stats.beta(546, 456)
    equal, unequal = stats.binom.pmf(545, 1000, 0.5), stats.betabinom.pmf(545, 1000, 1, 1)
    risk = equal / (equal + unequal)
    assert 0.1 < risk < 0.9
    expected = [posterior.mean(), posterior.sf(0.5), posterior.sf(0.5) * (1 - risk) + risk / 2]
    np.testing.assert_allclose(np.array(random_effects(evidence))[:, 0], expected, atol=0.001)


def test_many_participants_of_twelve_plain_families_match_the_dirichlet():
    counts = np.array([900, 880, 860, 500, 300, 100, 30, 10, 3, 1, 0, 0])
    evidence = np.where(np.repeat(np.eye(12), counts, axis=0), 0, NEVER)
    frequency, largest, protected = random_effects(evidence)
    winners = np.random.default_rng(0).dirichlet(counts + 1, 200_000).argmax(axis=1)
    np.testing.assert_allclose(frequency, (counts + 1) / (counts + 1).sum(), atol=0.001)
    np.testing.assert_allclose(largest, np.bincount(winners, minlength=12) / 200_000, atol=0.015)
    np.testing.assert_allclose(protected, [1 / 3] * 3 + [0] * 9, atol=0.01)


def test_families_that_nothing_tells_apart_share_their_people_evenly():
    evidence = np.where(np.arange(5000)[:, None] < 1000, [NEVER, NEVER, 0], [0, 0, NEVER])
    expected = [[0.4, 0.4, 0.2], [0.5, 0.5, 0], [0.5, 0.5, 0]]
    np.testing.assert_allclose(random_effects(evidence), expected, atol=0.005)


@pytest.mark.parametrize(("people", "guessers"), [(20, 0), (19, 1), (30, 2)])
def test_rivals_out_of_contention_do_not_change_the_answer(people, guessers):
    evidence = np.random.default_rng(2).normal([0.3, 0], 1.5, (people, 2))
    more = np.pad(evidence, [(0, guessers), (0, 3)], constant_values=-40)
    more[people:, 2] = 0
    alone, among = random_effects(evidence), random_effects(more)
    assert alone[2][0] < alone[1][0] - 0.01
    np.testing.assert_allclose(among[2], [*alone[2], 0, 0, 0], atol=0.005)


@pytest.mark.parametrize("rivals", [1, 4])
@pytest.mark.parametrize("people", [1, 2, 3, 4, 5, 30])
def test_against_hopeless_rivals_alone_a_family_wins_from_four_participants(people, rivals):
    protected = random_effects(np.tile([0.0] + [-10.0] * rivals, (people, 1)))[2]
    assert protected[0] == pytest.approx(1 - 0.5 ** (people + 1), abs=0.005)


@pytest.mark.parametrize(("families", "hopeless"), [(2, 0), (2, 2), (4, 1)])
def test_noise_seldom_has_a_winner(families, hopeless):
    random, means = np.random.default_rng(0), [0] * families + [-40] * hopeless
    studies = [random.normal(means, sd, (20, len(means))) for sd in [0.05, 0.5, 1, 3] * 15]
    assert np.mean([random_effects(study)[2].max() >= 0.95 for study in studies]) < 0.05


@pytest.mark.parametrize("hopeless", [0, 2])
def test_a_family_that_17_of_20_favour_by_three_nats_wins(hopeless):
    evidence = np.where(np.arange(20)[:, None] < 17, [3.0, 0.0], [0.0, 3.0])
    assert (
        random_effects(np.pad(evidence, [(0, 0), (0, hopeless)], constant_values=-40))[2][0] > 0.95
    )


def test_nothing_wins_where_half_of_the_people_follow_each_model(reference):
    study = bodyself.fit(
        reference / "answers" / "half-and-half.csv", vary={"sigma": "noise"}, pool=False
    )
    protected = study.comparison.set_index("model")["protected_exceedance"]
    assert protected[["bci", "fixed-criterion"]].between(0.3, 0.7).all()


def test_a_family_has_the_mean_evidence_of_its_members_and_does_not_rank_them():
    a, b, c = np.log([[0.1, 0.2, 0.1], [0.3, 0.4, 0.7], [0.1, 0.1, 0.1]])
    table = compared({"a": "ab", "b": "ab"}, c=c, a=a, b=b)
    gaps = np.log([0.1 / 0.2, 0.1 / 0.3, 0.1 / 0.4])
    assert list(table.index) == ["a", "b", "c"]
    np.testing.assert_allclose(table["log_evidence"], [a.sum(), b.sum(), c.sum()])
    np.testing.assert_allclose(table["difference"], [0, 0, gaps.sum()])
    np.testing.assert_allclose(table["difference_se"], [0, 0, 3 * stats.sem(gaps)])
    assert table.loc["a"].drop("log_evidence").equals(table.loc["b"].drop("log_evidence"))


def test_levels_are_compared_apart_and_may_hold_different_people():
    first, second = fits(a=[-1, -2], b=[-5, -5]), fits(a=[-9], b=[-2])
    table = compare(pd.concat([first.assign(group="007"), second.assign(group="NA")]), ["group"])
    assert list(table.columns[:3]) == ["model", "group", "family"]
    assert table[["model", "group", "difference", "participants"]].to_numpy().tolist() == [
        ["a", "007", 0, 2],
        ["b", "007", -7, 2],
        ["b", "NA", 0, 1],
        ["a", "NA", -7, 1],
    ]


def test_a_model_that_cannot_produce_the_data_keeps_those_it_can():
    table = compared(a=[-30, -30, -30], b=[NEVER, 0, 0])
    assert table.loc["b", "difference"] == NEVER
    assert np.isnan(table.loc["b", "difference_se"])
    assert table.loc["b", "frequency"] == pytest.approx(3 / 5, abs=0.002)


def test_every_family_may_be_ruled_out_by_somebody():
    table = compared(a=[NEVER, -1, -1, NEVER], b=[-1, NEVER, NEVER, NEVER])
    assert table["difference"].isna().all()
    assert table.loc["a", ["frequency", "participants"]].tolist() == pytest.approx(
        [0.6, 3], abs=0.002
    )


def test_a_failed_fit_leaves_that_participant_out_for_all():
    pd.testing.assert_frame_equal(
        compared(a=[-1, -2, NAN], b=[-3, -5, -1]), compared(a=[-1, -2], b=[-3, -5])
    )


def test_a_model_that_always_fails_is_left_out_instead():
    table = compared({"c": "a"}, c=[NAN, NAN], a=[-1, -2], b=[-3, -5])
    pd.testing.assert_frame_equal(table.drop("c"), compared(a=[-1, -2], b=[-3, -5]))
    assert table.loc["c"].dropna().to_dict() == {"family": "a", "participants": 0}


@pytest.mark.parametrize("evidence", [{"a": [NAN]}, {"a": [NAN, -1], "b": [-1, NAN]}])
def test_nothing_left_to_compare(evidence):
    table = compared(**evidence)
    assert (table["participants"] == 0).all()
    assert table["log_evidence"].isna().all()


def test_one_family_alone():
    row = compared(a=[-1, -2]).loc["a"]
    assert row[["difference", "frequency", "protected_exceedance"]].tolist() == [0, 1, 1]


def test_fits_of_different_trials_are_refused():
    table = fits(a=[-1, -2], b=[-3, -5])
    with pytest.raises(InputError, match="'b' has no fit for participant 'p1'"):
        compare(table[:-1])
    with pytest.raises(InputError, match="'a' has more than one fit"):
        compare(pd.concat([table, table]))
    table.loc[3, "trials_hash"] = "others"
    with pytest.raises(InputError, match="different trials of participant 'p1'"):
        compare(table)


@given(st.integers(0, 10_000), st.integers(1, 20), st.integers(2, 4))
def test_only_each_participants_differences_matter(seed, people, count):
    rng = np.random.default_rng(seed)
    evidence = rng.normal(0, 3, (people, count))
    order = rng.permutation(count)
    moved = rng.permutation(evidence - logsumexp(evidence) - 1e4 * rng.random((people, 1)))
    result = np.array(random_effects(evidence))
    np.testing.assert_allclose(random_effects(moved[:, order]), result[:, order], atol=1e-6)
    np.testing.assert_allclose(result.sum(axis=1), 1)
