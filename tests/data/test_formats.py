"""One table in every format, sound and mangled."""

import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from bodyself import read
from bodyself.data import place
from bodyself.data.plain import read_plain
from bodyself.errors import InputError

COLUMNS = ["participant", "delay", "detected"]
ROWS = [["007", 0, 0], ["007", 250, 1], ["Zoë", 83, 0], ["Zoë", 417, 1]]
TABLE = pd.DataFrame(ROWS, columns=COLUMNS)
BY_NUMBER = {"participant": 1, "delay": 2, "detected": 3}


def columns(table):
    return {name: np.asarray(values) for name, values in table.items()}


def structs(table):
    return np.array(list(table.itertuples(index=False, name=None)), [(x, object) for x in table])


def as_json(**options):
    return lambda table, path: table.to_json(path, **options)


def by_person(table, path):
    person, *rest = table.columns
    runs = table.groupby((table[person] != table[person].shift()).cumsum())
    nested = [{person: x[person].iloc[0], "trials": x[rest].to_dict("records")} for _, x in runs]
    path.write_text(json.dumps(nested))


def old_excel(table, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("trials")
    for at, cell in np.ndenumerate(np.vstack([table.columns, table.astype(object)])):
        sheet.write(*at, cell)
    book.save(path)


WRITERS = {
    "plain.xls": old_excel,
    "plain.xlsx": lambda table, path: table.to_excel(path, index=False),
    "lower.xlsx": lambda table, path: table.to_excel(path, startrow=3, startcol=2),
    "plain.ods": lambda table, path: table.to_excel(path, engine="odf", index=False),
    "vectors.mat": lambda table, path: savemat(path, columns(table), oned_as="column"),
    "struct.mat": lambda table, path: savemat(path, {"data": columns(table), "nTrials": 9}),
    "structs.mat": lambda table, path: savemat(path, {"t": structs(table)}, do_compression=True),
    "cells.mat": lambda table, path: savemat(path, {"c": np.vstack([table.columns, table])}),
    "plain.sav": pyreadstat.write_sav,
    "packed.zsav": lambda table, path: pyreadstat.write_sav(table, path, compress=True),
    "plain.parquet": pd.DataFrame.to_parquet,
    "indexed.parquet": lambda table, path: table.set_index(table.columns[0]).to_parquet(path),
    **{f"{x}.json": as_json(orient=x) for x in ("records", "columns", "split")},
    "lists.json": lambda table, path: path.write_text(json.dumps(table.to_dict("list"))),
    "nested.json": by_person,
    "lines.jsonl": as_json(orient="records", lines=True),
}


def trials_of(*arguments, **options):
    return read(*arguments, **options)[COLUMNS].to_numpy().tolist()


def notes_of(table):
    return " ".join(table.attrs["reading"]["notes"])


@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=6)
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(["007", "Müller", "Zoë, B", "NA", "a;b"]),
            st.integers(20, 999) | st.integers(-999, -20),
            st.sampled_from([0, 1]),
        ).map(list),
        min_size=2,
        max_size=6,
    ),
    header=st.sampled_from([COLUMNS, ["Subject", "SOA", "DETECTED"]]),
    words=st.sampled_from([(0, 1), ("No", "YES"), (False, True), (0.0, 1.0)]),
    scale=st.sampled_from([1, 1000]),
)
def test_any_format_gives_the_same_trials(tmp_path_factory, name, rows, header, words, scale):
    written = [(person, delay / scale, words[answer]) for person, delay, answer in rows]
    path = tmp_path_factory.getbasetemp() / name
    WRITERS[name](pd.DataFrame(written, columns=header), path)
    assert trials_of(path) == rows


