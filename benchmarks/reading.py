"""Trials read, checked and pooled, against pandas only parsing the same files."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.timing import Line, python, timed
from bodyself.setup.cohort import Cohort
from bodyself.setup.prepare import prepare

ROWS, FILES, TURNS = 5_000_000, 1_000, 9
_MEMORY = "import sys; from benchmarks.reading import pooled; pooled(sys.argv[1])"


def trials(people, each, seed=0):
    """The narrowest table that a lab would save, which leaves pandas the least to do."""
    random = np.random.default_rng(seed)
    delay = random.choice([0, 83, 167, 250, 333, 417], people * each)
    return pd.DataFrame(
        {
            "participant": np.repeat([f"p{number:04}" for number in range(people)], each),
            "delay": delay,
            "detected": (random.uniform(0, 417, len(delay)) < delay).astype(int),
        }
    )


def pooled(data):
    """All that `fit` does with the trials before it fits."""
    return Cohort.of(prepare(data, ["psychometric"], {}))


def beside(what, data, against, baseline, rows, least=1 / 3):
    """The two take turns, so that a busy spell of the machine slows both."""
    assert pooled(data).trials.total().sum() == rows
    baseline()
    turns = [[timed(work)[0] for work in (lambda: pooled(data), baseline)] for _ in range(TURNS)]
    ours, theirs = np.median(turns, axis=0)
    return Line(what, ours, against, theirs, least)


def other_forms(table):
    """The same trials as labs save them, each with the options of `to_csv`."""
    random = np.random.default_rng(0)
    times = random.lognormal(-0.5, 0.3, ROWS).round(4)
    usual = table.assign(trial=np.arange(ROWS) % 1_000 + 1, rt=times)
    yield "The same with a trial number and a response time", usual, {}
    worded = usual.assign(
        participant=np.arange(ROWS) // 1_000 + 1,
        delay=table["delay"] / 1_000,
        detected=np.where(table["detected"], "yes", "no"),
        movement=random.choice(["active", "passive"], ROWS),
    )
    windows = {"encoding": "utf-8-sig", "lineterminator": "\r\n"}
    yield "And a condition, yes/no, seconds, numbers for names, BOM and CR LF", worded, windows
    yield "Five columns, with semicolons and decimal commas", usual, {"sep": ";", "decimal": ","}
    yield "Five columns, with tabs", usual, {"sep": "\t"}
    yield "Five columns, with the rows shuffled", usual.sample(frac=1, random_state=0), {}


def run(folder):
    paths = {}
    for rows in (5_000, ROWS // 5, ROWS):
        paths[rows] = folder / f"{rows}.csv"
        trials(rows // 1_000, 1_000).to_csv(paths[rows], index=False)
    large, other = paths[ROWS], folder / "other.csv"
    yield beside(f"{ROWS:,} rows, 3 columns", large, "`read_csv`", lambda: pd.read_csv(large), ROWS)
    for what, table, form in other_forms(pd.read_csv(large)):
        table.to_csv(other, index=False, **form)
        form.pop("lineterminator", None)
        yield beside(what, other, "`read_csv`", partial(pd.read_csv, other, **form), ROWS)
    jitter = np.random.default_rng(0).uniform(0, 80, ROWS).round(2)
    table = pd.read_csv(large)
    table.assign(delay=(table["delay"] + jitter).round(2)).to_csv(other, index=False)
    what = "Three columns, with delays that hardly repeat, so are sorted and not pooled"
    yield beside(what, other, "`read_csv`", partial(pd.read_csv, other), ROWS, None)

    idle, fifth, whole = (python("-c", _MEMORY, x, cache=folder / "jax")[1] for x in paths.values())
    note = f"{(whole - idle) / (large.stat().st_size / 2**20):.1f} times the file"
    fifths = "5 × that of a fifth of the rows", 5 * (fifth - idle)
    yield Line("Memory that those rows add", whole - idle, *fifths, 0.8, "MB", note)

    small = folder / "small"
    small.mkdir()
    for name, own in trials(FILES, 144).groupby("participant"):
        own.to_csv(small / f"{name}.csv", index=False)

    def loop():
        return pd.concat([pd.read_csv(path) for path in sorted(small.iterdir())])

    yield beside(f"{FILES:,} files of 144 rows", small, "a loop of `read_csv`", loop, FILES * 144)
