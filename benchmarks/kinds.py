"""Cue combination against bcitoolbox, and a questionnaire against PyMC with nutpie."""

import os
import subprocess
import sys
import warnings

import bcitoolbox
import numpy as np
import pandas as pd

import bodyself
from benchmarks.timing import DATA, ROOT, Line, command, timed

ROLES = ["first", "second", "first_estimate", "second_estimate"]
RATINGS = DATA / "rubber-hand-ratings" / "questionnaire.csv"


def peer_fit(table):
    """Its default model and search."""
    stimulus, response = table.to_numpy().reshape(-1, 2, 2, 1).swapaxes(0, 1)
    data = bcitoolbox.Data.from_arrays(stimulus, response, ["first", "second"], ["space"])
    with warnings.catch_warnings(action="ignore"):
        return bcitoolbox.Model.from_data(data).fit(data)


def run(folder):
    table = pd.read_csv(DATA / "localisation" / "continuous.csv", names=ROLES)
    peer, _ = timed(lambda: peer_fit(table))
    ours, _ = timed(lambda: bodyself.fit(table, "cue-bci"), 3, warm=True)
    yield Line("Full `cue-bci` fit of 525 trials", ours, "bcitoolbox's point fit", peer, 10)

    python = os.environ.get("BODYSELF_PYMC", sys.executable)
    caches = {"PYTENSOR_FLAGS": f"base_compiledir={folder}", "NUMBA_CACHE_DIR": str(folder)}
    whole = [python, ROOT / "benchmarks" / "pymc_ratings.py", RATINGS, folder / "peer.npy"]
    peer, _ = timed(lambda: subprocess.run(whole, check=True, env=os.environ | caches))
    options = ["--wide", "rating=Q{item}_{stroking}", "--where", "item=1,2,3", "--by", "stroking"]
    options += ["--between", "Gr", "--out", folder / "out"]
    cold, warm = (command("fit", RATINGS, *options, cache=folder / "jax")[0] for _ in range(2))
    rows = pd.read_csv(folder / "out" / "contrasts.csv").query("parameter == 'location'")
    found = rows.query("column == 'stroking'")[["estimate", "lower", "upper"]].iloc[0]
    theirs = np.quantile(np.load(folder / "peer.npy"), [0.5, 0.025, 0.975])
    note = "`location` rises by {:.2f} ({:.2f} to {:.2f}); in PyMC by {:.2f} ({:.2f} to {:.2f})"
    note = note.format(*found, *theirs)
    yield Line("The ratings' whole command, cold", cold, "PyMC and nutpie", peer, 5, note=note)
    yield Line("The same, warm", warm)
