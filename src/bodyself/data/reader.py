"""`read`: from what a user brings to the one table that every command works on."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from bodyself.data import sources, units
from bodyself.data.cells import (
    MISSING,
    distinct,
    key,
    levels,
    number,
    numbers,
    refuse,
    source,
    text,
    tidy,
)
from bodyself.data.coding import decode, trial_counts
from bodyself.data.record import Reading, blank, describe
from bodyself.data.roles import COMPLEMENT, RESPONSES, SYNONYMS, recognise
from bodyself.data.selection import drop_empty, leave_out, select
from bodyself.errors import InputError

Data = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | pd.DataFrame


def read(
    data: Data,
    *,
    column: Mapping[str, str] | None = None,
    where: Mapping[str, object] | None = None,
    yes: object = None,
    no: object = None,
    unit: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read trials, counts or a design into a table with standard columns.

    `data` is a file, folder or glob, several of those, or a DataFrame. `column` names the column
    for a role, `where` keeps the rows with given values, `yes` and `no` list the answers that mean
    so, and `unit` gives a role's unit. `attrs["reading"]` says how the table was understood.
    Reading the result again changes nothing.
    """
    column = {_role(role): str(name).strip() for role, name in (column or {}).items()}
    unit = {_role(role): units.symbol(_role(role), name) for role, name in (unit or {}).items()}
    wanted = {str(name): _values(values) for name, values in (where or {}).items()}

    reading = blank()
    if isinstance(data, pd.DataFrame):
        reading = copy.deepcopy(data.attrs.get("reading", reading))
        data, column = _reopen(data, column, reading)
    known = set(reading["roles"]) | (set(COMPLEMENT) if reading["coding"].get("column") else set())
    if isinstance(data, pd.DataFrame):
        gathered = sources.from_frame(data, column, reading)
    else:
        paths = [data] if isinstance(data, str | os.PathLike) else list(data)
        gathered = sources.from_files(paths, column, reading)
    table, roles = gathered.table, gathered.roles
    # What an earlier reading converted or decoded must not be so again.
    settled = {role for role in known if roles[0].get(role) == role}
    table.attrs = {"reading": {"sources": reading["sources"]}}

    table = select(drop_empty(table, reading), wanted, reading)
    table = _read_responses(table, roles, _values(yes), _values(no), settled, reading)
    if "trials" not in column and "trials" not in settled:
        _refuse_trial_numbers(table)
    person, names = levels(table, "participant")
    table["participant"] = pd.array(names, dtype="str").take(person)
    _convert_units(table, roles, person, unit, settled, reading)
    _read_stimulus(table, "stimulus" in column, reading)
    if not isinstance(data, pd.DataFrame):
        for name in table:
            if name != "participant" and table[name].dtype.kind == "O":
                table[name] = tidy(table[name]).array

    first = [role for role in SYNONYMS if role in table]
    table = table[first + [name for name in table if name not in first]]
    reading["rows"] = len(table)
    reading["notes"] = describe(reading, list(dict.fromkeys(names)))
    table.attrs = {"reading": reading}
    return table


def _role(name: str) -> str:
    """A standard role in any letter case; a model's own input as typed."""
    name = name.strip()
    return name.casefold() if name.casefold() in SYNONYMS else name


def _values(given: object) -> list[str]:
    if given is None:
        return []
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return [text(value) for value in given] if several else [text(given)]  # type: ignore[attr-defined]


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
        if _stimulus_is_copy(table, reading["delay_summary"]):
            derived.append("stimulus")
        del roles["stimulus"]
    reading["delay_summary"] = []
    stale = [name for name in derived if roles and name in table and name not in column.values()]
    return table.drop(columns=stale), column


def _summary(values: np.ndarray) -> list[float]:
    return [float(each(values)) for each in (np.nanmin, np.nanmax, np.nansum)]


def _stimulus_is_copy(table: pd.DataFrame, before: list[float]) -> bool:
    """Whether `stimulus` is still the copy of the delays, or the user has put their own there."""
    delay, stimulus = numbers(table, "delay"), numbers(table, "stimulus")
    if np.array_equal(delay, stimulus, equal_nan=True) or np.isclose(
        np.nansum(stimulus), before[2]
    ):
        return True
    if np.isclose(np.nansum(delay), before[2]) or np.isnan(stimulus).all():
        return False
    return before[0] <= np.nanmin(stimulus) and np.nanmax(stimulus) <= before[1]


