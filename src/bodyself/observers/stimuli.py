"""What a table says of its stimuli, for the priors that follow their scale."""

import numpy as np
import pandas as pd

from bodyself.data import numbers
from bodyself.data.ranking import distinct_values


def stimuli(table: pd.DataFrame) -> tuple[np.ndarray, str]:
    """The distinct stimuli in rising order, and their unit if they are the delays."""
    if "stimulus" not in table:
        return np.zeros(1), ""
    tested = numbers(table, "stimulus")
    distinct = distinct_values(tested)
    gaps = bool(np.isnan(distinct).any())
    are_delays = "delay" in table and np.array_equal(tested, table["delay"], equal_nan=gaps)
    distinct = distinct[~np.isnan(distinct)]
    return distinct if len(distinct) else np.zeros(1), "ms" if are_delays else ""
