"""Files or a DataFrame as one table, its columns named by role and its cells not yet judged."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from bodyself.data import bids, files, limits
from bodyself.data.cells import INDEX, listed, row_index, text
from bodyself.data.delimited import read_delimited
from bodyself.data.ranking import factorized
from bodyself.data.record import FROM_NOWHERE, FROM_PATH, Reading
from bodyself.data.request import NoTableError, Request
from bodyself.data.roles import assign, layout
from bodyself.errors import InputError
from bodyself.runtime.paths import expanded


@dataclass(frozen=True)
class Gathered:
    """The table, and for each file of its index the column that took each role."""

    table: pd.DataFrame
    roles: list[dict[str, str]]


def from_files(
    given: Sequence[str | os.PathLike[str]], request: Request, reading: Reading
) -> Gathered:
    """All files stacked. Each has its own header, so their names and order may differ."""
    loaded = _load(given, request, reading)
    paths = [path for path, _ in loaded]
    names = [files.label(*each) for each in loaded]
    named = [
        _name_by_role(cells, request.column, name, reading)
        for name, cells in zip(names, loaded.values(), strict=True)
    ]
    parts, roles = [part for part, _ in named], [each for _, each in named]
    lengths = [len(part) for part in parts]
    if not any(lengths):
        raise InputError(f"{names[0]} has no rows under its header.")
    limits.check_shape(given[0], sum(lengths), len({x for part in parts for x in part.columns}))
    # An empty part would turn every numeric column into objects.
    table = pd.concat([part for part in parts if len(part)])
    file = np.repeat(np.arange(len(parts), dtype=np.min_scalar_type(-len(parts))), lengths)
    table.index = row_index(names, file, table.index)
    nameless = np.array(["participant" not in each for each in roles])
    if nameless[np.flatnonzero(lengths)].any():
        # Several sheets of a workbook are like files in a folder.
        sheets = len(set(paths)) < len(paths)
        places = [path / f"{sheet}.sheet" if sheets and sheet else path for path, sheet in loaded]
        people = np.array(files.participants(places), dtype=object)[file]
        table["participant"] = np.where(nameless[file], people, table.get("participant"))
        reading["roles"]["participant"] = FROM_PATH
    if any(bids.EVENTS.fullmatch(path.name) for path in paths):
        bids.join_participants(table, paths, file, request)
    if len(set(map(files.reader_of, paths))) > 1 and not set(paths) <= _outright(given):
        _refuse_copies(table, paths, file)
    reading["decided"] += request.notes()
    return Gathered(table, roles)


def _outright(given: Sequence[str | os.PathLike[str]]) -> set[Path]:
    return {expanded(item) for item in given}


def _load(
    given: Sequence[str | os.PathLike[str]], request: Request, reading: Reading
) -> dict[tuple[Path, str], pd.DataFrame]:
    """The cells by file and sheet, less the settings and notes that lie among the trials."""
    paths, skipped = files.expand(given)
    outright, rows = _outright(given), 0
    loaded: dict[tuple[Path, str], pd.DataFrame] = {}
    for path in paths:
        if str(path).encode(errors="ignore").decode() != str(path):
            raise InputError(f"The name {str(path)!r} is in an old encoding. Rename the file.")
        stray = path not in outright and len(paths) > 1
        try:
            tables = files.load(path, request)
        except NoTableError:
            if not stray:
                raise
            tables = {}
        if stray and files.reader_of(path) is not read_delimited:
            known = any(request.knows(name) for cells in tables.values() for name in cells.columns)
            tables = tables if known else {}
        skipped += [] if tables else [path]
        loaded |= {(path, sheet): cells for sheet, cells in tables.items()}
        rows += sum(map(len, tables.values()))
        limits.check(given[0], rows, limits.ROWS, "rows")
    if not loaded:
        raise InputError(
            f"No column of {listed(list(map(str, paths)), 3)} takes a role. Name one file to see "
            "its columns, then choose among them with --column."
        )
    reading["files"] = list(dict.fromkeys(str(path) for path, _ in loaded))
    reading["skipped"] = list(map(str, skipped))
    return loaded


def _refuse_copies(table: pd.DataFrame, paths: list[Path], file: np.ndarray) -> None:
    """A folder often holds each person's file and a workbook that merges them."""
    pairs = pd.DataFrame({"person": table["participant"].to_numpy(), "file": file})
    first: dict[str, Path] = {}
    for person, at in pairs.dropna().drop_duplicates().itertuples(index=False):
        other = first.setdefault(text(person), paths[at])
        if files.reader_of(other) is not files.reader_of(paths[at]):
            raise InputError(
                f"Participant {text(person)!r} is in both {other} and {paths[at]}, so one may be a "
                f"copy. Name the files to read, as in '{other.parent / '*'}{other.suffix}'."
            )


def from_frame(frame: pd.DataFrame, column: dict[str, str], reading: Reading) -> Gathered:
    """A user's DataFrame, left as it is. Rows are known by position, unless read from files."""
    if frame.empty:
        raise InputError("The table has no rows.")
    limits.check_shape("The table", *frame.shape)
    index = frame.index
    if list(index.names) != INDEX:
        index = row_index(["the table"], np.zeros(len(frame), np.int8), pd.RangeIndex(len(frame)))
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
    cells: pd.DataFrame, column: Mapping[str, str], file: str, reading: Reading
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
    for role in roles:
        if cells[role].dtype == np.float32:  # Widened as it is, 0.05 would be 0.050000000745.
            codes, found = factorized(cells[role])
            cells[role] = np.array(found).astype(str).astype(float)[codes]
    return cells, roles
