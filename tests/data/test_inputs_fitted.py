"""Files as labs save them, from the command line to the saved results."""

import json
from pathlib import Path

import pandas as pd
import pytest

from bodyself.cli import main

INPUTS = Path(__file__).parent / "inputs"
TWO_LEFT_OUT = "2 rows were left out"


def fit(path, out, options=""):
    usual = ["--model", "psychometric", "--no-pool", "--out", str(out)]
    return main(["fit", str(path), *usual, *options.split()])


def assert_same_fits(out, clean):
    for name in ("fits.csv", "parameters.csv"):
        ours, theirs = pd.read_csv(out / name), pd.read_csv(clean / name)
        ours = ours[ours["participant"].isin(theirs["participant"])].reset_index(drop=True)
        pd.testing.assert_frame_equal(ours, theirs, check_dtype=False)


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    out = tmp_path_factory.mktemp("clean") / "out"
    assert fit(INPUTS / "clean.csv", out) == 0
    return out


@pytest.mark.parametrize(
    ("name", "options", "said"),
    [
        ("counts.csv", "", []),
        ("german-excel.csv", "", ["read as seconds"]),
        ("psychopy.csv", "--column detected=key_resp.keys", ["read as seconds", TWO_LEFT_OUT]),
        ("jspsych.csv", "--column detected=response --yes j", [TWO_LEFT_OUT]),
        ("coded-1-2.csv", "--yes 1", ["'1' as yes"]),
    ],
)
def test_each_form_gives_the_clean_fits(name, options, said, clean, tmp_path, capsys):
    assert fit(INPUTS / name, tmp_path, options) == 0
    assert_same_fits(tmp_path, clean)
    summary = " ".join(capsys.readouterr().out.split())
    notes = " ".join(json.loads((tmp_path / "run.json").read_text("utf-8"))["reading"]["notes"])
    assert all(phrase in summary and phrase in notes for phrase in said)


def test_a_bare_sheet_with_its_own_missing_code_gives_the_clean_fits(clean, tmp_path):
    table = pd.read_csv(INPUTS / "clean.csv")
    table.loc[len(table)] = ["p01", 83, -999]
    table.to_excel(tmp_path / "a.xlsx", sheet_name="main", header=False, index=False)
    options = "--column participant=1 --column delay=2 --column detected=3 --missing -999"
    assert fit(tmp_path / "a.xlsx", tmp_path / "out", f"{options} --sheet main") == 0
    assert_same_fits(tmp_path / "out", clean)
    reading = json.loads((tmp_path / "out" / "run.json").read_text("utf-8"))["reading"]
    assert (reading["missing"], reading["left_out"]) == (["-999"], {"no answer": 1})


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("jspsych.csv", "--column detected=response", "'f' and 'j'. Which means yes"),
        ("coded-1-2.csv", "", "'1' and '2'. Which means yes"),
        ("mixed-units.csv", "", "p02's delays look like seconds"),
    ],
)
def test_doubtful_files_are_refused(name, options, message, tmp_path, capsys):
    assert fit(INPUTS / name, tmp_path / "out", options) == 2
    assert message in " ".join(capsys.readouterr().err.split())
    assert not (tmp_path / "out" / "fits.csv").exists()


def test_odd_participants_are_flagged_and_change_no_one_else(clean, tmp_path):
    assert fit(INPUTS / "odd-participants.csv", tmp_path) == 0
    assert_same_fits(tmp_path, clean)
    status = pd.read_csv(tmp_path / "fits.csv", index_col="participant")["status"]
    odd = ["never", "swapped", "random"]
    assert len({"ok", *status[odd]}) == 4
    parameters = pd.read_csv(tmp_path / "parameters.csv", index_col="participant")
    threshold = parameters[parameters["parameter"] == "threshold"]
    width = (threshold["upper"] - threshold["lower"]).fillna(float("inf"))
    assert width[odd].min() > width.drop(odd).max()
