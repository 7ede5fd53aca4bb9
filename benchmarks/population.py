"""The hierarchical fit of the speech data, against psignifit's individual fits."""

import pandas as pd

from benchmarks.cohorts import psignifit_seconds
from benchmarks.timing import DATA, SPEECH, Line, command


def run(folder):
    options = ["--model", "psychometric", "--by", "trial_type", "--pool", "--out", folder / "out"]
    for state in ("cold", "warm"):
        seconds, _ = command("fit", DATA / "speech-delay", *SPEECH, *options, cache=folder / "jax")
        shift = pd.read_csv(folder / "out" / "contrasts.csv").iloc[0]
        interval = f"{shift.lower:.1f} to {shift.upper:.1f}"
        note = f"the threshold rises by {shift.estimate:.1f} ms ({interval})"
        peer = "psignifit, 6 tables", 6 * psignifit_seconds()
        yield Line(f"`fit --pool`, {state}", seconds, *peer, 1, note=note)
