import csv

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from bodyself.output.tables import column_types, read_table, write_table

AWKWARD = [
    "007",
    "NA",
    "",
    "=1+1",
    "'=1",
    "'",
    "-200",
    "+x",
    "@a",
    " a ",
    "a,b",
    'a"',
    "a\rb",
    "\n",
]
TEXT = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", exclude_characters="\0"))


@given(st.lists(st.tuples(TEXT, st.floats(), st.integers(-(2**63), 2**63 - 1), st.booleans())))
def test_any_table_reads_back_unchanged(tmp_path_factory, rows):
    rows += [(text, 0.1 + 0.2, 1, True) for text in AWKWARD]
    table = pd.DataFrame(rows, columns=["=name", "number", "count", "flag"])
    path = tmp_path_factory.mktemp("table") / "table.csv"
    write_table(table, path)
    pd.testing.assert_frame_equal(read_table(path, column_types(table)), table, check_exact=True)


def test_formulas_are_text_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame({"=h": ["=1+1", "-2+3", "@a", "-200"], "x": [-1.5, -np.inf, np.nan, 0]})
    write_table(table, tmp_path / "table.csv")
    assert list(csv.reader((tmp_path / "table.csv").read_text().splitlines())) == [
        ["'=h", "x"],
        ["'=1+1", "-1.5"],
        ["'-2+3", "-inf"],
        ["'@a", ""],
        ["-200", "0.0"],
    ]
    assert table.iloc[0, 0] == "=1+1"
