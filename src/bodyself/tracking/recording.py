"""A recording: signals against time."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from bodyself.data.cells import find, listed, numbers, refuse, text
from bodyself.data.units import per_second, split_unit
from bodyself.errors import InputError, unknown

# The units that `split_unit` does not know are those that no delay is given in.
_OTHER_UNIT = re.compile(
    r"(?:time(?:stamp)?|[\W_])(ns|nsec|nanos\w*|micros\w*|millis|μs|min\w*|h)$"
)
_TIME = re.compile(r"(time[\W_]?stamp|times?|t)[\W_]*(?:in[\W_])?(\w*)\W*")


def column_of(table: pd.DataFrame, name: str, role: str, column: Mapping[str, str]) -> str:
    """The column that plays a role: as the user chose, else the one of that name."""
    wanted = column.get(role, role)
    found = find(table, wanted)
    if found is None and role == "time" and role not in column:
        alike = [each for each in table.columns if _means_time(each)]
        if len(alike) > 1:
            raise InputError(
                f"{name}: the columns {listed(alike)} could be the time. "
                "Choose with --column time=NAME."
            )
        found = alike[0] if alike else None
    if found is None:
        remedy = "" if role in column else f" Name its column with --column {role}=NAME."
        raise InputError(f"{name}: {unknown('column', wanted, table.columns)}{remedy}")
    return found


def seconds(table: pd.DataFrame, column: str, unit: str | None = None) -> np.ndarray:
    """Times that rise from row to row, in seconds. `unit` overrules that in the header."""
    cells = table[column]
    if cells.dtype.kind in "mM":
        elapsed = cells - cells.min() if cells.dtype.kind == "M" else cells
        times = elapsed.dt.total_seconds().to_numpy(float, na_value=np.nan)
    else:
        times = numbers(table, column) / per_second(unit or _stated_unit(column) or "s")
    refuse(table, column, np.isnan(times), "but every row needs a time. Fill it in.")
    refuse(table, column, np.abs(times) > 1e18, "which is too large for a time. Correct it.")
    steps = np.diff(times, prepend=-np.inf)
    if (steps <= 0).any():
        first = int((steps <= 0).argmax())
        fault = "stands still" if steps[first] == 0 else "runs backwards"
        problem = (
            f"after {text(cells.iloc[first - 1])!r}, so time {fault}. Times must rise from row to "
            "row: correct them, or choose one recording with --where."
        )
        refuse(table, column, steps <= 0, problem)
    return times


def samples(table: pd.DataFrame, name: str, columns: Sequence[str]) -> np.ndarray:
    """The signals in `columns`, rows × signals, with NaN where a cell is empty."""
    if len(table) < 2:
        raise InputError(f"{name} needs at least two rows, as the first only starts the clock.")
    return np.column_stack([numbers(table, column) for column in columns])


def _stated_unit(header: str) -> str:
    other = _OTHER_UNIT.search(header.casefold())
    return other[1] if other else split_unit(header)[1]


def _means_time(header: str) -> bool:
    match = _TIME.fullmatch(header.casefold())
    return match is not None and match[2] in ("", _stated_unit(header))