@pytest.mark.parametrize("name", WRITERS)
def test_a_mangled_file_is_read_soundly_or_refused_by_name(tmp_path, name):
    path, random = tmp_path / name, np.random.default_rng(0)
    WRITERS[name](TABLE, path)
    sound = path.read_bytes()
    for _ in range(20):
        start, removed, added = random.integers([len(sound), 3, 3])
        end = len(sound) if random.random() < 0.1 else start + removed
        path.write_bytes(sound[:start] + random.bytes(added) + sound[end:])
        try:
            table, message = read(path), ""
        except InputError as error:
            message = str(error)
        if message:
            assert name in message or message.startswith("No row")
        elif "detected" in table:
            assert table["detected"].between(0, table["trials"]).all()


def workbook(path, **sheets):
    with pd.ExcelWriter(path) as book:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(book, sheet_name=name, index=False, header=False)
    return path


def test_one_of_several_sheets_is_never_taken_silently(tmp_path):
    ann, bob = ([COLUMNS[1:], [delay, 1]] for delay in (100, 200))
    path = workbook(tmp_path / "a.xlsx", ann=ann, bob=bob, empty=[])
    with pytest.raises(InputError, match=r"'ann' and 'bob' all hold data. Choose with --sheet"):
        read(path)
    with pytest.raises(InputError, match="Did you mean 'bob'"):
        read(path, sheet="bop")
    assert trials_of(path, sheet="BOB") == [["a", 200, 1]]
    assert trials_of(path, sheet="all") == [["ann", 100, 1], ["bob", 200, 1]]
    assert read_plain(path, ["delay"], sheet="bob")[0]["delay"].tolist() == [200]


def test_notes_and_titles_in_a_workbook_are_passed_over_aloud(tmp_path):
    path = workbook(
        tmp_path / "a.xlsx", about=[["Run in May"]], data=[["Study", "", ""], COLUMNS, *ROWS]
    )
    table = read(path)
    assert place(table, 0) == f"{path}[data], row 3"
    assert "no role is named in 'about'" in notes_of(table)
    assert "row 2 was taken as the header" in notes_of(table)


def test_a_failed_formula_is_not_a_missing_answer(tmp_path):
    with pytest.raises(InputError, match="row 2: column 'detected' holds '#DIV/0!'"):
        read(workbook(tmp_path / "a.xlsx", data=[COLUMNS, ["a", 50, "#DIV/0!"]]))


def test_matlab_columns_go_by_path_or_number(tmp_path):
    path, expected = tmp_path / "p1.mat", [["p1", 0, 0], ["p1", 250, 1], ["p1", 83, 1]]
    savemat(path, {"Response": {"order": [0, 250, 83], "key": [2, 1, 1], "levels": [0, 83]}})
    options = {"column": {"delay": "Response.order", "detected": "Response.key"}, "yes": 1}
    assert trials_of(path, **options) == expected
    assert "'Response.levels' did not fit the rows" in notes_of(read(path, **options))
    matrix, column = np.array([row[1:] for row in expected]), {"delay": 1, "detected": 2}
    savemat(path, {"data": matrix})
    assert trials_of(path, column=column) == expected
    savemat(path, {"data": matrix, "practice": matrix[:2]})
    with pytest.raises(InputError, match="'data' and 'practice' all hold data"):
        read(path, column=column)
    assert trials_of(path, column=column, sheet="data") == expected
    path.write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    with pytest.raises(InputError, match="-v7"):
        read(path)


def test_spss_labels_and_missing_codes_apply(tmp_path):
    coded = pd.DataFrame({"subject": 1, "delay": [0, 250, 250], "detected": [2, 1, 9], "sure": 2})
    labels = {"detected": {1: "yes", 2: "no"}, "delay": {0: "none", 250: "long"}, "sure": {1: "no"}}
    path = tmp_path / "a.sav"
    pyreadstat.write_sav(
        coded, path, variable_value_labels=labels, missing_ranges={"detected": [9]}
    )
    table = read(path)
    assert table[[*COLUMNS, "sure"]].to_numpy().tolist() == [["1", 0, 0, 2], ["1", 250, 1, 2]]
    assert table.attrs["reading"]["left_out"] == {"no answer": 1}
    assert "labels replaced the codes of 'detected'." in notes_of(table)


