"""Roles, codings, units, selection and second readings."""

import numpy as np
import pandas as pd
import pytest

from bodyself import read
from bodyself.data import find, labels, numbers, place
from bodyself.data.coding import answers
from bodyself.errors import InputError
from bodyself.setup.prepare import prepare


@pytest.fixture
def load(tmp_path):
    """Read a file whose lines are given with spaces between them."""

    def load(lines, **options):
        path = tmp_path / "t.csv"
        path.write_text(lines.replace(" ", "\n").replace("~", " "), encoding="utf-8")
        return read(path, **options)

    return load


@pytest.fixture
def table():
    return read(pd.DataFrame({"Subject": [1, 1, 2], "SOA": [0, 0.1, 0.4], "detected": [0, 1, 1]}))


@pytest.mark.parametrize(
    ("lines", "options", "column", "expected"),
    [
        ("ID,delay,same,trials 007,50,1,2 7,50,1,2", {}, "participant", ["007", "7"]),
        ("id,Subject,delay 1,NA,50", {}, "participant", ["NA"]),
        ("who,delay 01,50", {"column": {"participant": "WHO"}}, "participant", ["01"]),
        ("delay 50", {}, "participant", ["t"]),
        ("delay_s 0.083 -0.5", {}, "delay", [83, -500]),
        ("Delay~[µs] 83000", {}, "delay", [83]),
        ("delay 1 2", {"unit": {"delay": "seconds"}}, "delay", [1000, 2000]),
        ("delay~(s) 250", {"unit": {"delay": "ms"}}, "delay", [250]),
        ("delay;x 8,333;a 16,667;a 100;a", {}, "delay", [8.333, 16.667, 100]),
        ("delay,real 1,50", {"column": {"delay": "real"}}, "delay_original", [1]),
        ("delay,stimulus 50,3", {}, "stimulus", [3]),
        ("delay 0.05", {"column": {"stimulus": "delay"}}, "delay", [50]),
        ("Drift~(mm),distance~(cm) 15,20", {}, "drift", [1.5]),
        ("db,x 15,a", {"column": {"intensity": "db"}}, "intensity", [15]),
        ("same,x TRUE,a false,a n/a,a Yes,a", {}, "same", [1, 0, 1]),
        ("detected 1 0", {"column": {"same": "detected"}}, "same", [1, 0]),
        ("detected 1 0", {"yes": 0}, "detected", [0, 1]),
        ("detected J f 99", {"yes": "j", "no": "f"}, "detected", [1, 0]),
        ("detected none some", {"no": "none"}, "detected", [0, 1]),
        ("same,drift 1, ,2 ,", {}, "drift", [np.nan, 2]),
        ("same,drift 1, ,2", {}, "same", [1, np.nan]),
        ("same,detected 1, ,1", {}, "same", [1, 0]),
        ("same,trials 1,0 y,1 1,2 0,3 1,4", {}, "trials", [1] * 5),
        ("same,trials 1,7 0,7", {"column": {"trials": None}}, "trials", [1, 1]),
        ("delay,delay 50,60", {"column": {"delay": "delay_again"}}, "delay", [60]),
        ("same,trials 3,8 0,0 ,", {}, "same", [3]),
        ("delay,x 50,1.0 60,2 70,1", {"where": {"X": "1"}}, "delay", [50, 70]),
        ("sub,delay 007,50 7,60", {"where": {"sub": 7}}, "delay", [60]),
        ("sub,delay 007,50 8,60", {"where": {"participant": 7}}, "delay", [50]),
        ("same,x 1,a 0,a space,b", {"where": {"x": "a"}}, "same", [1, 0]),
        ("delay;x 50;none 60;1", {}, "x", ["none", "1"]),
    ],
)
def test_reads(load, lines, options, column, expected):
    np.testing.assert_array_equal(load(lines, **options)[column].tolist(), expected)


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("", {}, "no header"),
        ("a,50,1 a,60,0", {}, "no header"),
        ("delay,same", {}, "no rows"),
        ("delay,same 0,25,1", {}, "row 2 has more cells"),
        ("Title  delay,same 50,1 0,25,1", {}, "row 5 has more cells"),
        ('delay,same,x 50,1,"a 60,0,b" 70,1,"c,d"', {}, "row 2: a quotation mark"),
        ("delay,delay 50,60", {}, "'delay' and 'delay_again'.*--column"),
        ("soa,lag 50,60", {}, "--column delay=NAME"),
        ("delay,key 50,1", {"column": {"same": "kye"}}, "Did you mean 'key'"),
        ("SOA,same 50,1 5o,1", {}, r"t.csv, row 3: column 'SOA' holds '5o'"),
        ("delay,same 50,1 ,1", {}, "row 3: column 'delay' is empty"),
        ("delay inf", {}, "not a finite number"),
        ("delay 1e308", {}, "too large"),
        ("delay;x 250;a 1.000;a", {}, "thousands"),
        ("delay 1 2 6", {}, "codes for levels"),
        ("delay 0.5 8.5", {}, "seconds or milliseconds"),
        ("delay~(s) 250", {}, "unlikely in s"),
        ("delay~(ms) 0.25", {}, "unlikely in ms"),
        ("delay~(frames) 3", {}, "'frames' is no unit"),
        ("delay 0.083 0.25 83 250", {}, "row 2.*looks like seconds"),
        ("sub,delay a,1 a,6 b,250", {}, "a's delays look like seconds or codes.*--unit"),
        ("delay 50", {"unit": {"dealy": "s"}}, "Did you mean 'delay'"),
        ("stimulus 1 2 x", {}, "holds 'x'"),
        ("same 0.5 1", {}, "proportion"),
        ("same,trials 0.5,8", {}, "proportion"),
        ("same,trials 9,8", {}, "between 0 and"),
        ("same,trials 1,2.5", {}, "whole number"),
        ("same,trials 3,8 1,", {}, "row 3.*needs its trials"),
        ("same,trials 1,5 0,5 1,9 0,3 1,4 1,4", {}, "--column trials=none"),
        ("detected,trials 100,200 5,200", {}, "percentages"),
        ("id,same 1,1 2,0", {}, "number the trials"),
        ("same,trials 2,8", {"yes": 2}, "single trials"),
        ("same a b c", {"yes": "a"}, "both --yes and --no"),
        ("same a b", {"yes": "c"}, "never holds 'c'"),
        ("same a b", {"yes": "a", "no": "A"}, "in both"),
        ("delay,key 50,j", {"yes": "j"}, "no column of answers"),
        ("same,x n/a,a", {}, "No row .* no answer"),
        ("same,detected 1,1", {}, "not the opposite"),
        ("sub,same a,1 ,1", {}, "row 3: column 'sub' is empty"),
        ("sub,same p1,1 P1,1", {}, "elsewhere 'p1'"),
        ("delay,x 50,a 60,b", {"where": {"x": ["a", "c"]}}, "No row has 'c'.*'a' and 'b'"),
        ("delay,task 50,a", {"where": {"tsak": "a"}}, "Did you mean 'task'"),
    ],
)
def test_refuses(load, lines, options, message):
    with pytest.raises(InputError, match=message):
        load(lines, **options)


