"""Trials read, checked and pooled, in seconds and as the table grows."""

import numpy as np
import pandas as pd

from benchmarks.timing import Line, timed
from bodyself.setup.cohort import Cohort
from bodyself.setup.prepare import prepare

ROWS, FILES, TURNS = 5_000_000, 1_000, 3
MOST_SECONDS = 5.0


def trials(people, each, seed=0):
    """The narrowest table that a lab would save."""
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


def seconds(data, rows):
    assert pooled(data).trials.total().sum() == rows
    return np.median([timed(lambda: pooled(data))[0] for _ in range(TURNS)])


def run(folder):
    path, taken = folder / "trials.csv", {}
    for rows in (ROWS // 5, ROWS):
        trials(rows // 1_000, 1_000).to_csv(path, index=False)
        taken[rows] = seconds(path, rows)
    yield Line(f"{ROWS:,} rows, 3 columns", taken[ROWS], "the target", MOST_SECONDS, 1)
    yield Line("The same", taken[ROWS], "5 × a fifth of the rows", 5 * taken[ROWS // 5], 0.8)

    small = folder / "small"
    small.mkdir()
    for name, own in trials(FILES, 144).groupby("participant"):
        own.to_csv(small / f"{name}.csv", index=False)
    yield Line(f"{FILES:,} files of 144 rows", seconds(small, FILES * 144))
