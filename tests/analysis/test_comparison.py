import numpy as np
import pandas as pd
import pytest
from groupBMC.groupBMC import GroupBMC
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logsumexp

from bodyself.analysis.comparison import compare, exceedance, random_effects
from bodyself.errors import InputError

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


@pytest.mark.parametrize(("people", "count"), [(1, 2), (8, 2), (23, 3), (100, 4)])
def test_random_effects_match_groupbmc(people, count):
    evidence = np.random.default_rng(people).normal(
        -60 + 0.4 * np.arange(count), 2, (people, count)
    )
    peer = GroupBMC(evidence.T, max_iter=5000, min_iter=2000).get_result()
    expected = [
        peer.frequency_mean,
        peer.exceedance_probability,
        peer.protected_exceedance_probability,
    ]
    np.testing.assert_allclose(random_effects(evidence), expected, atol=1e-6)


def test_a_thousand_participants_match_the_exact_posterior():
    # When each person's family is plain, the posterior is a Beta and the evidence a beta-binomial.
    evidence = np.where(np.arange(1000)[:, None] < 545, [-900.0, -990.0], [-990.0, -900.0])
    frequency, largest, protected = random_effects(evidence)
    posterior = stats.beta(545.5, 455.5)
    equal, unequal = stats.binom.pmf(545, 1000, 0.5), stats.betabinom.pmf(545, 1000, 0.5, 0.5)
    risk = equal / (equal + unequal)
    assert 0.1 < risk < 0.9
    assert frequency[0] == pytest.approx(posterior.mean())
    assert largest[0] == pytest.approx(posterior.sf(0.5))
    assert protected[0] == pytest.approx(posterior.sf(0.5) * (1 - risk) + risk / 2)


@pytest.mark.parametrize("alpha", [[340, 330, 320, 0.25], [3400, 3300, 3350], [0.3, 0.4, 1.3]])
def test_exceedance_matches_sampling(alpha):
    winners = np.random.default_rng(0).dirichlet(alpha, 200_000).argmax(axis=1)
    expected = np.bincount(winners, minlength=len(alpha)) / len(winners)
    np.testing.assert_allclose(exceedance(np.array(alpha, float)), expected, atol=0.004)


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
    assert table.loc["b", "frequency"] == pytest.approx(2.5 / 4)


def test_every_family_may_be_ruled_out_by_somebody():
    table = compared(a=[NEVER, -1, -1, NEVER], b=[-1, NEVER, NEVER, NEVER])
    assert table["difference"].isna().all()
    assert table.loc["a", ["frequency", "participants"]].tolist() == pytest.approx([2.5 / 4, 3])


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
