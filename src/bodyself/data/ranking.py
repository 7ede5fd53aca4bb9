"""Rows numbered by their distinct values. Whole numbers are counted, which beats hashing them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def ranked(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rank of each value among the distinct ones, and those in order. NaN comes last."""
    codes, possible = _coded(values)
    seen = np.zeros(len(possible), bool)
    seen[codes] = True
    return codes if seen.all() else (np.cumsum(seen) - 1).take(codes), possible[seen]


def distinct_rows(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the rank of its values among the distinct rows; and one row for each rank."""
    group, size = np.zeros(len(columns[0]), np.int64), 1
    for at, column in enumerate(columns):
        # Inputs are often constant, and the stimulus a copy of the delay.
        if _alike(column, column[:1]) or any(_alike(column, each) for each in columns[:at]):
            continue
        codes, possible = _coded(column)
        if size * len(possible) >= 2**62:
            group, found = ranked(group)
            size = len(found)
        if size > 1:
            group *= len(possible)
            codes += group
        group, size = codes, size * len(possible)
    group, found = ranked(group)
    example = np.empty(len(found), np.int64)
    example[group] = np.arange(len(group), dtype=np.min_scalar_type(len(group)))
    return group, example


def _alike(first: np.ndarray, second: np.ndarray) -> bool:
    """The first rows settle most cases."""
    return all((first[:rows] == second[:rows]).all() for rows in (10_000, None))


def _coded(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A new array of codes that rise with the values, and each code's value. Some may be unused."""
    if values.dtype.kind in "if" and len(values):
        low, high = values.min().item(), values.max().item()
        if high - low <= 4 * len(values) and abs(low) < 2**52:  # Neither holds for NaN.
            codes = values.astype(np.int64)
            if values.dtype.kind == "i" or (codes == values).all():
                if low:
                    codes -= int(low)
                return codes, np.arange(int(low), int(high) + 1).astype(values.dtype)
    codes, found = pd.factorize(values, sort=True, use_na_sentinel=False)
    return codes, np.asarray(found)
