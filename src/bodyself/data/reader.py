"""From the cells that a user brings to the columns that some models ask for."""

from collections.abc import Mapping
from copy import deepcopy

import pandas as pd

from bodyself.data import limits
from bodyself.data.cells import as_labels, tidy
from bodyself.data.inputs import choose_inputs, fill_empty, refuse_empty
from bodyself.data.measures import measure
from bodyself.data.record import Reading, describe
from bodyself.data.responses import (
    answered,
    decode_answers,
    refuse_files_without,
    refuse_trial_numbers,
)
from bodyself.data.rules import Rules
from bodyself.data.selection import blank_codes, drop_empty, select, wanted_values
from bodyself.data.sources import Data as Data
from bodyself.data.sources import Loaded, stack
from bodyself.errors import InputError, unknown


def interpret(
    loaded: Loaded,
    rules: Rules,
    *,
    where: Mapping[str, object] | None = None,
    yes: object = None,
    no: object = None,
    unit: Mapping[str, str] | None = None,
    missing: object = None,
) -> tuple[pd.DataFrame, Reading]:
    """The table with the columns of `rules` found, checked and converted, and how that was done.

    The options are those of `bodyself.read`.
    """
    reading = deepcopy(loaded.reading)
    chosen = {rules.spelt(role): name for role, name in loaded.request.column.items()}
    unit = {rules.spelt(role): name for role, name in (unit or {}).items()}
    table, roles = stack(loaded, chosen, rules, reading)
    with reading.own_names():
        table = select(drop_empty(table, reading), where or {}, reading)
        blank_codes(table, missing, reading)

        answers = [x for x, rule in rules.responses.items() if rule.kind == "yes/no" and x in table]
        if "trials" not in chosen:
            refuse_trial_numbers(table, answers, reading.source("trials"))
        decode_answers(table, rules.responses, wanted_values(yes), wanted_values(no), reading)
        refuse_files_without(table, rules.responses, roles)
        table = answered(table, rules.responses, reading)

        table["participant"] = as_labels(table, "participant")
        people = list(table["participant"].unique())
        remedy = "Check which column names them, or choose some with --where."
        subject = next(iter(reading.files), "The table")
        limits.check(subject, len(people), limits.PARTICIPANTS, "participants", remedy)
        if answers and "participant" not in chosen:
            _refuse_row_numbers(table, reading.source("participant"))

        inputs = choose_inputs(table, rules, chosen, reading)
        responses = {role: rule for role, rule in rules.responses.items() if role in table}
        measured = inputs | {x: rule for x, rule in responses.items() if rule.measured}
        _refuse_idle_units(unit, measured, rules)
        for role, rule in measured.items():
            stated = [rules.recognise(each.get(role, "")) for each in roles]
            headers = [found if named == role else "" for named, found in stated]
            measure(table, role, rule, headers, unit.get(role, ""), reading)
        fill_empty(table, inputs, reading)
        if responses:
            refuse_empty(table, inputs)

    for name in table.columns.drop("participant") if reading.files else ():
        if table[name].dtype.kind == "O":
            table[name] = tidy(table[name])
    reading.rows = len(table)
    reading.notes = describe(reading, people, {x: rule.unit for x, rule in measured.items()})
    return table[["participant", *table.columns.drop("participant")]], reading


def _refuse_idle_units(
    unit: Mapping[str, str], measured: Mapping[str, object], rules: Rules
) -> None:
    known = [role for role, rule in rules.by_role.items() if rule.measured]
    for role in unit.keys() - measured.keys():
        if role not in known:
            raise unknown("column with a unit", role, known)
        raise InputError(
            f"--unit is given for {role}, but the table has no such column. "
            f"Name it with --column {role}=NAME."
        )


def _refuse_row_numbers(table: pd.DataFrame, name: str) -> None:
    """A column called `id` that never repeats within a file numbers trials, not people."""
    if name.casefold() != "id" or table["trials"].max() > 1:
        return
    pairs = pd.DataFrame({"file": table.index.codes[0], "person": table["participant"].array})
    if pairs["person"].nunique() > 1 and not pairs.duplicated().any():
        raise InputError(
            f"{table.index[0][0]}: column {name!r} differs in every row, so it seems to number the "
            f"trials. Rename it or, if it does name people, give --column participant={name}."
        )
