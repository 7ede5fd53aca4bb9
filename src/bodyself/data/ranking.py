"""Rows numbered by their distinct values. Whole numbers are counted, which beats hashing them."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

BLOCK = 2**18  # rows whose working arrays stay in the processor's cache


def blocks(rows: int) -> list[slice]:
    """Parts of a long column, as a working copy of the whole costs more than the arithmetic."""
    return [slice(at, at + BLOCK) for at in range(0, max(rows, 1), BLOCK)]


def factorized(values: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """A code for each row, and the value of each code. The codes may be a view of the column."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes, used = _ranked(values.array.codes)
        names = values.array.categories.tolist()
        return codes, [names[code] if code >= 0 else None for code in used.tolist()]
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "if":
        codes, found = _ranked(values.to_numpy())
        return codes, list(found)
    if isinstance(values.dtype, pd.StringDtype):
        return _factorized_strings(pa.chunked_array(values))
    try:
        codes, found = pd.factorize(np.asarray(values), use_na_sentinel=False)
    except TypeError:  # Cells hold lists, which cannot be hashed.
        return factorized(values.astype("str"))
    return codes, list(found)


def _factorized_strings(strings: pa.ChunkedArray) -> tuple[np.ndarray, list[str | None]]:
    """Labels often come in runs, and comparing neighbours costs less than hashing each."""
    lengths = None
    if len(strings) > BLOCK and _changes(strings[:1000]).to_numpy().mean() < 0.1:
        changes = _changes(strings)
        lengths = np.diff(
            pc.indices_nonzero(changes).to_numpy().astype(int), prepend=-1, append=len(strings) - 1
        )
        strings = pa.chunked_array(strings[:1].chunks + strings[1:].filter(changes).chunks)
    parts = [strings[block] for block in blocks(len(strings))]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        each = (pool.map if len(parts) > 1 else map)(_encoded, parts)
        encoded = pa.chunked_array(each).combine_chunks()
    found = encoded.dictionary.to_pylist()
    codes = encoded.indices.fill_null(len(found)).to_numpy()
    found += [None] * bool(encoded.null_count)
    return codes if lengths is None else np.repeat(codes, lengths), found


def _encoded(strings: pa.ChunkedArray) -> pa.DictionaryArray:
    return strings.dictionary_encode().combine_chunks()


def _changes(strings: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.not_equal(strings[1:], strings[:-1]).fill_null(True)


def distinct_values(values: np.ndarray) -> np.ndarray:
    """As `np.unique`, without a copy of a long column that has few values."""
    return np.unique(np.hstack([np.unique(values[block]) for block in blocks(len(values))]))


def distinct_rows(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the rank of its values among the distinct rows; and one row for each rank."""
    group, example = numbered_rows(columns)
    seen = example >= 0
    return _closed_up(group, seen), example[seen]


def numbered_rows(columns: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """As `distinct_rows`, but some numbers may go unused. Their row is -1."""
    group, size = np.zeros(len(columns[0]), np.int64), 1
    for at, column in enumerate(columns):
        # Inputs are often constant, and the stimulus a copy of the delay.
        if _alike(column, column[:1]) or any(_alike(column, each) for each in columns[:at]):
            continue
        codes, possible = _coded(column)
        if size * len(possible) > len(group):
            codes, possible = _without_gaps(codes, possible)
        if size * len(possible) >= 2**62:
            used, group = np.unique(group, return_inverse=True)
            size = len(used)
        group *= len(possible)
        group += codes
        size *= len(possible)
    if size > 4 * len(group):  # Too many to count, and sorting beats hashing them.
        used, group = np.unique(group, return_inverse=True)
        size = len(used)
    example = np.full(size, -1)
    example[group] = np.arange(len(group))
    return group, example


def _alike(first: np.ndarray, second: np.ndarray) -> bool:
    """The last rows settle most cases."""
    return not len(first) or (first[-1] == second[-1] and bool((first == second).all()))


def _ranked(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rank of each value among the distinct ones, and those in order. NaN comes last."""
    return _without_gaps(*_coded(values))


def _without_gaps(codes: np.ndarray, possible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    seen = _seen(codes, len(possible))
    return _closed_up(codes, seen), possible[seen]


def _coded(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Codes that rise with the values, and each code's value. Only the ends are sure to be used."""
    if values.dtype.kind in "if" and len(values):
        low, high = values.min().item(), values.max().item()
        if high - low <= 4 * len(values) and abs(low) < 2**52:  # Neither holds for NaN.
            whole = values.astype(np.int64, copy=False)
            if values.dtype.kind == "i" or (whole == values).all():
                possible = np.arange(int(low), int(high) + 1).astype(values.dtype)
                return whole - int(low) if low else whole, possible
    codes, found = pd.factorize(values, sort=True, use_na_sentinel=False)
    return codes, np.asarray(found)


def _seen(codes: np.ndarray, size: int) -> np.ndarray:
    return np.ones(size, bool) if size <= 2 else np.bincount(codes, minlength=size) > 0


def _closed_up(codes: np.ndarray, seen: np.ndarray) -> np.ndarray:
    return codes if seen.all() else (np.cumsum(seen) - 1)[codes]
