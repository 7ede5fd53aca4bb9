"""The built-in models, and which of them suit a table."""

import pandas as pd

from bodyself.data import find
from bodyself.errors import InputError
from bodyself.model import Builder
from bodyself.observers import (
    curves,
    delay_hmm,
    ownership,
    precision_drift,
    rivals,
    static,
    touch_hmm,
)
from bodyself.observers.stimuli import signed, stimuli

BUILT_IN: dict[str, Builder] = {
    "delay-hmm": delay_hmm.delay_hmm,
    "psychometric": curves.psychometric,
    "gaussian": curves.gaussian,
    "weibull": curves.weibull,
    "touch-hmm": touch_hmm.touch_hmm,
    "bci": static.bci,
    "fixed-criterion": static.fixed_criterion,
    "ownership": ownership.ownership,
    "precision-drift": precision_drift.precision_drift,
    "bias": rivals.bias,
    "fusion": rivals.fusion,
    "separation": rivals.separation,
    "uniform": rivals.uniform,
}

TYPICAL = pd.DataFrame(
    {
        "delay": [0, 250, 500],
        "stimulus": [0, 250, 500],
        "probe_hz": 40,
        "texture_hz": [0, 40, 240],
        "intensity": [0.5, 1, 2],
    }
)
"""The design for which models are described when there is no table."""


def usual_models(table: pd.DataFrame) -> list[str]:
    """The models to fit when the user names none."""
    listed = ", ".join(map(str, table.columns))
    said_same = "same" in table.attrs["reading"]["roles"]
    if "drift" in table and "detected" not in table:
        return ["precision-drift", "ownership"] if "distance" in table else ["ownership"]
    if said_same and ("drift" in table or ("distance" in table and "stimulus" not in table)):
        return ["ownership"]
    if "detected" not in table:
        raise InputError(
            f"No column of answers was found among: {listed}. "
            "Name it with --column detected=COLUMN."
        )
    if find(table, "probe_hz") or find(table, "texture_hz"):
        return ["touch-hmm", "bias", "uniform"]
    if "stimulus" not in table:
        raise InputError(
            f"No column of delays or stimuli was found among: {listed}. "
            "Name it with --column delay=COLUMN or --column stimulus=COLUMN."
        )
    _, unit = stimuli(table)
    # Answers to leads and lags may follow their size (a window) or their sign (an order judgement).
    two_sided = signed(table)
    if said_same:
        return ["bci", "fixed-criterion", *(["psychometric"] if two_sided else []), "bias"]
    if unit != "ms":
        return ["psychometric", "bias"]
    windows = ["bci"] if two_sided else []
    return ["delay-hmm", "psychometric", *windows, "bias", "fusion", "separation"]
