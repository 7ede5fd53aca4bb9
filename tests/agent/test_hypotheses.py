import numpy as np
import pytest

from bodyself import Hypotheses, InputError

HEADER = "hypothesis,signal,x,z\n"


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "a,u,1,0.5\na,v,0,2\na,w,0,0\nb,w,3,0\nb,u,1,0\nb,v,0,-1\n",
        "My model\n\nSignal;Hypothesis;x;z\nu;a;1;0,5\nv;a;0;2\nw;a;0;0\n;;;\n"
        "u; b ;1;0\nv;b;0;-1\nw;b;3;0\n",
    ],
)
def test_a_file_gives_the_matrices_whatever_the_order_of_rows(tmp_path, text):
    (tmp_path / "h.csv").write_text(text)
    found = Hypotheses.read(tmp_path / "h.csv")
    assert (found.names, found.signals, found.states) == (("a", "b"), ("u", "v", "w"), ("x", "z"))
    expected = [[[1, 0.5], [0, 2], [0, 0]], [[1, 0], [0, -1], [3, 0]]]
    np.testing.assert_array_equal(found.mappings, expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model,signal,x\na,u,1\n", "h.csv needs the columns 'hypothesis' .* but has 'model'"),
        ("hypothesis,signal\na,u\n", "then one for each state"),
        (HEADER, "h.csv has no rows"),
        ("hypothesis,signal,x,x\na,u,1,1\n", "several columns are called 'x'"),
        (HEADER + "a,u,1,\n", "h.csv, row 2: column 'z' is empty, .* Write 0"),
        (HEADER + "a,u,1,one\n", "row 2: column 'z' holds 'one', which is not a number"),
        (HEADER + "a,u,1,0\n,v,1,0\n", "row 3: column 'hypothesis' is empty"),
        (HEADER + "a,u,1,0\na,u,0,1\n", "row 3: column 'signal' holds 'u', .* already"),
        (HEADER + "a,u,1,0\na,v,0,1\nb,u,1,1\n", "'b' has no row for the signal 'v'"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, message):
    (tmp_path / "h.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        Hypotheses.read(tmp_path / "h.csv")


@pytest.mark.parametrize(
    ("mappings", "names", "message"),
    [
        ({}, {}, "a dictionary with a matrix or a function for each name"),
        ({"a": [1, 2]}, {}, "'a' must be a function or a matrix"),
        ({"a": [[1, 2], [3]]}, {}, "'a' must be a function or a matrix"),
        ({"a": [[1, np.nan]]}, {}, "'a' holds nan in row 1, column 2"),
        ({"a": np.eye(2), "b": np.ones((3, 2))}, {}, "'b' is 3 × 2, .* 2 signals .* 2 states"),
        ({"a": np.eye(2)}, {"states": ["x"]}, "'a' is 2 × 2, .* 1 states"),
        ({"a": np.eye(2)}, {"signals": ["u", "u"]}, "signals need a name each"),
        ({"a": np.ones((1, 33))}, {}, "33 states, but can be at most 32"),
    ],
)
def test_a_bad_mapping_is_named(mappings, names, message):
    with pytest.raises(InputError, match=message):
        Hypotheses.of(mappings, **names)
