"""Trials read, checked and pooled, against pandas only parsing the same files."""

import numpy as np
import pandas as pd

from benchmarks.timing import Line, python, timed
from bodyself.analysis.cohort import Cohort
from bodyself.api.setup import prepare

ROWS, FILES = 5_000_000, 1_000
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
    setup = prepare(data, ["psychometric"], {})
    return Cohort.of(setup.table, setup.models, setup.design, [])


def beside(what, data, against, baseline, rows):
    ours, cohort = timed(lambda: pooled(data), 3, warm=True)
    assert cohort.trials.total().sum() == rows
    return Line(what, ours, against, timed(baseline, 3, warm=True)[0], 1 / 3)


def run(folder):
    paths = {}
    for rows in (5_000, ROWS // 5, ROWS):
        paths[rows] = folder / f"{rows}.csv"
        trials(rows // 1_000, 1_000).to_csv(paths[rows], index=False)
    large = paths[ROWS]
    yield beside(f"{ROWS:,} rows, 3 columns", large, "`read_csv`", lambda: pd.read_csv(large), ROWS)
    usual, times = folder / "usual.csv", np.random.default_rng(0).lognormal(-0.5, 0.3, ROWS)
    more = {"trial": np.arange(ROWS) % 1_000 + 1, "rt": times.round(4)}
    pd.read_csv(large).assign(**more).to_csv(usual, index=False)
    what = "The same with a trial number and a response time"
    yield beside(what, usual, "`read_csv`", lambda: pd.read_csv(usual), ROWS)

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
