from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bodyself.data.groups import distinct_rows
from bodyself.data.pooling import Given, Trials

trial = st.tuples(st.integers(0, 2), st.sampled_from([-1.5, -0.0, 0.0, 83.0]), st.integers(0, 1))
tables = st.lists(trial, min_size=1, max_size=40)


def pooled(rows):
    table, delay, yes = map(np.array, zip(*rows, strict=True))
    trials = Trials(table, {"delay": delay}, {"r": Given(np.eye(2)[1 - yes])})
    return trials.pooled(["delay"], ["r"])


@given(tables)
def test_pooling_counts_identical_trials(rows):
    found = pooled(rows)
    totals, yeses = Counter(row[:2] for row in rows), Counter(row[:2] for row in rows if row[2])
    columns = (
        found.dataset,
        found.design["delay"],
        found.counts["r"],
        found.responses["r"].tallies[:, 0],
    )
    expected = [(*key, totals[key], yeses[key]) for key in sorted(totals)]
    assert list(zip(*columns, strict=True)) == expected


@given(tables, st.randoms())
def test_the_fingerprint_ignores_order_but_not_an_answer(rows, random):
    assert pooled(random.sample(rows, len(rows))).fingerprint() == pooled(rows).fingerprint()
    flipped = [(*rows[0][:2], 1 - rows[0][2]), *rows[1:]]
    assert pooled(flipped).fingerprint() != pooled(rows).fingerprint()


@given(tables)
def test_splitting_gives_each_table_its_own_trials(rows):
    parts = pooled(rows).split(3)
    assert [part.total().sum() for part in parts] == [
        sum(row[0] == i for row in rows) for i in range(3)
    ]


@given(tables)
def test_distinct_rows_agree_with_numpy(rows):
    rows = np.array(rows) + 0.0
    rank, example = distinct_rows(list(rows.T))
    distinct, expected = np.unique(rows, axis=0, return_inverse=True)
    np.testing.assert_array_equal(rank, expected.ravel())
    np.testing.assert_array_equal(rows[example], distinct)


def test_measurements_pool_only_when_equal_and_missing_ones_go():
    given = Given(np.array([[1.0], [1], [1], [0]]), np.array([2.5, 1.0, 2.5, 9.0]))
    found = Trials(np.zeros(4, int), {}, {"r": given}).pooled([], ["r"])
    assert (found.values["r"].tolist(), found.counts["r"].tolist()) == ([1.0, 2.5], [1, 2])


@pytest.mark.parametrize("levels", [[0.5, 1e9], np.linspace(-1, 1, 20_000)])
def test_a_long_table_pools_as_pandas_groups_it(levels):
    random = np.random.default_rng(0)
    person, yes = random.integers(0, [[7], [2]], (2, 50_000))
    values = {"a": [-2.0, 0, 83], "b": levels}
    design = {name: random.choice(each, len(yes)) for name, each in values.items()}
    trials = Trials(person, design, {"y": Given(np.eye(2)[1 - yes])})
    pooled = trials.pooled(["a", "b"], ["y"])
    expected = pd.Series(yes).groupby([person, *design.values()]).agg(["sum", "size"])
    found = [
        pooled.dataset,
        *pooled.design.values(),
        pooled.responses["y"].tallies[:, 0],
        pooled.counts["y"],
    ]
    np.testing.assert_array_equal(np.column_stack(found), expected.reset_index())
