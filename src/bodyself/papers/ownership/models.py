"""Three models put through the same trials. A response that a model cannot give is NaN."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from bodyself.agent.world import RUNS_TOGETHER, STROKES, World
from bodyself.observers.precision_drift import precision_drift
from bodyself.observers.static import bci
from bodyself.papers.ownership.findings import CONDITIONS, USUAL
from bodyself.rubber_hand.illusion import illusion
from bodyself.simulation.simulate import predict

LACKS = {
    "ownership": (),
    # Its noise is in the size of a signal, and nothing jitters the time of a stroke.
    "precision": ("visual_noise",),
    "bci": ("distance", "duration", "stroke_rate", "covered", "wait", "learning", "drift"),
}
RUNS = RUNS_TOGETHER
CM_PER_UNIT = precision_drift(CONDITIONS).parameters["cm_per_unit"].default
CHANCEL = pd.DataFrame({"stimulus": [0, 150, 300, 500]})  # The delays set bci's defaults.


def ownership_curves(values: Mapping[str, float] | None = None) -> pd.DataFrame:
    """`ownership` at its defaults, but for `values`."""
    design, given = CONDITIONS.drop(columns="learning"), dict(values or {})
    learning, blocked = (
        predict("ownership", design, set=one)[["same", "drift"]]
        for one in (given, given | {"learning_rate": 0})
    )
    return CONDITIONS.join(learning.where(CONDITIONS["learning"] == 1, blocked, axis=0))


def bci_curves() -> pd.DataFrame:
    """`bci` at its defaults. Visual noise adds its variance to that of the measurement."""
    model, curves = bci(CHANCEL), _trials("bci")
    for noise, rows in curves.groupby("visual_noise"):
        sigma = math.hypot(model.parameters["sigma"].default or 0, noise)
        found = predict(model, rows[["delay"]], unit={"delay": "ms"}, set={"sigma": sigma})
        curves.loc[rows.index, "same"] = found["same"].to_numpy()
    return curves


def precision_curves(seed: int) -> pd.DataFrame:
    """The model of Novický et al.: `same` is its share of time with the rubber hand selected."""
    curves = _trials("precision")
    for row, trial in curves.iterrows():
        runs = illusion(runs=RUNS, seed=seed, set=_experiment(trial)).summary
        found = runs["rubber_share"].mean(), CM_PER_UNIT * runs["drift"].mean()
        curves.loc[row, ["same", "drift"]] = found
    return curves


def _experiment(trial: pd.Series) -> dict[str, Any]:
    """The paper's opening with the hand in view, and then our trial from the moment of covering."""
    start = World.cover_at
    opening = [stroke for stroke in STROKES if stroke[0] < start]
    times = np.linspace(0, trial.duration, int(trial.duration * trial.stroke_rate), endpoint=False)
    _, seen_on_real_hand, *others = opening[0]
    strokes = [(start + x, seen_on_real_hand * (1 - trial.covered), *others) for x in times]
    asked = start + trial.duration + trial.wait
    return {
        "distance": trial.distance / CM_PER_UNIT,
        "asynchrony": trial.delay / 1000,
        "cover": trial.covered,
        "strokes": opening + strokes,
        # Two lengths serve all trials, since each new one is compiled.
        "duration": start
        + CONDITIONS["duration"].max()
        + CONDITIONS["wait"].max() * (trial.wait > 0),
        # One second is one whole cycle of the stroking.
        **{f"{window}_from": asked - 0.95 for window in ("illusion", "drift")},
        **{f"{window}_to": asked for window in ("illusion", "drift")},
        **({} if trial.learning else {"log_prior_precision[Av]": 10}),
    }


def _trials(model: str) -> pd.DataFrame:
    """The conditions that differ from the usual one only in inputs that a model has."""
    usual = pd.Series({name: USUAL[name] for name in LACKS[model] if name in USUAL})
    return CONDITIONS[(CONDITIONS[usual.index] == usual).all(axis=1)].assign(
        same=np.nan, drift=np.nan
    )