def _read_responses(
    table: pd.DataFrame,
    roles: list[dict[str, str]],
    yes: list[str],
    no: list[str],
    settled: set[str],
    reading: Reading,
) -> pd.DataFrame:
    """The table with `detected`, `same`, `drift` and `trials` as numbers, less unanswered rows."""
    trials = trial_counts(table)
    counts = {}
    for role in [role for role in COMPLEMENT if role in table]:
        if role in settled:
            _refuse_new_coding(reading, yes, no)
            counts[role] = decode(table, role, [], [])[0]
        else:
            counts[role], reading["coding"] = decode(table, role, yes, no)
    if not counts and (yes or no):
        reading["coding"] = {"column": None, "yes": yes, "no": no}
    if len(counts) == 2:
        problem = (
            f"which is not the opposite of {source(table, 'same')!r}. Say which of the two to use, "
            f"as in --column same={source(table, 'same')}."
        )
        refuse(table, "detected", abs(counts["detected"] + counts["same"] - trials) > 0, problem)
    for role in COMPLEMENT if counts else ():
        own, other = counts.get(role), counts.get(COMPLEMENT[role], np.nan)
        table[role] = (
            trials - other if own is None else np.where(np.isnan(own), trials - other, own)
        )
    if "drift" in table:
        table["drift"] = numbers(table, "drift")

    unanswered = np.zeros(len(table), dtype=bool)
    if counts or "drift" in table:
        _refuse_files_without_response(table, roles)
        responses = [table[role].to_numpy() for role in RESPONSES if role in table]
        unanswered = np.logical_and.reduce([np.isnan(values) for values in responses])
    if "trials" in table:
        refuse(table, "trials", np.isnan(trials) & ~unanswered, "but the row needs its trials.")
    table["trials"] = np.nan_to_num(trials, nan=1).astype(np.int64)
    table = leave_out(table, unanswered, "no answer", reading)
    return leave_out(table, table["trials"].to_numpy() == 0, "no trials", reading)


def _refuse_new_coding(reading: Reading, yes: list[str], no: list[str]) -> None:
    for side, values in (("yes", yes), ("no", no)):
        if values and not set(map(key, reading["coding"][side])) <= set(map(key, values)):
            raise InputError(
                f"The answers in this table have been decoded already. Give {side}= when you "
                "read the original data."
            )


def _refuse_files_without_response(table: pd.DataFrame, roles: list[dict[str, str]]) -> None:
    """All of such a file would otherwise pass for trials that were not answered."""
    lacking = np.array([each.keys().isdisjoint(RESPONSES) for each in roles])[table.index.codes[0]]
    if lacking.any():
        name = next(
            source(table, role) for role in RESPONSES if any(role in each for each in roles)
        )
        raise InputError(
            f"{table.index[int(lacking.argmax())][0]} has no column of responses such as {name!r}, "
            "which other files have. Rename its column, or name only the files with trials."
        )


def _refuse_trial_numbers(table: pd.DataFrame) -> None:
    """Trials numbered 1, 2, 3 in a column called `trials` would pass for counts of rare yeses."""
    trials = table["trials"].to_numpy()
    if trials.max() < 5 or "detected" not in table:
        return
    if min(table["detected"].max(), table["same"].max()) <= 1 and len(pd.unique(trials)) >= 5:
        name = source(table, "trials")
        raise InputError(
            f"{table.index[0][0]}: column {name!r} seems to number the trials, as no row has more "
            f"than one yes. Rename it to 'trial' or, if it does count, give --column trials={name}."
        )


def _convert_units(
    table: pd.DataFrame,
    roles: list[dict[str, str]],
    person: np.ndarray,
    unit: dict[str, str],
    settled: set[str],
    reading: Reading,
) -> None:
    if absent := [role for role in unit if role not in table]:
        raise InputError(
            f"--unit is given for {absent[0]}, but the table has no such column. "
            f"Name it with --column {absent[0]}=NAME."
        )
    if "stimulus" in unit:
        reading["units"]["stimulus"], reading["units_from"]["stimulus"] = unit["stimulus"], "--unit"
    file = table.index.codes[0]
    for role in [role for role in units.FACTORS if role in table]:
        if role in settled and role in reading["units"]:
            own = next(iter(units.FACTORS[role]))
            if unit.get(role, own) not in (own, reading["units"][role]):
                raise InputError(
                    f"The {role} in this table is in {own} already. Give unit= when you read the "
                    "original data."
                )
            table[role] = numbers(table, role)
            continue
        found = [unit.get(role) or _header_unit(role, each.get(role, "")) for each in roles]
        origin = "--unit" if role in unit else "the header" if any(found) else "their size"
        if role != "delay" and not any(found):
            continue
        values = numbers(table, role)
        if role == "delay":
            found = units.judge_delays(table, values, person, found, trusted=role in unit)
        table[role] = units.convert(values, role, found, file)
        reading["units"][role] = ", ".join(sorted(set(found) - {""}))
        reading["units_from"][role] = origin


def _header_unit(role: str, name: str) -> str:
    stated = recognise(name)[1]
    remedy = f" It stands in the header {name!r}: convert the column, or give --unit {role}=UNIT."
    return units.symbol(role, stated, remedy) if stated else ""


def _read_stimulus(table: pd.DataFrame, chosen: bool, reading: Reading) -> None:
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
        table["stimulus"] = delay
        reading["roles"]["stimulus"] = "delay"
        reading["delay_summary"] = _summary(np.nan_to_num(delay))
        needed = "delay"
    else:
        return
    if "detected" in table:
        lacking = np.isnan(table[needed].to_numpy()) & ~np.isnan(table["detected"].to_numpy())
        problem = "though the row has an answer. Fill it in, or choose rows with --where."
        refuse(table, needed, lacking, problem)


def _mostly_numbers(values: pd.Series) -> bool:
    """True for numbers with a slip among them, which is an error; not for HTML or file names."""
    if pd.api.types.is_numeric_dtype(values):
        return bool(values.notna().any())
    cells = [cell for cell in distinct(values)[1] if cell.casefold() not in MISSING]
    return bool(cells) and 2 * sum(number(cell) is not None for cell in cells) >= len(cells)
