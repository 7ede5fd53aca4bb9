"""The inputs of a table: which column serves for each, and what its empty cells mean."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bodyself.data.cells import listed, mostly_numbers, numbers, refuse
from bodyself.data.record import Reading
from bodyself.data.roles import unused
from bodyself.data.rules import Rule, Rules
from bodyself.errors import InputError


def choose_inputs(
    table: pd.DataFrame, rules: Rules, chosen: Collection[str], reading: Reading
) -> dict[str, Rule]:
    """The inputs that the table has, with each one's `otherwise` where it cannot serve itself.

    The user has `chosen` some. Columns that end up without a role are renamed in place.
    """
    inputs = dict(rules.inputs)
    for role, rule in rules.inputs.items():
        if not (other := rule.otherwise):
            continue
        if role in table and other in table and table[role].equals(table[other]):
            del table[role]
        elif role in table and role not in chosen and not mostly_numbers(table[role]):
            reading.renamed[reading.release(role)] = f"{role}_original"
            _rename(table, role, f"{role}_original")
        elif role in table and role not in chosen and other in table and table[other].nunique() > 1:
            names = [reading.source(role), reading.source(other)]
            raise InputError(
                f"{table.index[0][0]}: the columns {listed(names)} could both be the {role}. "
                f"Choose with --column {role}={names[0]!r} or --column {role}={names[1]!r}."
            )
        if role not in table and other in table:
            reading.roles[role] = other
            empties = {name: getattr(rule, name) for name in ("empty", "empty_if", "empty_means")}
            inputs.setdefault(other, replace(rules.by_role[other], **empties))
    for role in rules.spare.keys() & reading.roles.keys() - inputs.keys():
        _rename(table, role, reading.release(role))
    return {role: rule for role, rule in inputs.items() if role in table}


def _rename(table: pd.DataFrame, old: str, new: str) -> None:
    new = unused(new, table.columns.drop(old))
    table.columns = [new if name == old else name for name in table]


def fill_empty(table: pd.DataFrame, inputs: Mapping[str, Rule], reading: Reading) -> None:
    """Put in, in place, what the models take an empty cell to mean."""
    for role, rule in inputs.items():
        if rule.empty is None or np.isnan(rule.empty):
            continue
        values = numbers(table, role)
        empty = np.isnan(values) & (rule.empty_if(table) if rule.empty_if else True)
        if empty.any():
            table[role] = np.where(empty, rule.empty, values)
            meaning = f": {rule.empty_means}" if rule.empty_means else ""
            reading.filled[role] = f"{rule.empty:g}{meaning} ({empty.sum():,} of the rows)"


def refuse_empty(table: pd.DataFrame, inputs: Mapping[str, Rule]) -> None:
    """An answer is of no use without the inputs that a model cannot do without."""
    problem = "though the row has an answer. Fill it in, or choose rows with --where."
    for role, rule in inputs.items():
        if rule.empty is None and rule.default is None:
            refuse(table, role, np.isnan(numbers(table, role)), problem)
