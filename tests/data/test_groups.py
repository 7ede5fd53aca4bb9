import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from bodyself.data.groups import grouped

ORDERED = ["-2", "1", "10", "active", "p2", "P3", "p10"]


@given(st.permutations(ORDERED * 2))
def test_groups_are_in_natural_order_whatever_the_rows(labels):
    group, found = grouped(pd.DataFrame({"who": labels}), ["who"])
    assert found["who"].tolist() == ORDERED
    assert [ORDERED[i] for i in group] == labels


def test_only_combinations_that_occur_are_groups():
    table = pd.DataFrame({"who": ["b", "a", "b", "b"], "block": [2.0, 2.0, 1.0, 2.0]})
    group, found = grouped(table, ["who", "block"])
    assert found.to_numpy().tolist() == [["a", "2"], ["b", "1"], ["b", "2"]]
    assert group.tolist() == [2, 0, 1, 2]
    assert grouped(table, [])[0].tolist() == [0] * 4
