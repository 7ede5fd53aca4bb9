"""A user's own codes for a missing value, such as 99 or -999."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bodyself.data.cells import distinct, key, listed, require, source
from bodyself.data.record import Reading
from bodyself.data.selection import wanted_values


def blank_codes(table: pd.DataFrame, missing: object, reading: Reading) -> None:
    """Empty, in place, the cells that hold a code: in the columns given, else in all of them."""
    if isinstance(missing, Mapping):
        by_column = {require(table, str(name)): wanted_values(x) for name, x in missing.items()}
    else:
        # Participant 99 is a person.
        by_column = {name: wanted_values(missing) for name in table if name != "participant"}
    given = [code for codes in by_column.values() for code in codes]
    # After one reading, a column may have gained the number by conversion.
    new = [code for code in dict.fromkeys(given) if code not in reading["missing"]]
    if not new:
        return
    found = []
    for name, wanted in by_column.items():
        codes, cells = distinct(table[name])
        keys = {key(code) for code in wanted if code in new}
        coded = np.array([key(cell) in keys for cell in cells], bool)[codes]
        if coded.any():
            values = table[name]
            table[name] = (values.astype(object) if values.dtype == bool else values).mask(coded)
            found.append(f"{coded.sum():,} in {source(table, name)!r}")
    reading["missing"] += new
    counts = ", ".join(found) or "none"
    reading["decided"].append(f"Cells with {listed(new, last='or')} were read as empty: {counts}.")