def test_a_dataframe_is_left_as_it_was():
    frame = pd.DataFrame({" Delay ": [0.1, 0.2], "same": [True, None]}, index=[5, 5])
    before = frame.copy(deep=True)
    table = read(frame)
    pd.testing.assert_frame_equal(frame, before)
    assert frame.attrs == {}
    assert table.to_numpy().tolist() == [["1", 100, 1, 1]]
    assert table.attrs["reading"]["roles"]["participant"] == "none"


def test_the_index_of_grouped_counts_is_read():
    index = pd.MultiIndex.from_tuples([("a", 50), ("b", 60)], names=["subject", "delay"])
    table = read(pd.DataFrame({"same": [2, 3], "trials": 4}, index=index))
    assert table[["participant", "delay"]].to_numpy().tolist() == [["a", 50], ["b", 60]]


def test_a_second_reading_filters_further_and_keeps_places(table):
    again = read(table, where={"participant": 2})
    assert again["delay"].tolist() == [400]
    assert place(again, 0) == "the table, row 2"
    assert again.attrs["reading"]["left_out"] == {"not selected by --where": 2}
    assert table.attrs["reading"]["left_out"] == {}


def test_short_delays_are_not_converted_twice():
    table = read(pd.DataFrame({"delay": [0.0005, 0.002]}))
    with pytest.raises(InputError, match="seconds or milliseconds"):
        read(table)
    assert read(table, unit={"delay": "ms"})["delay"].tolist() == [0.5, 2]


@pytest.mark.parametrize("unit", ["s", "us"])
def test_a_second_reading_does_not_convert_again(table, unit):
    with pytest.raises(InputError, match="in ms already"):
        read(table, unit={"delay": unit})


def test_the_response_can_be_named_in_a_second_reading(load):
    table = read(load("delay,key ,  50,j 60,f"), column={"detected": "key"}, yes="j")
    assert table["detected"].tolist() == [1, 0]


@pytest.mark.parametrize("rows", [slice(None), slice(1, 2)])
def test_the_stimulus_follows_changed_delays(table, rows):
    table = table.iloc[rows].assign(delay=lambda t: t["delay"] + 7)
    assert prepare(table, ["psychometric"], {}).design["stimulus"].tolist() == list(table["delay"])


def test_a_stimulus_set_by_the_user_stays(table):
    again = read(read(table.assign(stimulus=[1.0, 2.0, 3.0])))
    assert again["stimulus"].tolist() == [1, 2, 3]


def test_changed_answers_do_not_leave_a_stale_complement(table):
    changed = table.assign(detected=[1.0, 1.0, 0.0])
    assert prepare(changed, ["bci"], {}).answers("same").tolist() == [0, 0, 1]


def test_helpers_for_a_models_own_columns(load):
    table = load("SOA;Force;Block;Choice 50;0,5;1;l 60;n/a;1,0;r 70;2;2;")
    assert [find(table, name) for name in ("DELAY", "force", "mass")] == ["delay", "Force", None]
    assert find(table, "soa", {"SOA": "delay"}) == "delay"
    np.testing.assert_array_equal(numbers(table, "force"), [0.5, np.nan, 2])
    assert labels(table, "block").tolist() == ["1", "1", "2"]
    with pytest.raises(InputError, match="row 3: column 'Force' is empty"):
        labels(table, "force")
    with pytest.raises(InputError, match="row 2: column 'Choice' holds 'l'"):
        numbers(table, "choice")


def test_answers_are_checked_against_trials(load):
    with pytest.raises(InputError, match="row 3: column 'left' holds '9'"):
        answers(load("left,trials 3,8 9,8"), "left")
