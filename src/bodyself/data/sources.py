"""Files or a DataFrame as one table, its columns named by role and its cells not yet judged."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bodyself.data import files
from bodyself.data.cells import INDEX
from bodyself.data.record import FROM_NOWHERE, FROM_PATH, Reading
from bodyself.data.roles import assign, layout
from bodyself.errors import InputError


@dataclass(frozen=True)
class Gathered:
    """The table, and for each file of its index the column that took each role."""

    table: pd.DataFrame
    roles: list[dict[str, str]]


def from_files(
    given: Sequence[str | os.PathLike[str]], column: dict[str, str], reading: Reading
) -> Gathered:
    """All files stacked. Each has its own header, so their names and order may differ."""
    paths, skipped = files.expand(given)
    reading["files"], reading["skipped"] = list(map(str, paths)), list(map(str, skipped))
    parts, roles = [], []
    for path in paths:
        part, part_roles = _name_by_role(files.load(path, column), column, str(path), reading)
        parts.append(part)
        roles.append(part_roles)
    lengths = [len(part) for part in parts]
    if not any(lengths):
        raise InputError(f"{paths[0]} has no rows under its header.")
    # An empty part would turn every numeric column into objects.
    table = pd.concat([part for part in parts if len(part)])
    file = np.repeat(np.arange(len(paths)), lengths)
    table.index = row_index(reading["files"], file, table.index.to_numpy())
    nameless = np.array(["participant" not in each for each in roles])
    if nameless[file].any():
        names = np.array(files.participants(paths), dtype=object)[file]
        table["participant"] = np.where(nameless[file], names, table.get("participant"))
        reading["roles"]["participant"] = FROM_PATH
    return Gathered(table, roles)


def from_frame(frame: pd.DataFrame, column: dict[str, str], reading: Reading) -> Gathered:
    """A user's DataFrame, left as it is. Rows are known by position, unless read from files."""
    if frame.empty:
        raise InputError("The table has no rows.")
    index = frame.index
    if list(index.names) != INDEX:
        index = row_index(["the table"], np.zeros(len(frame), dtype=int), np.arange(len(frame)))
        # groupby leaves the participant and the delay in the index.
        named = [name for name in frame.index.names if name is not None and name not in frame]
        frame = frame.reset_index(named) if named else frame
    frame = frame.set_axis([str(name).strip() for name in frame.columns], axis="columns")
    frame.attrs = {}
    frame.index = index
    table, roles = _name_by_role(frame, column, "The table", reading)
    if "participant" not in roles:
        table["participant"] = "1"
        reading["roles"]["participant"] = FROM_NOWHERE
    return Gathered(table, [roles] * len(index.levels[0]))


def _name_by_role(
    cells: pd.DataFrame, column: dict[str, str], file: str, reading: Reading
) -> tuple[pd.DataFrame, dict[str, str]]:
    header = list(cells.columns)
    roles = assign(header, column, file)
    positions = layout(header, roles)
    # A second reading must not take the columns that the first one added for the user's own.
    recorded = {*reading["roles"], *(("detected", "same", "trials") if reading["notes"] else ())}
    for name, position in positions.items():
        if name in roles:
            if name not in recorded or name != roles[name]:
                reading["roles"][name] = roles[name]
                reading["sources"][roles[name]] = name
        elif name != header[position]:
            reading["renamed"][header[position]] = name
    names = sorted(positions, key=positions.__getitem__)
    if len(names) > len(header):
        cells = cells.iloc[:, [positions[name] for name in names]]
    if names != header:
        cells.columns = names
    return cells, roles


def row_index(names: list[str], file: np.ndarray, row: np.ndarray) -> pd.MultiIndex:
    """The file and row that each row came from, by which messages point to it."""
    levels = [pd.Index(names), pd.RangeIndex(row.max() + 1)]
    return pd.MultiIndex(levels, [file, row], names=INDEX, verify_integrity=False)
