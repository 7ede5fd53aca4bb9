"""`read`: from what a user brings to the one table that every command works on."""

import copy
import os
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from bodyself.data import limits, sources, units
from bodyself.data.cells import Levels, source, tidy, tidy_labels
from bodyself.data.missing import blank_codes
from bodyself.data.probes import fill_absent_stimuli
from bodyself.data.record import Reading, blank, describe
from bodyself.data.request import Request
from bodyself.data.responses import read_responses, refuse_trial_numbers
from bodyself.data.roles import COMPLEMENT, SYNONYMS
from bodyself.data.selection import drop_empty, select, wanted_values
from bodyself.data.stimulus import read_stimulus, stimulus_is_copy
from bodyself.errors import InputError

Data: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | pd.DataFrame


def read(
    data: Data,
    *,
    column: Mapping[str, str] | None = None,
    where: Mapping[str, object] | None = None,
    yes: object = None,
    no: object = None,
    unit: Mapping[str, str] | None = None,
    missing: object = None,
    sheet: object = None,
) -> pd.DataFrame:
    """Read trials, counts or a design into a table with standard columns.

    `data` is a file, folder or glob, several of those, or a DataFrame. `column` names the column
    for a role, `where` keeps the rows with given values, `yes` and `no` list the answers that mean
    so, and `unit` gives a role's unit. `missing` lists your own codes for a missing value, for all
    columns or by column, and `sheet` chooses the sheets of a workbook or the variables of a MATLAB
    file. `attrs["reading"]` says how the table was understood.
    Reading the result again changes nothing.
    """
    return read_with_people(data, column, where, yes, no, unit, missing, sheet)[0]


def read_with_people(
    data: Data,
    column: Mapping[str, str] | None,
    where: Mapping[str, object] | None,
    yes: object,
    no: object,
    unit: Mapping[str, str] | None,
    missing: object,
    sheet: object,
) -> tuple[pd.DataFrame, Levels]:
    """As `read`, with the `levels` of `participant`, which take long to find again."""
    column = {_role(role): str(name).strip() for role, name in (column or {}).items()}
    unit = {_role(role): units.symbol(_role(role), name) for role, name in (unit or {}).items()}
    wanted = {str(name): wanted_values(values) for name, values in (where or {}).items()}

    reading = blank()
    if isinstance(data, pd.DataFrame):
        reading = reading | copy.deepcopy(data.attrs.get("reading", reading))
        data, column = _reopen(data, column, reading)
    known = set(reading["roles"]) | (set(COMPLEMENT) if reading["coding"].get("column") else set())
    if isinstance(data, pd.DataFrame):
        gathered = sources.from_frame(data, column, reading)
    else:
        paths = [data] if isinstance(data, str | os.PathLike) else list(data)
        gathered = sources.from_files(paths, Request(column, wanted_values(sheet)), reading)
    table, roles = gathered.table, gathered.roles
    # What an earlier reading converted or decoded must not be so again.
    settled = {role for role in known if roles[0].get(role) == role}
    table.attrs = {"reading": {"sources": reading["sources"]}}

    table = select(drop_empty(table, reading), wanted, reading)
    blank_codes(table, missing, reading)
    if "trials" not in column and "trials" not in settled:
        refuse_trial_numbers(table)
    table = read_responses(table, roles, wanted_values(yes), wanted_values(no), settled, reading)
    person, names = tidy_labels(table, "participant")
    where_from = next(iter(reading["files"]), "The table")
    remedy = "Check which column names them, or choose some with --where."
    limits.check(where_from, len(set(names)), limits.PARTICIPANTS, "participants", remedy)
    if "participant" not in column and "participant" not in settled:
        _refuse_row_numbers(table, person)
    units.convert_units(table, roles, person, unit, settled, reading)
    read_stimulus(table, "stimulus" in column, reading)
    fill_absent_stimuli(table, reading)
    if not isinstance(data, pd.DataFrame):
        for name in table:
            if name != "participant" and table[name].dtype.kind == "O":
                table[name] = tidy(table[name]).array

    first = [role for role in SYNONYMS if role in table]
    table = table[first + [name for name in table if name not in first]]
    reading["rows"] = len(table)
    reading["notes"] = describe(reading, list(dict.fromkeys(names)))
    table.attrs = {"reading": reading}
    return table, (person, names)


def _role(name: str) -> str:
    """A standard role in any letter case; a model's own input as typed."""
    name = name.strip()
    return name.casefold() if name.casefold() in SYNONYMS else name


def _reopen(
    table: pd.DataFrame, column: dict[str, str], reading: Reading
) -> tuple[pd.DataFrame, dict[str, str]]:
    """A table that was read before, without what must be derived afresh; and the new choices."""
    roles = reading["roles"]
    column = {
        role: name
        for role, name in column.items()
        if name == role or role not in table or name.casefold() != roles.get(role, "").casefold()
    }
    derived = [COMPLEMENT[role] for role in column if role in COMPLEMENT and role in table]
    if reading["delay_summary"] and "delay" in table and "stimulus" in table:
        if stimulus_is_copy(table, reading["delay_summary"]):
            derived.append("stimulus")
        del roles["stimulus"]
    reading["delay_summary"] = []
    stale = [name for name in derived if roles and name in table and name not in column.values()]
    return table.drop(columns=stale), column


def _refuse_row_numbers(table: pd.DataFrame, person: np.ndarray) -> None:
    """A column called `id` that never repeats within a file numbers trials, not people."""
    name = source(table, "participant")
    if name.casefold() != "id" or "detected" not in table or table["trials"].max() > 1:
        return
    pairs = pd.DataFrame({"file": table.index.codes[0], "person": person})
    if person.max() > 0 and not pairs.duplicated().any():
        raise InputError(
            f"{table.index[0][0]}: column {name!r} differs in every row, so it seems to number the "
            f"trials. Rename it or, if it does name people, give --column participant={name}."
        )
