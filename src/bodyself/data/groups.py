"""Rows grouped by their labels, in an order that does not depend on that of the rows."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bodyself.data.cells import levels, number

_DIGITS = re.compile(r"\d+")


def grouped(table: pd.DataFrame, columns: Sequence[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """The number of each row's group, and each group's labels as text."""
    if not columns:
        return np.zeros(len(table), np.int64), pd.DataFrame(index=range(1))
    ranks, ordered = [], []
    for column in columns:
        codes, labels = levels(table, column)
        ordered.append(sorted(dict.fromkeys(labels), key=natural))
        ranks.append(pd.Index(ordered[-1]).get_indexer(labels)[codes])
    group, example = distinct_rows(ranks)
    named = zip(columns, ordered, ranks, strict=True)
    found = {column: pd.array(labels, "str")[rank[example]] for column, labels, rank in named}
    return group, pd.DataFrame(found)


def natural(label: str) -> tuple[float, str, str]:
    """A sort key by which -2 comes before 1, p2 before p10, and numbers before words."""
    value = number(label)
    padded = _DIGITS.sub(lambda digits: digits[0].zfill(20), label.casefold())
    return np.inf if value is None else value, padded, label


def distinct_rows(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the rank of its values among the distinct rows; and one row for each rank."""
    rank = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes, values = pd.factorize(column, sort=True, use_na_sentinel=False)
        if len(values) > 1:
            rank = pd.factorize(rank * len(values) + codes, sort=True)[0]
    example = np.zeros(rank.max(initial=-1) + 1, np.int64)
    example[rank] = np.arange(len(rank))
    return rank, example
