"""Tables that are not trials, such as recordings: loaded as `read` does, but taken as they stand.

`read` would rescale a signal called `lag`, and drop the rows where one called `drift` is empty.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from bodyself.data import files
from bodyself.data.record import blank
from bodyself.data.selection import drop_empty, select, wanted_values
from bodyself.data.sources import row_index
from bodyself.errors import InputError

Table: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def read_plain(
    data: Table, expected: Iterable[str], where: Mapping[str, object] | None = None
) -> tuple[pd.DataFrame, str]:
    """The filled rows of one file or DataFrame, and what to call it in a message.

    The `expected` names help to find the header of a file.
    """
    if isinstance(data, pd.DataFrame):
        table, name = data, "The table"
        if data.index.name is not None and data.index.name not in data:
            table = data.reset_index()
    elif isinstance(data, str | os.PathLike):
        table, name = files.load(Path(data).expanduser(), {x: x for x in expected}), str(data)
        if len(table):
            table.index = row_index([name], np.zeros(len(table), int), table.index.to_numpy())
    else:
        raise InputError(f"A table is a file's name or a DataFrame, not a {type(data).__name__}.")
    if table.empty:
        raise InputError(f"{name} has no rows under its header.")
    header = [str(column).strip() for column in table.columns]
    if twice := [column for column in header if header.count(column) > 1]:
        raise InputError(f"{name}: several columns are called {twice[0]!r}. Rename all but one.")
    if header != list(table.columns):
        table = table.set_axis(header, axis="columns")
    reading = blank()
    if not isinstance(data, pd.DataFrame):
        table = drop_empty(table, reading)
    if where:
        wanted = {str(column): wanted_values(values) for column, values in where.items()}
        table = select(table, wanted, reading)
    return table, name
