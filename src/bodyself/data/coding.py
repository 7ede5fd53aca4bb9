"""Yes/no answers as counts of yes, whatever words or keys stand for them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bodyself.data.cells import MISSING, CellError, distinct, key, listed, numbers, refuse
from bodyself.errors import InputError

YES: set[float | str] = {1.0, "yes", "y", "ja", "oui", "sí", "sì", "si", "wahr", "vrai"}
NO: set[float | str] = {0.0, "no", "n", "nein", "nee", "non", "falsch", "faux"}


def answers(table: pd.DataFrame, column: str) -> np.ndarray:
    """The number of yes answers in each row of a yes/no column, with NaN where there is none."""
    return decode(table, column, [], [])[0]


def trial_counts(table: pd.DataFrame) -> np.ndarray:
    """The number of trials behind each row: 1 without a `trials` column, NaN where it is empty."""
    if "trials" not in table:
        return np.broadcast_to(1.0, len(table))
    trials = numbers(table, "trials")
    bad = (trials < 0) | (trials > np.floor(trials)) | (trials > 2**53)
    refuse(table, "trials", bad, "but a number of trials is a whole number, 0 or more.")
    return trials


def decode(
    table: pd.DataFrame, column: str, yes: Sequence[str], no: Sequence[str]
) -> tuple[np.ndarray, dict[str, Any]]:
    """The counts of yes in a column, and the record of how it was coded."""
    trials = trial_counts(table)
    coding: dict[str, Any] = {"column": column, "counts": False, "yes": [], "no": [], "other": []}
    counted = "trials" in table
    if counted and (trials > 1).any():
        return _counts(table, column, trials, bool(yes or no)), coding | {"counts": True}
    codes, cells = distinct(table[column])
    keys = [key(cell) for cell in cells]
    named = {key(cell) for cell in [*yes, *no]}
    present = dict(zip(keys, cells, strict=True))
    present = {each: cell for each, cell in present.items() if each in named or each not in MISSING}
    if yes or no:
        yes_keys, no_keys = _as_told(present, yes, no, (table.index[0][0], column))
    else:
        yes_keys, no_keys = YES, NO
        odd = np.array([each in present and each not in YES | NO for each in keys], dtype=bool)
        if odd.any():
            refuse(table, column, odd[codes], _ask(present))
    for each, cell in sorted(present.items(), key=lambda item: item[1]):
        coding["yes" if each in yes_keys else "no" if each in no_keys else "other"].append(cell)
    values = np.array(
        [1 if each in yes_keys else 0 if each in no_keys else np.nan for each in keys]
    )
    counts = values.astype(np.float64)[codes]
    if counted:
        refuse(table, column, counts > trials, "which is more than the row's number of trials.")
    return counts, coding


def _ask(present: dict[float | str, str]) -> str:
    values = listed(sorted(present.values()))
    numeric = [each for each in present if isinstance(each, float)]
    if len(numeric) == len(present) and all(0 <= each <= 1 for each in numeric):
        return (
            "which looks like a proportion. Make counts of it, as in --compute trials=20 "
            "--compute 'detected=round(SHARE * trials)'."
        )
    remedy = "Which means yes? Say so with --yes VALUE"
    if len(present) > 2:
        remedy += ", and with --no VALUE which means no; any other then counts as no answer"
        if len(numeric) == len(present):
            remedy += ". If they are counts, name the number of trials with --column trials=NAME"
    return f"which is neither yes nor no. The column's values are {values}. {remedy}."


def _as_told(
    present: dict[float | str, str], yes: Sequence[str], no: Sequence[str], where: tuple[str, str]
) -> tuple[set[float | str], set[float | str]]:
    yes_keys, no_keys = set(map(key, yes)), set(map(key, no))
    if both := [cell for cell in yes if key(cell) in no_keys]:
        raise InputError(f"{listed(both)} cannot be in both --yes and --no.")
    rest = present.keys() - yes_keys - no_keys
    values = f"Its values are {listed(sorted(present.values()))}."
    # A value that nobody gave is harmless only if it cannot be a misspelling of one they did.
    if rest and (absent := [cell for cell in [*yes, *no] if key(cell) not in present]):
        raise CellError(*where, f"never holds {listed(absent)}. {values} Check --yes and --no.")
    if yes and no:
        return yes_keys, no_keys
    if len(rest) > 1 and not rest <= (NO if yes else YES):
        remedy = "Give both --yes and --no; any other value then counts as no answer."
        raise CellError(*where, f"has more than two answers. {values} {remedy}")
    return yes_keys or rest, no_keys or rest


def _counts(table: pd.DataFrame, column: str, trials: np.ndarray, told: bool) -> np.ndarray:
    if told:
        raise InputError(
            "--yes and --no are for single trials, but the column of trials makes each row a "
            "count. If that column is something else, give --column trials=none."
        )
    counts = numbers(table, column)
    problem = (
        "which is not a whole number. Give the number of yes answers, not a proportion or "
        f"percentage, as in --compute '{column}=round(SHARE * trials)'."
    )
    refuse(table, column, counts > np.floor(counts), problem)
    problem = "but a count of yes answers lies between 0 and the row's number of trials."
    refuse(table, column, (counts < 0) | (counts > trials), problem)
    return counts