def test_jspsych_lists_within_a_trial_are_not_trials(tmp_path):
    records = [{"subject": "a", "view_history": [{"page": 0}, {"page": 1}], "response": None}]
    shown = {"subject": "a", "stimulus": ["a.png", "b.png"], "choices": ["f", "j"]}
    records += [shown | {"delay": delay, "response": key} for delay, key in [(0, "f"), (83, "j")]]
    path = tmp_path / "a.json"
    path.write_text(json.dumps({"trials": records}))
    assert trials_of(path, column={"detected": "response"}, yes="j") == [["a", 0, 0], ["a", 83, 1]]


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("title", ["", "Study\n\n"])
def test_columns_without_a_header_go_by_number(tmp_path, separator, title):
    path = tmp_path / "a.txt"
    rows = [["007", 100, "n/a"], *ROWS, ["Zoë", "n/a", "n/a"]]
    path.write_text(title + "\n".join(separator.join(map(str, x)) for x in rows), "utf-8")
    assert trials_of(path, column=BY_NUMBER) == ROWS
    assert read(path, column=BY_NUMBER).attrs["reading"]["left_out"] == {"no answer": 2}
    with pytest.raises(InputError, match=r"no header.*--column delay=2"):
        read(path)


def test_a_folder_may_mix_formats_but_a_merged_copy_is_not_counted(tmp_path):
    TABLE[:2].to_csv(tmp_path / "a.csv", index=False)
    TABLE[2:].to_parquet(tmp_path / "b.parquet")
    (tmp_path / "settings.json").write_text('{"screen": [800, 600]}')
    assert trials_of(tmp_path) == ROWS
    assert f"No trials were found in '{tmp_path}/settings.json'" in notes_of(read(tmp_path))
    TABLE.to_excel(tmp_path / "merged.xlsx")
    with pytest.raises(InputError, match="come again from"):
        read(tmp_path)


def test_bids_participants_are_joined(tmp_path):
    for person in ("sub-01", "sub-02", "sub-03"):
        (tmp_path / person).mkdir()
        (tmp_path / person / f"{person}_task-a_events.tsv").write_text("delay\tdetected\n99\t1\n")
    listing = "participant_id\tgroup\tage\tlag\nsub-02\tpatient\tn/a\t1\nsub-01\tcontrol\t31\t2\n"
    (tmp_path / "participants.tsv").write_text(listing)
    table = read(tmp_path)
    assert table["group"].fillna("").tolist() == ["control", "patient", ""]
    assert table["age"].fillna(0).tolist() == [31, 0, 0]
    assert table["lag_participant"].iloc[0] == 2
    assert "no row for 'sub-03'" in notes_of(table)
    (tmp_path / "participants.tsv").write_text(listing + "sub-01\tpatient\t20\t1\n")
    with pytest.raises(InputError, match=r"participants.tsv, row 4"):
        read(tmp_path)


def test_own_missing_codes():
    frame = pd.DataFrame({"subject": 99, "delay": [0, 99, 250], "detected": [0, 1, 99]})
    table = read(frame, missing={"detected": 99})
    assert table[COLUMNS].to_numpy().tolist() == [["99", 0, 0], ["99", 99, 1]]
    assert "'99' were read as empty: 1 in 'detected'" in notes_of(table)
    assert frame["detected"].iloc[2] == 99
    assert trials_of(frame.drop(1), missing="99.0") == [["99", 0, 0]]
    with pytest.raises(InputError, match="'delay' is empty"):
        read(frame, missing=99)


def test_single_precision_delays_are_the_decimals_that_were_meant(tmp_path):
    frame = TABLE.assign(delay=np.float32(TABLE["delay"] / 1000))
    frame.to_parquet(tmp_path / "a.parquet")
    assert trials_of(frame) == trials_of(tmp_path / "a.parquet") == ROWS
    assert frame["delay"].dtype == np.float32


def test_a_column_of_lists_does_no_harm():
    assert trials_of(TABLE.assign(keys=[["f"], ["f", "j"], None, []]), missing=-999) == ROWS
