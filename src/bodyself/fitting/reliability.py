"""Test-retest reliability: how a person's true values correlate when a measurement is repeated."""

import re
from collections.abc import Callable, Hashable

import numpy as np

from bodyself.fitting.conditions import Condition, Measured

COLUMNS = ("reliability", "reliability_lower", "reliability_upper")
_REPEATS = re.compile(
    r"(ses|sess|session|block|run|day|week|visit|repeat|repetition|retest)[\W_]?(n|no|nr|number|id)?"
)


def repeats(column: str) -> bool:
    """Whether its name says that its levels repeat one measurement."""
    return _REPEATS.fullmatch(column.casefold()) is not None


def reliability(own: Measured, effects: Callable[[Condition], np.ndarray]) -> np.ndarray:
    """Draws × conditions: the mean correlation between those that differ only by a repeat.

    Without such a column, all of a group's conditions count. `effects` are draws × independent
    standard normal variables: how far each moves a person's value in a condition.
    """
    repeated = any(map(repeats, own.paired))
    sets: dict[Hashable, list[int]] = {}
    for i, one in enumerate(own.conditions):
        others = [x for name, x in one.levels.items() if repeated and not repeats(name)]
        sets.setdefault((one.group, *others), []).append(i)
    found: dict[int, np.ndarray] = {}
    with np.errstate(invalid="ignore", divide="ignore"):
        for members in sets.values():
            each, count = (effects(own.conditions[i]) for i in members), len(members)
            total = np.asarray(sum(x / np.linalg.norm(x, axis=-1, keepdims=True) for x in each))
            mean = ((total**2).sum(-1) - count) / (count * (count - 1))
            found |= dict.fromkeys(members, mean if count > 1 else np.nan * mean)
    return np.column_stack([found[i] for i in sorted(found)])
