"""The cells that a tactile table leaves empty because there is nothing to enter."""

import numpy as np
import pandas as pd

from bodyself.data.cells import numbers
from bodyself.data.record import Reading


def fill_absent_stimuli(table: pd.DataFrame, reading: Reading) -> None:
    """Put 0, in place, for the probe of a catch trial and for the texture at rest."""

    def fill(role: str, implied: np.ndarray, meaning: str) -> None:
        values = numbers(table, role)
        empty = np.isnan(values) & implied
        if empty.any():
            table[role] = np.where(empty, 0, values)
            reading["filled"][role] = f"{meaning} ({empty.sum():,} of the rows)"

    if "probe_hz" in table and "intensity" in table:
        catch = (numbers(table, "probe_hz") == 0) | (numbers(table, "intensity") == 0)
        for role in ("probe_hz", "intensity"):
            fill(role, catch, "a catch trial")
    if "texture_hz" in table:
        # A table that writes rest as 0 must mean something else by an empty cell.
        fill("texture_hz", ~(numbers(table, "texture_hz") == 0).any(keepdims=True), "rest")
