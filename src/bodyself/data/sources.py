"""Files or a DataFrame as one table, its columns named by role and its cells not yet judged."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from bodyself.data import bids, files, limits
from bodyself.data.cells import INDEX, listed, mostly_numbers, row_index, text
from bodyself.data.delimited import read_delimited
from bodyself.data.record import FROM_NOWHERE, FROM_PATH, Reading
from bodyself.data.request import NoTableError, Request
from bodyself.data.roles import assign, layout
from bodyself.data.rules import Rule, Rules
from bodyself.data.selection import wanted_values
from bodyself.errors import InputError
from bodyself.runtime.paths import expanded

Data: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | pd.DataFrame


@dataclass(frozen=True)
class Loaded:
    """Cells under their own headers: a DataFrame, or a table for each file and sheet."""

    tables: list[pd.DataFrame]
    places: list[tuple[Path, str]]
    outright: bool  # whether the user named every file
    request: Request
    reading: Reading

    def roles(self) -> set[str]:
        """The roles that some column may take."""
        found = set(self.request.column)
        for table in self.tables:
            for name, values in table.items():
                role, rule = self.request.role(name), self.request.rule(name)
                if rule and (not rule.otherwise or mostly_numbers(values)):
                    found.add(role)
        return found


def load(data: Data, rules: Rules, column: Mapping[str, str], sheet: object) -> Loaded:
    """The cells of the data. The names in `rules` help to tell a table from what surrounds it."""
    # A request may go to another process, which should not have to import the models.
    plain = {
        role: Rule(x.kind, synonyms=x.synonyms, otherwise=x.otherwise, guess_unit=x.guess_unit)
        for role, x in rules.by_role.items()
    }
    column = {rules.spelt(role): str(name).strip() for role, name in column.items()}
    request, reading = Request(column, wanted_values(sheet), Rules(plain)), Reading()
    if isinstance(data, pd.DataFrame):
        reading.repeated = list(data.index.names) == INDEX
        return Loaded([_indexed(data)], [], True, request, reading)
    given = [data] if isinstance(data, str | os.PathLike) else list(data)
    found = _load(given, request, reading)
    tables, outright = list(found.values()), {path for path, _ in found} <= _outright(given)
    if not any(map(len, tables)):
        raise InputError(f"{files.label(*next(iter(found)))} has no rows under its header.")
    limits.check_shape(given[0], sum(map(len, tables)), len({x for each in tables for x in each}))
    reading.decided += request.notes()
    return Loaded(tables, list(found), outright, request, reading)


def stack(
    loaded: Loaded, column: Mapping[str, str], rules: Rules, reading: Reading
) -> tuple[pd.DataFrame, list[dict[str, str]]]:
    """One table, and for each file of its index the column that took each role.

    Each file has its own header, so their names and order may differ.
    """
    if not loaded.places:
        table, own = _name_by_role(loaded.tables[0], column, rules, "The table", reading)
        if "participant" not in own:
            table["participant"], reading.roles["participant"] = "1", FROM_NOWHERE
        return table, [own] * len(table.index.levels[0])
    paths = [path for path, _ in loaded.places]
    names = [files.label(*each) for each in loaded.places]
    named = [
        _name_by_role(cells, column, rules, name, reading)
        for name, cells in zip(names, loaded.tables, strict=True)
    ]
    parts, roles = [part for part, _ in named], [each for _, each in named]
    lengths = [len(part) for part in parts]
    # An empty part would turn every numeric column into objects.
    table = pd.concat([part for part in parts if len(part)])
    file = np.repeat(np.arange(len(parts)), lengths)
    table.index = row_index(names, file, table.index)
    nameless = np.array(["participant" not in each for each in roles])
    if nameless[np.flatnonzero(lengths)].any():
        # Several sheets of a workbook are like files in a folder.
        sheets = len(set(paths)) < len(paths)
        places = [path / f"{x}.sheet" if sheets and x else path for path, x in loaded.places]
        people = np.array(files.participants(places), dtype=object)[file]
        table["participant"] = np.where(nameless[file], people, table.get("participant"))
        reading.roles["participant"] = FROM_PATH
    if any(bids.EVENTS.fullmatch(path.name) for path in paths):
        request = replace(loaded.request, decided={})
        bids.join_participants(table, paths, file, request)
        reading.decided += request.notes()
    if len(set(map(files.reader_of, paths))) > 1 and not loaded.outright:
        _refuse_copies(table, paths, file)
    return table, roles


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
    reading.files = list(dict.fromkeys(str(path) for path, _ in loaded))
    reading.skipped = list(map(str, skipped))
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


def _indexed(frame: pd.DataFrame) -> pd.DataFrame:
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
    return frame.set_axis(index)


def _name_by_role(
    cells: pd.DataFrame, column: Mapping[str, str], rules: Rules, file: str, reading: Reading
) -> tuple[pd.DataFrame, dict[str, str]]:
    header = list(cells.columns)
    roles = assign(header, column, rules, file)
    positions = layout(header, roles, rules)
    for name, position in positions.items():
        if name in roles:
            reading.roles[name] = roles[name]
            if reading.sources.get(roles[name]) != roles[name]:
                reading.sources[roles[name]] = name
        elif name != header[position]:
            reading.renamed[header[position]] = name
    cells = cells.iloc[:, list(positions.values())].set_axis(list(positions), axis="columns")
    for role in roles:
        if cells[role].dtype == np.float32:  # Widened as it is, 0.05 would be 0.050000000745.
            codes, found = pd.factorize(cells[role].to_numpy(), use_na_sentinel=False)
            cells[role] = found.astype(str).astype(float)[codes]
    return cells, roles
