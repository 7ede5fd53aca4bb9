"""Leaving rows and cells out, and counting why."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from bodyself.data.cells import distinct, key, listed, require, text
from bodyself.data.record import FROM_NOWHERE, FROM_PATH, Reading
from bodyself.errors import InputError


def leave_out(table: pd.DataFrame, rows: np.ndarray, reason: str, reading: Reading) -> pd.DataFrame:
    """The table without `rows`, which are counted under `reason`."""
    if rows.all():
        raise InputError(f"No row of the table is left: {reason}.")
    if not rows.any():
        return table
    reading.left_out[reason] = reading.left_out.get(reason, 0) + int(rows.sum())
    return table[~rows]


def drop_empty(table: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """The table without its blank rows, which hold nothing to count."""
    added = reading.roles.get("participant") in (FROM_PATH, FROM_NOWHERE)
    columns = [name for name in table if not (added and name == "participant")]
    blank = np.ones(len(table), dtype=bool)
    # Numeric columns go first: they rule out nearly every row at little cost.
    for name in sorted(columns, key=lambda name: table[name].dtype.kind == "O"):
        if table[name].dtype.kind == "O":
            codes, cells = distinct(table[name].iloc[blank])
            blank[blank] = np.array([not cell for cell in cells])[codes]
        else:
            blank &= table[name].isna().to_numpy()
        if not blank.any():
            return table
    if blank.all():
        raise InputError(f"{table.index[0][0]} has no rows under its header.")
    return table[~blank]


def wanted_values(given: object) -> list[str]:
    """One value or several, as the text of each."""
    if given is None:
        return []
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [text(value) for value in given]
    return [text(given)]


def select(table: pd.DataFrame, where: Mapping[str, object], reading: Reading) -> pd.DataFrame:
    """The rows that hold one of the wanted values in each column of `where`."""
    keep = np.ones(len(table), dtype=bool)
    for name, given in where.items():
        column, wanted = require(table, str(name), reading.sources), wanted_values(given)
        codes, cells = distinct(table[column])
        keys = [key(cell) for cell in cells]
        chosen = np.zeros(len(cells), dtype=bool)
        for value in wanted:
            # 007 and 7 may be two people.
            if column == "participant" and value in cells:
                matches = np.array([cell == value for cell in cells])
            else:
                matches = np.array(keys, dtype=object) == key(value)
            if not matches.any():
                raise InputError(
                    f"No row has {value!r} in column {reading.source(column)!r}. Its values are "
                    f"{listed(sorted(set(cells)), 20)}. Check --where."
                )
            chosen |= matches
        keep &= chosen[codes]
        reading.where[column] = wanted
    return leave_out(table, ~keep, "not selected by --where", reading)


def blank_codes(table: pd.DataFrame, missing: object, reading: Reading) -> None:
    """Empty, in place, the cells with a code such as -999: in the columns given, else in all."""
    if not isinstance(missing, Mapping):
        # Participant 99 is a person.
        missing = dict.fromkeys(table.columns.difference(["participant"], sort=False), missing)
    found = []
    for name, given in missing.items():
        column, wanted = require(table, str(name), reading.sources), wanted_values(given)
        if not wanted:
            continue
        reading.missing = list(dict.fromkeys(reading.missing + wanted))
        values, keys = table[column], set(map(key, wanted))
        codes, cells = distinct(values)
        coded = np.array([key(cell) in keys for cell in cells], bool)[codes]
        if coded.any():
            table[column] = (values.astype(object) if values.dtype == bool else values).mask(coded)
            found.append(f"{coded.sum():,} in {reading.source(column)!r}")
    if reading.missing:
        codes_given, counts = listed(reading.missing, last="or"), ", ".join(found) or "none"
        reading.decided.append(f"Cells with {codes_given} were read as empty: {counts}.")
