"""The agent's competing accounts of how states cause signals: y = M x."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from bodyself.data.cells import find, labels, listed, numbers, refuse
from bodyself.data.plain import Table, read_plain
from bodyself.errors import InputError

STATES = ("Ea", "Er", "Et", "Sy")  # strokes on the real and rubber hands, touch, hand position
SIGNALS = ("Av", "Rv", "At", "Py")  # the real and rubber hands seen, touch, position felt
DISTANCE = 0.8
MOST = 32  # states, signals or hypotheses
_KEYS = ("hypothesis", "signal")


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """`mappings[h, i, j]` is the effect of state j on signal i under hypothesis h."""

    names: tuple[str, ...]
    signals: tuple[str, ...]
    states: tuple[str, ...]
    mappings: np.ndarray

    @classmethod
    def of(
        cls,
        mappings: Mapping[str, ArrayLike],
        *,
        signals: Sequence[str] | None = None,
        states: Sequence[str] | None = None,
    ) -> Self:
        """Checked hypotheses from a matrix for each name, with a row for each signal.

        Unless named, the signals are y1, y2, ... and the states x1, x2, ...
        """
        if not isinstance(mappings, Mapping) or not mappings:
            raise InputError("Hypotheses are a dictionary with a matrix for each name.")
        matrices = {str(name): _matrix(str(name), given) for name, given in mappings.items()}
        rows, columns = next(iter(matrices.values())).shape
        signals = [f"y{i + 1}" for i in range(rows)] if signals is None else signals
        states = [f"x{i + 1}" for i in range(columns)] if states is None else states
        for kind, names in [("hypotheses", matrices), ("signals", signals), ("states", states)]:
            if len(names) > MOST:
                raise InputError(f"There are {len(names)} {kind}, but can be at most {MOST}.")
            if len(set(names)) < len(names):
                raise InputError(f"The {kind} need a name each, but are {listed([*names])}.")
        for name, matrix in matrices.items():
            if matrix.shape != (len(signals), len(states)):
                raise InputError(
                    f"The mapping of {name!r} is {matrix.shape[0]} × {matrix.shape[1]}, but needs "
                    f"a row for each of {len(signals)} signals and a column for each of "
                    f"{len(states)} states."
                )
        return cls(tuple(matrices), tuple(signals), tuple(states), np.array([*matrices.values()]))

    @classmethod
    def read(cls, data: Table) -> Self:
        """From a file or DataFrame with the columns `hypothesis`, `signal`, and one a state."""
        table, name, _ = read_plain(data, _KEYS)
        keys = [find(table, key) for key in _KEYS]
        states = [column for column in table.columns if column not in keys]
        if keys[0] is None or keys[1] is None or not states:
            raise InputError(
                f"{name} needs the columns 'hypothesis' and 'signal', then one for each state, "
                f"but has {listed([*table.columns])}."
            )
        for key in (keys[0], keys[1]):
            refuse(table, key, table[key].isna().to_numpy(), "but needs a name in every row.")
        hypothesis, signal = labels(table, keys[0]), labels(table, keys[1])
        repeated = pd.MultiIndex.from_arrays([hypothesis, signal]).duplicated()
        refuse(table, keys[1], repeated, "which this hypothesis has a row for already.")
        remedy = "Every column but 'hypothesis' and 'signal' is a state: correct or remove it."
        effects = np.column_stack([numbers(table, state, remedy) for state in states])
        for state, empty in zip(states, np.isnan(effects).T, strict=True):
            refuse(table, state, empty, "but needs a number. Write 0 for no effect.")
        signals, mappings = list(dict.fromkeys(signal.tolist())), {}
        for each in dict.fromkeys(hypothesis.tolist()):
            rows = dict(zip(signal[hypothesis == each], effects[hypothesis == each], strict=True))
            if lacking := [one for one in signals if one not in rows]:
                raise InputError(
                    f"{name}: the hypothesis {each!r} has no row for the signal {lacking[0]!r}. "
                    "Every hypothesis needs one for each signal."
                )
            mappings[each] = [rows[one] for one in signals]
        return cls.of(mappings, signals=signals, states=states)


def rubber_hand(distance: float = DISTANCE, alpha: float | None = None) -> Hypotheses:
    """The paper's `own` and `rubber` (Eqs 2 and 3) and, given a susceptibility, their `blend`."""
    own, rubber = own_hand(distance), _rubber_hand(distance)
    mappings = {"own": own, "rubber": rubber}
    if alpha is not None:
        mappings["blend"] = blend(distance, expit(alpha))
    return Hypotheses.of(mappings, signals=SIGNALS, states=STATES)


def own_hand(distance: float) -> np.ndarray:
    return np.array([[0.8, 0, 0.2, 0], [0, 1, 0, 0], [-0.3, 0, 0.7, 0], [-distance, 0, 0, 1]])


def _rubber_hand(distance: float) -> np.ndarray:
    return np.array([[0.8, 0, 0.2, 0], [0, 1, 0, 0], [0, -0.3, 0.7, 0], [0, -distance, 0, 1]])


def blend(distance: float, own_share: float) -> np.ndarray:
    """Eq 9, in which `own_share` is logistic(α): a high α means little susceptibility."""
    return own_share * own_hand(distance) + (1 - own_share) * _rubber_hand(distance)


def _matrix(name: str, given: ArrayLike) -> np.ndarray:
    try:
        matrix = np.array(given, float)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(
            f"The mapping of {name!r} must be a matrix of numbers, with a row for each "
            "signal and a column for each state."
        )
    for row, column in np.argwhere(~(np.abs(matrix) < 1e12)):
        raise InputError(
            f"The mapping of {name!r} holds {matrix[row, column]:g} in row {row + 1}, column "
            f"{column + 1}, but needs finite numbers below 1e12."
        )
    return matrix
