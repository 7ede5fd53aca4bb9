"""`compute` is arithmetic on columns, and nothing else."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bodyself import InputError, read

TABLE = pd.DataFrame(
    {
        "subject": list("aaabb"),
        "a": [1.0, 4, 9, 2, None],
        "b.c": [2, 2, 3, 5, 5],
        "the key": ["J", "f", None, "j", "f"],
        "delay": [50, 60, 70, 80, 90],
    }
)
NONE = np.nan


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a - b.c", [-1, 2, 6, -3, NONE]),
        ("-sqrt(A) ** 2 * 2", [-2, -8, -18, -4, NONE]),
        ("`the key` == 'j'", [1, 0, NONE, 1, 0]),
        ("a > 1 and b.c < 5 and not a == 9", [0, 1, 0, 0, NONE]),
        ("previous(delay)", [NONE, 50, 60, NONE, 80]),
        ("previous(previous(a))", [NONE, NONE, 1, NONE, NONE]),
        ("previous(`the key`) != 'f'", [NONE, 1, 0, NONE, 1]),
        ("20", [20] * 5),
    ],
)
def test_a_formula_gives_its_column(formula, expected):
    np.testing.assert_allclose(read(TABLE, compute={"x": formula})["x"].astype(float), expected)


@given(
    st.recursive(
        st.sampled_from(["delay", "a", "3", "0.5"]),
        lambda x: st.builds("({} {} {})".format, x, st.sampled_from("+-*"), x),
        max_leaves=6,
    )
)
def test_arithmetic_is_that_of_pandas(formula):
    found = read(TABLE, compute={"x": formula})["x"]
    np.testing.assert_allclose(found, TABLE.eval(f"{formula} + 0 * delay", engine="python"))


@pytest.mark.parametrize(
    "formula",
    [
        "open('made', 'w')",
        "__import__('os').mkdir('made')",
        "a.sum()",
        "a.__class__",
        "a[0]",
        "(lambda: 1)()",
        "[x for x in a]",
        "f'{a}'",
        "a; a",
        "a +",
        "1 < a < 3",
        "-" * 499 + "a(",
        "a + " * 200 + "a",
    ],
)
def test_nothing_else_is_run(formula, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        read(TABLE, compute={"x": formula})
    assert not list(tmp_path.iterdir())


def test_text_in_a_cell_is_never_worked_out_and_is_refused_only_if_used():
    table = pd.DataFrame({"a": ["2", "1+1", "-999", "4"], "part": [1, 2, 1, 1], "detected": 1})
    options = {"compute": {"stimulus": "10 * a"}, "missing": -999}
    with pytest.raises(InputError, match="row 1: column 'stimulus' holds '1\\+1'"):
        read(table, **options)
    with pytest.raises(InputError, match="row 2: column 'stimulus' is empty"):
        read(table, where={"part": 1}, **options)
    assert read(table.drop(2), where={"part": 1}, **options)["stimulus"].tolist() == [20, 40]
    with pytest.raises(InputError, match="not a finite number"):
        read(table, compute={"stimulus": "1 / (part - 1)"})


def test_the_previous_trial_skips_screens_but_not_misses_or_rows_left_out():
    table = pd.DataFrame(
        {
            "delay": [50, None, 60, None, 70, 80],
            "detected": [1, None, None, None, 0, 1],
            "n": range(6),
        }
    )
    found = read(
        table, compute={"x": "previous(delay)", "y": "previous(detected)"}, where={"n": [4, 5]}
    )
    np.testing.assert_array_equal(found[["x", "y"]], [[60, NONE], [70, 0]])
