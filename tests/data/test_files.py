"""Folders, globs, dialects and damaged files."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bodyself import read
from bodyself.data import place
from bodyself.errors import InputError

TRIALS = "delay,detected\n0,0\n250,1\n"


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return folder


@pytest.mark.parametrize(
    ("names", "people"),
    [
        (["exp_p01_data.csv", "exp_p02_data.csv"], ["p01", "p02"]),
        (["007/trials.csv", "008/trials.csv"], ["007", "008"]),
        (["sub-01/a.csv", "sub-01/b.csv", "sub-02/a.csv"], ["sub-01", "sub-02"]),
        (["sub-study/ann.csv", "sub-study/bob.csv"], ["ann", "bob"]),
    ],
)
def test_participants_come_from_paths(tmp_path, names, people):
    table = read(write(tmp_path, {x: f"{TRIALS}{50 + i},1\n" for i, x in enumerate(names)}))
    assert table["participant"].unique().tolist() == people
    assert table.attrs["reading"]["roles"]["participant"] == "path"


def test_a_folder_gives_only_its_data(tmp_path):
    others = ["README.txt", ".a.csv", ".git/a.csv", "out/fits.csv", "out/run.json", "a.xlsx"]
    write(tmp_path, dict.fromkeys(others, "x") | {"a.csv": TRIALS, "deep/b.CSV": TRIALS})
    for data in tmp_path, tmp_path / "*", [tmp_path, tmp_path / "a.csv"]:
        assert len(read(data)) == 4
    assert len(read(tmp_path / "**" / "*.csv")) == 2
    assert any("a.xlsx" in path for path in read(tmp_path).attrs["reading"]["skipped"])


def test_a_bids_tree_gives_only_its_events(tmp_path):
    events = "sub-01/beh/sub-01_task-a_events.tsv"
    others = ["phenotype/a.tsv", "sub-01/sub-01_scans.tsv", f"derivatives/{events}"]
    write(tmp_path, dict.fromkeys([events, *others], TRIALS.replace(",", "\t")))
    assert read(tmp_path).attrs["reading"]["files"] == [str(tmp_path / events)]


def test_each_file_has_its_own_header(tmp_path):
    write(tmp_path, {"a.csv": TRIALS, "b.csv": "Title\nSame;SOA (s)\nyes;0\nno;0,25\n"})
    table = read(tmp_path)
    assert table[["delay", "same"]].to_numpy().tolist() == [[0, 1], [250, 0]] * 2
    assert place(table, 3) == f"{tmp_path / 'b.csv'}, row 4"


@pytest.mark.parametrize(
    ("files", "data", "message"),
    [
        ({}, "a.csv", "no file or folder"),
        ({}, "", "holds no table"),
        ({"a.xlsx": "x"}, "a.xlsx", "a.xlsx cannot be read as a workbook"),
        ({"a.csv": TRIALS, "b.csv": "delay,key\n0,1\n"}, "", "b.csv has no column of responses"),
        (
            {"a.csv": TRIALS, "b.csv": "delay,detected\n0.25,1\n"},
            "",
            "b's delays look like seconds",
        ),
    ],
)
def test_refuses(tmp_path, files, data, message):
    with pytest.raises(InputError, match=message):
        read(write(tmp_path, files) / data)


trials = st.lists(
    st.tuples(
        st.sampled_from(["007", "Müller", "Zoë, B", "NA", "a;b"]),
        st.integers(20, 999) | st.integers(-999, -20),
        st.sampled_from([0, 1]),
    ),
    min_size=1,
    max_size=8,
)


@settings(max_examples=80)
@given(
    trials=trials,
    separator=st.sampled_from(",;\t|"),
    codec=st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    words=st.sampled_from([("0", "1"), ("No", "YES"), ("False", "True"), ("0.0", "1.0")]),
    scale=st.sampled_from([1, 1000]),
    decimal=st.sampled_from(".,"),
    title=st.sampled_from([[], [["Study 1, delay task"], []], [["participant", "7"]]]),
    pad=st.sampled_from(["", " "]),
    blank=st.sampled_from([[], [[]], [["", "", ""]]]),
)
def test_any_dialect_gives_the_same_trials(
    tmp_path_factory,
    trials,
    separator,
    codec,
    ending,
    quoting,
    words,
    scale,
    decimal,
    title,
    pad,
    blank,
):
    rows = [*title, [f"Subject{pad}", f"{pad}DELAY", "detected"]]
    for person, delay, answer in trials:
        delay = f"{delay / scale:g}".replace(".", decimal)
        rows += [[pad + cell + pad for cell in (person, delay, words[answer])], *blank]
    content = io.StringIO()
    csv.writer(content, delimiter=separator, lineterminator=ending, quoting=quoting).writerows(rows)
    path = tmp_path_factory.getbasetemp() / "dialect.csv"
    path.write_bytes(content.getvalue().encode(codec))
    table = read(path)
    assert list(table[["participant", "delay", "detected"]].itertuples(index=False)) == trials
    assert table.attrs["reading"]["left_out"] == {}


damage = st.binary(max_size=3) | st.sampled_from([b'"', b",", b"\n", b"\r", b";", b"e99", b"-"])


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, 70), st.integers(0, 9), damage), min_size=1, max_size=4))
def test_a_damaged_file_is_read_soundly_or_refused_by_name(tmp_path_factory, edits):
    content = b"subject,delay,detected,trials,x\na,0,0,4,u\na,250,3,4,v\nb,83,1,4,1\nb,417,4,4,\n"
    for start, length, new in edits:
        content = content[:start] + new + content[start + length :]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(content)
    try:
        table, message = read(path), ""
    except InputError as error:
        message = str(error)
    if message:
        assert "damaged.csv" in message or message.startswith("No row")
    elif "detected" in table:
        assert table["detected"].between(0, table["trials"]).all()
        assert np.isfinite(table.get("delay", 0)).all()


def test_large_files_are_read_as_small_ones_are(tmp_path):
    rows = "007;active;0,25;Yes\n7; passive;0;no\n8;active;0,1;\n"
    header = "subject;task;delay;same\n"
    write(tmp_path, {"small.csv": header + rows, "large.csv": header + rows * 25_000})
    small, large = read(tmp_path / "small.csv"), read(tmp_path / "large.csv")
    assert large.tail(2).to_numpy().tolist() == small.to_numpy().tolist()
    assert large.dtypes.equals(small.dtypes)
    assert read(tmp_path, path="{size}.csv")["participant"].value_counts().to_dict() == {
        "007": 25_001,
        "7": 25_001,
    }


def test_a_long_row_is_refused_where_pandas_starts_a_block(tmp_path):
    write(tmp_path, {"a.csv": "subject,delay,same\n" + "a,50,1\n" * 2**18 + "a,0,1,1\na,50,0\n"})
    with pytest.raises(InputError, match=f"row {2**18 + 2} has more cells"):
        read(tmp_path)


@pytest.mark.parametrize("start", ["", "\ufeffStudy 1\r\n"])
def test_a_long_file_keeps_its_names_and_row_numbers(tmp_path, start):
    rows, path = 300_000, tmp_path / "a.csv"
    content = f"{start}subject,delay,same\r\n" + "007,50,1\r\n" * rows + "Zoë,0,0\r\n" * rows
    last = 2 * rows + 2 + bool(start)
    path.write_bytes(f"{content}7,83,1".encode())
    table = read(path)
    sums = table.groupby("participant")[["delay", "same"]].sum().T.to_dict("list")
    assert sums == {"007": [50 * rows, rows], "7": [83, 1], "Zoë": [0, 0]}
    assert place(table, len(table) - 1) == f"{path}, row {last}"
    for row, problem in [("7,83,1,1,1", " has more cells"), ("7,8e,1", ": column 'delay' holds")]:
        path.write_bytes(f"{content}{row}".encode())
        with pytest.raises(InputError, match=f"row {last}{problem}"):
            read(path)


@pytest.mark.parametrize("first", ["ann", "08"])
def test_names_stay_as_typed_in_every_block_of_a_long_file(tmp_path, first):
    write(tmp_path, {"a.csv": f"subject,delay,same\n{first},50,1\n" + "007,50,1\n" * (2**18 + 9)})
    assert set(read(tmp_path)["participant"]) == {first, "007"}


def test_a_name_that_starts_with_a_tilde_need_not_be_a_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~old.csv").write_text("delay,detected\n0,0\n200,1\n")
    assert read("~old.csv")["delay"].tolist() == [0, 200]


@pytest.mark.parametrize("labels", [["01", "02"], ["0.50", "1.0"], ["TRUE", "FALSE"]])
def test_a_word_in_one_file_or_block_does_not_split_a_condition(tmp_path, labels):
    header, word = "delay,same,block\n", "50,1,practice\n"
    rows = "".join(f"50,1,{label}\n" for label in labels)
    long = header + word + rows * 2**18
    write(tmp_path, {"x/a.csv": header + word + rows, "x/b.csv": header + rows, "long.csv": long})
    for name in ("x", "long.csv"):
        assert set(read(tmp_path / name)["block"]) == {"practice", *labels}


@pytest.mark.parametrize("separator", ";\t| ")
def test_a_delay_that_may_be_a_thousand_is_not_taken_for_one(tmp_path, separator):
    content = "delay,same\n0,1\n500,1\n{},0\n".replace(",", separator)
    write(tmp_path, {"a.txt": content.format("1.000"), "b.txt": content.format("83.5")})
    with pytest.raises(InputError, match=r"row 4: column 'delay' holds '1.000'.*thousands"):
        read(tmp_path / "a.txt")
    assert read(tmp_path / "b.txt")["delay"].tolist() == [0, 500, 83.5]


def test_a_file_name_in_an_old_encoding_is_pointed_out(tmp_path):
    write(tmp_path, {"ann.csv": TRIALS, "m\udcfcller.csv": TRIALS})
    with pytest.raises(InputError, match=r"ller.csv' is in an old encoding"):
        read(tmp_path)
