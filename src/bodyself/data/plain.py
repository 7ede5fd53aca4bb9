"""Tables that are not trials, such as recordings, loaded and taken as they stand."""

import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from bodyself.data import files
from bodyself.data.cells import row_index
from bodyself.data.record import Reading
from bodyself.data.request import Request
from bodyself.data.selection import blank_codes, drop_empty, select, wanted_values
from bodyself.errors import InputError
from bodyself.runtime.paths import expanded

Table: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def read_plain(
    data: Table,
    expected: Iterable[str],
    where: Mapping[str, object] | None = None,
    missing: object = None,
    sheet: object = None,
) -> tuple[pd.DataFrame, str, list[str]]:
    """The filled rows of one file or DataFrame, what to call it in a message, and notes.

    The `expected` names help to find the header of a file.
    """
    request = Request({name: name for name in expected}, wanted_values(sheet))
    if isinstance(data, pd.DataFrame):
        table, name = data, "The table"
        if data.index.name is not None and data.index.name not in data:
            table = data.reset_index()
    elif isinstance(data, str | os.PathLike):
        (table, *others), name = files.load(expanded(data), request).values(), str(data)
        if others:
            raise InputError(f"{name}: only one table can be read here. Give --sheet one name.")
        if len(table):
            table.index = row_index([name], np.zeros(len(table), np.int8), table.index)
    else:
        raise InputError(f"A table is a file's name or a DataFrame, not a {type(data).__name__}.")
    if table.empty:
        raise InputError(f"{name} has no rows under its header.")
    header = [str(column).strip() for column in table.columns]
    if twice := [column for column in header if header.count(column) > 1]:
        raise InputError(f"{name}: several columns are called {twice[0]!r}. Rename all but one.")
    if header != list(table.columns):
        table = table.set_axis(header, axis="columns")
    reading = Reading()
    if not isinstance(data, pd.DataFrame):
        table = drop_empty(table, reading)
    if where:
        table = select(table, where, reading)
    if missing is not None:
        table = table.copy()
        blank_codes(table, missing, reading)
    return table, name, request.notes() + reading.decided
