"""Ordinary files that are easy to misread, each with its right result. All are simulated."""

import shlex
from pathlib import Path

import pytest

from bodyself.cli import app
from bodyself.errors import InputError
from bodyself.fitting.covariates import read_covariates
from bodyself.setup.cohort import Cohort
from bodyself.setup.prepare import prepare

CASES = Path(__file__).parent / "cases"
GROUPS = "--path '{group}/{participant}.csv'"
SESSIONS = "--path '{participant}_session{session}.csv'"
PERCENT = "--compute 'detected=round(`% detected` * `trials` / 100)'"


def before_fitting(line, folder=CASES):
    """What `bodyself fit LINE` would fit."""
    name, *words = shlex.split(line)
    options = app.parse_args(["fit", name, *words])[1].kwargs.get("options")
    options = options.keywords() if options else {}
    by, models, traits = (options.pop(x, []) for x in ("by", "models", "covariate"))
    setup = prepare(folder / name, models, options, traits)
    return setup, Cohort.of(setup, setup.splitting(by))


@pytest.mark.parametrize(
    ("line", "people", "trials", "rows", "said"),
    [
        ("stray-quotes.csv", 1, 30, 30, ""),
        ("merged-cells.xlsx --where movement=active", 2, 24, 48, "not selected"),
        ("list-answers.json --column detected=response --yes j --no f", 1, 30, 33, "no answer"),
        ("merged-copy", 4, 480, 960, "480 rows were left out: a copy"),
        ("file-copy", 4, 480, 600, "120 rows were left out: a copy"),
        ("total-row.csv", 3, 504, 43, "1 row was left out: a total"),
        ("ids-restart.csv --between group", 20, 2400, 120, "group was taken as between people"),
        ("ids-restart.csv --within group", 10, 2400, 120, "within people: 10 of 10"),
        (f"group-folders {GROUPS} --between group", 8, 960, 960, "like 'controls/sub-01'"),
        (f"sessions {SESSIONS}", 4, 960, 960, "pooled over session"),
        (f"sessions {SESSIONS} --by session", 4, 960, 960, "session was taken as within"),
        ("bids-tasks --by task --by drug", 3, 360, 360, "drug was taken as within"),
        ("bids-tasks --where task=active --where ses=pre", 3, 90, 360, "'drug'"),
        ("bids-tasks --column task=none", 3, 360, 360, "pooled over ses"),
        ("trials-is-a-total.csv", 4, 480, 480, "'nTrials' totals the trials"),
        (f"percent.csv {PERCENT}", 4, 4800, 24, "detected was computed"),
        ("stimulus-is-an-item.csv --column stimulus=delay", 4, 480, 480, "set aside"),
        ("stimulus-is-an-item.csv --column stimulus=none", 4, 480, 480, "set aside"),
        ("drift-in-mm.csv --unit drift=mm --unit distance=mm", 12, 72, 72, "read as mm"),
        ("bids-units", 3, 24, 24, "Drift was read as mm"),
        ("bids-beh", 3, 90, 90, ""),
        ("empty-file", 3, 90, 90, "p4.csv"),
        ("aborted-session --column detected=key_resp.keys", 2, 58, 63, "03_exp_2024.csv"),
        (
            "trial-counter.csv --column stimulus=level --column detected=answer --yes faster",
            *(1, 40, 40, "'nTrials' numbers the trials"),
        ),
        ("signed-ratings.csv --column detected=rating --yes 1,2,3 --no -3,-2,-1,0", 3, 90, 90, ""),
        ("blocks.mat", 1, 30, 30, "matrices were stacked"),
        ("json-lines.txt --column detected=response --yes j", 3, 90, 90, ""),
    ],
)
def test_every_row_is_used_or_accounted_for(line, people, trials, rows, said):
    setup, cohort = before_fitting(line)
    assert cohort.datasets["participant"].nunique() == people
    assert cohort.trials.total().sum() == trials
    assert setup.record.rows + sum(setup.record.left_out.values()) == rows
    assert said in " ".join(setup.record.notes + cohort.notes)


@pytest.mark.parametrize(
    ("line", "question"),
    [
        ("ids-restart.csv --by group", "--between group"),
        ("ids-restart.csv", "--between group"),
        ("group-folders", "one person, or two of one name.*--path"),
        (f"group-folders {GROUPS}", "--between group"),
        ("sessions", "one person's or two.*--path"),
        ("bids-tasks", "several tasks: active and passive. Give --by task"),
        ("percent.csv", "percentages. Give --compute"),
        ("stimulus-is-an-item.csv", "--column stimulus='stimulus' or .*'delay'"),
        ("drift-in-mm.csv", "'distance' reaches 240.*--unit distance="),
        ("drift-in-mm.csv --unit distance=mm", "'drift' reaches .*--unit drift="),
    ],
)
def test_what_is_ambiguous_is_asked(line, question):
    with pytest.raises(InputError, match=question):
        before_fitting(line)


def test_the_values_are_those_that_were_meant():
    assert before_fitting("bids-units")[0].table["drift"][:2].tolist() == [3.4, 2.4]
    assert before_fitting(f"percent.csv {PERCENT}")[0].table["detected"][:2].tolist() == [20, 10]
    assert (
        before_fitting("stimulus-is-an-item.csv --column stimulus=delay")[0].stimulus.max() == 417
    )
    blocks = before_fitting("blocks.mat")[0].table.groupby("delay")["detected"].sum()
    assert blocks.tolist() == [0, 1, 1, 5, 5, 5]
    setup, _ = before_fitting("labelled-score.sav --covariate score")
    assert set(read_covariates(setup, ["score"])["score"].values()) == {1, 2, 3, 4, 5}
    assert "never" in set(before_fitting("labelled-score.sav --by score")[1].datasets["score"])
