"""The whole numbers from which a rating or a confidence is chosen."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bodyself.data.cells import numbers, refuse
from bodyself.errors import InputError

MOST_LEVELS = 21


def scale_levels(
    table: pd.DataFrame, name: str, stated: Sequence[int], otherwise: str
) -> tuple[int, ...]:
    """Those between the `stated` ends, or else the ends that were used; none without either.

    `otherwise` tells the user what to do with a column that is no such scale.
    """
    values = numbers(table, name) if name in table else np.full(len(table), np.nan)
    used, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    refuse(table, name, values % 1 > 0, f"but a scale has whole numbers. {otherwise}")
    if not stated and not len(used):
        return ()
    low, high = map(int, stated or _without_strays(used, counts))
    problem = (
        f"which is off the scale from {low} to {high}. Give --missing if it stands for no answer, "
        "or state the scale with --scale LOW:HIGH."
    )
    refuse(table, name, (values < low) | (values > high), problem)
    if len(used) == 1:
        raise InputError(
            f"Every {name} is {used[0]:g}, so it says nothing. Check the column and any --where."
        )
    if high - low >= MOST_LEVELS:
        raise InputError(
            f"{name} runs from {low} to {high}: over {MOST_LEVELS} levels. {otherwise}"
        )
    return tuple(range(low, high + 1))


def _without_strays(used: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """Past unused levels, a value is a slip or a code if it is rare for so wide a gap."""
    low, high = 0, len(used) - 1

    def stray(end: int, neighbour: int) -> bool:
        gap, share = abs(used[end] - used[neighbour]), counts[end] / counts.sum()
        return gap > MOST_LEVELS or (gap > 3 and share < 0.2) or (gap > 1 and share < 0.02)

    while high - low > 1 and stray(high, high - 1):
        high -= 1
    while high - low > 1 and stray(low, low + 1):
        low += 1
    return used[low], used[high]
