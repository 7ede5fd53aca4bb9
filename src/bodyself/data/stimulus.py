"""The `stimulus` column: the user's own numbers, or else a copy of the delays."""

import numpy as np
import pandas as pd

from bodyself.data.cells import MISSING, distinct, number, numbers, refuse
from bodyself.data.record import Reading


def read_stimulus(table: pd.DataFrame, chosen: bool, reading: Reading) -> None:
    """Make `stimulus` the numeric column of that name, else a copy of the delays."""
    if "stimulus" in table and not chosen and not _mostly_numbers(table["stimulus"]):
        name = reading["roles"].pop("stimulus")
        reading["sources"].pop(name, None)
        reading["renamed"][name] = "stimulus_original"
        table["stimulus_original"] = table.pop("stimulus")
    if "stimulus" in table:
        table["stimulus"] = numbers(table, "stimulus")
        needed = "stimulus"
    elif "delay" in table:
        delay = table["delay"].to_numpy()
        table["stimulus"] = table["delay"]
        reading["roles"]["stimulus"] = "delay"
        reading["delay_summary"] = _summary(delay)
        needed = "delay"
    else:
        return
    if "detected" in table and (empty := np.isnan(table[needed].to_numpy())).any():
        lacking = empty & ~np.isnan(table["detected"].to_numpy())
        problem = "though the row has an answer. Fill it in, or choose rows with --where."
        refuse(table, needed, lacking, problem)


def _mostly_numbers(values: pd.Series) -> bool:
    """True for numbers with a slip among them, which is an error; not for HTML or file names."""
    if pd.api.types.is_numeric_dtype(values):
        return bool(values.notna().any())
    cells = [cell for cell in distinct(values)[1] if cell.casefold() not in MISSING]
    return bool(cells) and 2 * sum(number(cell) is not None for cell in cells) >= len(cells)


def stimulus_is_copy(table: pd.DataFrame, before: list[float]) -> bool:
    """Whether `stimulus` is still the copy of the delays, or the user has put their own there."""
    delay, stimulus = numbers(table, "delay"), numbers(table, "stimulus")
    if np.array_equal(delay, stimulus, equal_nan=True) or np.isclose(
        np.nansum(stimulus), before[2]
    ):
        return True
    if np.isclose(np.nansum(delay), before[2]) or np.isnan(stimulus).all():
        return False
    return before[0] <= np.nanmin(stimulus) and np.nanmax(stimulus) <= before[1]


def _summary(values: np.ndarray) -> list[float]:
    values = np.nan_to_num(values) if np.isnan(values).any() else values
    return [float(each(values)) for each in (np.min, np.max, np.sum)]
