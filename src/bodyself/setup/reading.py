"""Reading a table for some models, which may themselves be built from that table."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from bodyself.data import find, numbers
from bodyself.data.coding import answers
from bodyself.data.reader import Data, interpret
from bodyself.data.record import Reading
from bodyself.data.rules import Rules
from bodyself.data.sources import load
from bodyself.errors import InputError
from bodyself.model import Model
from bodyself.observers import ANY, CURVE, usual_columns, usual_models
from bodyself.observers.columns import STANDARD
from bodyself.options import READING, as_list, checked, in_groups
from bodyself.runtime.scope import in_scope
from bodyself.setup.naming import Named, build, declared
from bodyself.setup.rules import combined


def read(
    data: Data, *, models: Named | Sequence[Named] | None = None, **options: Any
) -> pd.DataFrame:
    """Read trials, counts or a design into a table with the columns that some models read.

    `data` is a file, folder or glob, several of those, or a DataFrame. `models` are those that
    `fit` would choose, unless named. The options are those of the manual's "Reading data", such as
    `column`, `where`, `path`, `wide` and `compute`. `attrs["reading"]` says how the table was
    understood.
    """
    given = checked(options, READING)
    # Reading alone needs no JAX, and so may be done in a forked worker.
    table, reading = (in_scope(read_for) if models else read_for)(data, as_list(models), {}, given)
    if given.keys() & {"yes", "no"} and not reading.coding:
        raise InputError(
            "yes= and no= found no column of answers. Name it with column={'detected': NAME}, or "
            "name its model with models=."
        )
    table.attrs = {"reading": asdict(reading)}
    return table


def read_for(
    data: Data,
    named: Sequence[Named],
    settings: Mapping[str, float],
    given: Mapping[str, Any],
    numeric: Sequence[str] = (),
) -> tuple[pd.DataFrame, Reading]:
    """The table under the rules of the `named` models, or else of those that suit its header.

    Where a file has both codes and labels, the `numeric` columns keep their codes.
    """
    options = {x.name: given[x.name] for x in in_groups(READING) if x.name in given}
    known = [declared(one) for one in named]
    own = [one for one in known if one is not None]
    # These names only help to find the header, or the trials among other variables.
    hints = combined([Rules(CURVE.inputs) if own and all(known) else ANY])
    hinted = combined(own)
    vocabulary = Rules(hinted.inputs, hinted.responses, hints.by_role | dict(hinted.spare))
    loaded = load(data, vocabulary, options, numeric)

    # A standard measure that the user gives a column or a unit is read, whichever the models are.
    typed = {
        name.strip().casefold() for name in [*options.get("column", ()), *options.get("unit", ())]
    }
    asked = {x: STANDARD[x] for x in STANDARD if x in typed and STANDARD[x].kind == "continuous"}

    def under(*each: Model | Rules) -> tuple[pd.DataFrame, Reading]:
        rules = combined(each)
        # With a default, a column that no model needs may have empty cells.
        others = {
            name: rule if name in rules.spare else replace(rule, default=0)
            for name, rule in asked.items()
            if name not in rules.inputs and name not in rules.responses
        }
        return interpret(loaded, combined([rules, Rules(others)]))

    def first_look(builder: Named) -> Model:
        """A user's builder must run before its columns are known. Standard ones are a guess."""
        with suppress(InputError):
            return build(builder, as_seen(under(usual)[0], settings))
        plain = replace(loaded, options={x: options[x] for x in options.keys() - {"unit"}})
        try:
            return build(builder, as_seen(interpret(plain, Rules())[0], settings))
        except InputError:
            under(usual)  # A fault in the table tells more than a builder's missing column.
            raise

    usual = usual_columns({*loaded.roles(), *settings})
    each = [rules or first_look(one) for one, rules in zip(named, known, strict=True)]
    return under(*each or [usual])


def suited(table: pd.DataFrame, settings: Mapping[str, float]) -> list[str]:
    """The models to use when none is named."""
    return usual_models(_with_settings(table, settings))


def as_seen(table: pd.DataFrame, settings: Mapping[str, float]) -> pd.DataFrame:
    """The table as a builder gets it, with the inputs of `set` and columns' other names."""
    seen = _with_settings(table, settings)
    for name, rule in STANDARD.items():
        if name not in seen and rule.otherwise in seen:
            seen[name] = seen[rule.otherwise]
        elif name not in seen and rule.complement in seen and seen[rule.complement].dtype == float:
            seen[name] = seen["trials"] - seen[rule.complement]
    return seen


def _with_settings(table: pd.DataFrame, settings: Mapping[str, float]) -> pd.DataFrame:
    return table.assign(**{name: x for name, x in settings.items() if not find(table, name)})


def yes_counts(table: pd.DataFrame, name: str, complement: str) -> np.ndarray | None:
    """A response's count of yes in each row, or NaN. None if the table has neither column."""
    if column := find(table, name):
        return answers(table, column)
    if complement in table:
        return table["trials"].to_numpy() - answers(table, complement)
    return None


def stimulus_of(table: pd.DataFrame, reading: Reading) -> np.ndarray:
    """Each row's stimulus as the curves would read it, or else 0.

    It identifies a data set whichever models were fitted, so a column that cannot be read is none.
    """
    if "stimulus" not in reading.roles:
        unit = {"delay": "ms"} if "delay" in reading.units else {}
        rules = combined([Rules({name: STANDARD[name] for name in ("stimulus", *unit)})])
        with suppress(InputError):
            loaded = load(table.reset_index(drop=True), rules, {"unit": unit})
            table, reading = interpret(loaded, rules)
    if "stimulus" not in reading.roles:
        return np.zeros(len(table))
    return np.nan_to_num(numbers(table, "stimulus" if "stimulus" in table else "delay"))
