"""All that the agent makes of one recording of any length, as a table."""

from collections import Counter
from functools import lru_cache

import numpy as np
import pandas as pd

from bodyself.agent.hypotheses import Hypotheses
from bodyself.agent.perception import Mind, follow
from bodyself.errors import InputError

CHUNK = 320  # steps a call, so that one compiled program serves every length


def trace(
    hypotheses: Hypotheses, mind: Mind, times: np.ndarray, signals: np.ndarray
) -> pd.DataFrame:
    """A row for each time but the first, given rising `times` and times × signals."""
    header, choices = _layout(hypotheses.names, hypotheses.signals, hypotheses.states)
    dts, times, signals = np.diff(times), times[1:], signals[1:]
    values, selected = np.empty((len(times), len(header))), np.empty(len(times), np.int8)
    belief = None
    for start in range(0, len(times), CHUNK):
        rows, count = slice(start, start + CHUNK), min(CHUNK, len(times) - start)
        chunk = _padded(signals[rows])[..., None], _padded(dts[rows])
        belief, percepts = follow(mind, *chunk, belief=belief)
        run = {name: each[:count, ..., 0] for name, each in percepts.items()}
        values[rows], selected[rows] = _rows(times[rows], run), run["selected"]
    table = pd.DataFrame(values, columns=header, copy=False)
    table.insert(1, "selected", pd.Categorical.from_codes(selected, dtype=choices))
    return table


@lru_cache(maxsize=16)  # pandas takes about as long over these as the agent over a recording
def _layout(
    names: tuple[str, ...], signals: tuple[str, ...], states: tuple[str, ...]
) -> tuple[pd.Index, pd.CategoricalDtype]:
    """The names of the columns of `_rows`, and the type of `selected`."""
    lambdas = [f"lambda_{signal}" for signal in signals]
    header = ["time", *states, *(f"sd_{state}" for state in states), *lambdas, "free_energy"]
    each = ["weight", "uncertainty", *states, *lambdas, "free_energy"]
    header += [f"{quantity}_{name}" for name in names for quantity in each]
    [(column, count)] = Counter([*header, "selected"]).most_common(1)
    if count > 1:
        raise InputError(
            f"Two columns of the trace would be called {column!r}. Rename a state or a hypothesis."
        )
    return pd.Index(header), pd.CategoricalDtype(names)


def _rows(times: np.ndarray, run: dict[str, np.ndarray]) -> np.ndarray:
    sds = np.sqrt(np.diagonal(run["covariance"], axis1=1, axis2=2))
    own = [times, run["state"], sds, run["log_precision"], run["free_energy"]]
    parts = ("weights", "uncertainties", "states", "log_precisions", "free_energies")
    count = run["weights"].shape[-1]
    return np.column_stack(own + [run[part][..., h] for h in range(count) for part in parts])


def _padded(values: np.ndarray) -> np.ndarray:
    padded = np.zeros((CHUNK, *values.shape[1:]))
    padded[: len(values)] = values
    return padded
