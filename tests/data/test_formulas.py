"""`compute` is arithmetic on columns, and nothing else."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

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
        ("delay if `the key` == 'j' else None", [50, NONE, NONE, 80, NONE]),
        ("1 if a < 4 else b.c", [1, 2, 3, 1, NONE]),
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


def test_a_label_is_also_its_code(tmp_path):
    coded = pd.DataFrame({"delay": 50, "resp": [1, 2, 2]})
    pyreadstat.write_sav(
        coded, tmp_path / "a.sav", variable_value_labels={"resp": {1: "x", 2: "y"}}
    )
    formulas = {"a": "resp == 'y'", "b": "resp == 2", "c": "resp - 1", "d": "previous(resp)"}
    table = read(tmp_path / "a.sav", compute=formulas)
    assert table[[*"abc"]].T.to_numpy().tolist() == [[0, 1, 1]] * 3
    assert table["d"][1:].tolist() == ["x", "y"]


def test_a_timeout_is_no_answer_and_a_misspelt_key_is_refused():
    table = pd.DataFrame({"delay": 50, "key": ["j", "None", "f"]})
    assert read(table, compute={"detected": "key == 'j'"})["detected"].tolist() == [1, 0]
    with pytest.raises(InputError, match="key == 'k' holds in no row"):
        read(table, compute={"detected": "key != 'k'"})


def test_equal_differences_are_one_level():
    table = pd.DataFrame({"a": [0.3, 0.4, 100.3], "b": [0.1, 0.2, 100.1]})
    assert set(read(table, compute={"x": "a - b"})["x"]) == {0.2}


def test_nothing_is_carried_from_one_person_to_the_next():
    table = pd.DataFrame(
        {"id": range(4), "subject": ["007", None, "007", None], "arm": [*"ccpp"], "delay": 50}
    ).assign(task=["a", None, None, "b"])
    formulas = {"subject": "filled(subject)", "x": "previous(delay)", "y": "filled(task)"}
    found = read(table, compute=formulas, between="arm")
    assert found["participant"].tolist() == ["c/007"] * 2 + ["p/007"] * 2
    np.testing.assert_array_equal(found["x"], [NONE, 50, NONE, 50])
    assert found["y"].fillna("").tolist() == ["a", "a", "", "b"]


def test_matrices_and_aborted_sessions_serve_formulas(tmp_path):
    for name in ("p1", "p2"):
        savemat(tmp_path / f"{name}.mat", {"comp": np.full((8, 2), 300), "resp": np.eye(8, 2) + 1})
    (tmp_path / "p3.csv").write_text("comp,x\n300,1\n")
    table = read(tmp_path, compute={"stimulus": "comp - 250", "detected": "resp == 2"})
    assert table[["stimulus", "detected"]].sum().tolist() == [50 * 32, 4]
