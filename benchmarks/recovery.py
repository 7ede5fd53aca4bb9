"""`recover bci` against bcitoolbox's `recover`, and its memory as the simulations grow tenfold."""

import warnings

import bcitoolbox
import numpy as np
import pandas as pd

from benchmarks.ownership import DELAYS, SEPARATE, TRIALS, peer_fit
from benchmarks.timing import Line, command, timed

DATASETS, PEER_DATASETS = 1000, 8
P_COMMON, SIGMA = (0.5, 0.95), (80, 220)
FELT = 50.0  # ms: the peer splits the noise between two senses, of which one is fixed


def peer(datasets):
    """The same design, ranges and three free parameters, with the quick `n_sim` of its docs."""
    example = peer_fit(np.array([1, 4, 9, 11, 9, 4, 1]))  # Supplies its model, and warms it up.
    ranges = {"p_common": P_COMMON, "sigma_seen_time": np.sqrt(np.square(SIGMA) - FELT**2)}
    arguments = {"vary": ranges, "n_datasets": datasets, "n_trials": TRIALS, "n_sim": 2000}
    return timed(lambda: bcitoolbox.recover(example.model, example.data, **arguments))


def run(folder):
    design = folder / "design.csv"
    pd.DataFrame({"delay": DELAYS, "trials": TRIALS}).to_csv(design, index=False)

    def ours(datasets):
        options = ["--fix", f"sigma_separate={SEPARATE}", "--datasets", datasets]
        for name, (low, high) in [("p_common", P_COMMON), ("sigma", SIGMA)]:
            options += ["--range", f"{name}={low}:{high}"]
        return command("recover", "bci", design, *options, cache=folder / "cache")

    with warnings.catch_warnings(action="ignore"):
        theirs = peer(PEER_DATASETS)[0] / PEER_DATASETS
    (cold, _), (warm, small), (_, large) = ours(DATASETS), ours(DATASETS), ours(10 * DATASETS)
    note = f"the whole command, {cold:.1f} s the first time; the peer on {PEER_DATASETS} data sets"
    what = f"`recover bci`, for each of {DATASETS:,} data sets"
    yield Line(what, warm / DATASETS, "bcitoolbox", theirs, 100, note=note)
    what = f"Peak memory with {10 * DATASETS:,} data sets"
    yield Line(what, large, f"1.2 × that with {DATASETS:,}", 1.2 * small, 1, "MB")
