"""The standard responses of a table, and the rows that have none."""

from functools import reduce
from operator import and_

import numpy as np
import pandas as pd

from bodyself.data.cells import MISSING, MISSING_LABEL, distinct, key, numbers, put, refuse, source
from bodyself.data.coding import NO, YES, decode, trial_counts
from bodyself.data.record import Reading
from bodyself.data.roles import COMPLEMENT, RESPONSES
from bodyself.data.selection import leave_out
from bodyself.errors import InputError


def read_responses(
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
        if own is None:
            own = trials - other
        elif len(counts) == 2:
            own = np.where(np.isnan(own), trials - other, own)
        put(table, role, own)
    if "drift" in table:
        table["drift"] = numbers(table, "drift")

    unanswered = np.zeros(len(table), dtype=bool)
    if counts or "drift" in table:
        _refuse_files_without_response(table, roles)
        responses = [table[role].to_numpy() for role in RESPONSES if role in table]
        unanswered = reduce(and_, map(np.isnan, responses))
    if "trials" in table:
        refuse(table, "trials", np.isnan(trials) & ~unanswered, "but the row needs its trials.")
        trials = np.nan_to_num(trials, nan=1)
    put(table, "trials", trials.astype(np.int64))
    if unanswered.any():
        person, names = distinct(table["participant"])
        answered = {names[code] for code in np.flatnonzero(np.bincount(person[~unanswered]))}
        reading["silent"] += sorted(set(names) - answered - MISSING_LABEL - set(reading["silent"]))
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
    lacking = np.array([each.keys().isdisjoint(RESPONSES) for each in roles])
    if lacking.any() and (lacking := lacking[table.index.codes[0]]).any():
        name = next(
            source(table, role) for role in RESPONSES if any(role in each for each in roles)
        )
        raise InputError(
            f"{table.index[int(lacking.argmax())][0]} has no column of responses such as {name!r}, "
            "which other files have. Rename its column, or name only the files with trials."
        )


def refuse_trial_numbers(table: pd.DataFrame) -> None:
    """Trials numbered 1, 2, 3 in a column called `trials` would pass for counts of rare yeses."""
    role = next((role for role in COMPLEMENT if role in table), None)
    if role is None or "trials" not in table or table["trials"].nunique() < 5:
        return
    if set(map(key, distinct(table[role])[1])) <= YES | NO | MISSING:
        name = source(table, "trials")
        raise InputError(
            f"{table.index[0][0]}: column {name!r} seems to number the trials, as each row has one "
            f"answer. Rename it to 'trial' or, if it does count them, give --column trials={name}."
        )
