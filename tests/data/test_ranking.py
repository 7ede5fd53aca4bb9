import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bodyself.data import ranking

numbers = st.sampled_from([-1.5, -3.0, 0.0, 1.0, 2.0, 83.0, 1e18, np.inf, np.nan])
runs = st.lists(st.tuples(st.sampled_from(["a", "007", "", None]), st.integers(1, 40)), max_size=6)


@pytest.fixture(autouse=True, scope="module")
def short_blocks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ranking, "BLOCK", 4)
        yield


@given(st.lists(numbers, max_size=20) | st.lists(st.integers(-(2**63), 2**63 - 1), max_size=9))
def test_numbers_are_ranked_as_numpy_ranks_them(values):
    codes, found = ranking.factorized(pd.Series(np.array(values)))
    distinct, ranks = np.unique(values, return_inverse=True)
    np.testing.assert_array_equal(found, distinct)
    np.testing.assert_array_equal(codes, ranks)
    np.testing.assert_array_equal(ranking.distinct_values(np.array(values)), distinct)


@pytest.mark.parametrize("dtype", ["str", "string[python]", "category", object])
@given(runs)
def test_codes_spell_the_labels_out_again(dtype, runs):
    labels = [label for label, length in runs for _ in range(length)]
    codes, found = ranking.factorized(pd.Series(labels, dtype=dtype))
    assert [None if pd.isna(found[code]) else found[code] for code in codes] == labels
    assert len(found) == len(set(labels))


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.float32])
@given(st.lists(st.tuples(*[st.sampled_from([-128, -1, 0, 5, 127])] * 3), min_size=1, max_size=99))
def test_narrow_numbers_do_not_overflow(dtype, rows):
    rank, _ = ranking.distinct_rows(list(np.array(rows, dtype).T))
    assert rank.tolist() == [sorted(set(rows)).index(row) for row in rows]
