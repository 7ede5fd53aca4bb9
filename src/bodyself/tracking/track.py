"""`track`: the precision agent on recorded signals."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bodyself.agent.evidence import Tracker
from bodyself.agent.hypotheses import SIGNALS, Hypotheses, rubber_hand
from bodyself.data.cells import find, listed
from bodyself.data.plain import Table, read_plain
from bodyself.data.rules import Rule, Rules
from bodyself.errors import InputError, unknown
from bodyself.options import READING, check, checked, finite
from bodyself.tracking.recording import column_of, samples, seconds
from bodyself.tracking.rules import OF_THE_HANDS, rule_for
from bodyself.tracking.trace import trace

LONG_STEP = 5.0  # seconds; a recording this slow is more likely in milliseconds


def track(
    signals: Table,
    *,
    hypotheses: Hypotheses | Mapping[str, Any] | Table | None = None,
    set: Mapping[str, Any] | None = None,
    out: str | os.PathLike | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Run the precision agent on a recording, and return a row for each sample but the first.

    `signals` is a file or a DataFrame with a `time` column and a column for each signal; an empty
    cell is skipped. `hypotheses` are the paper's unless given, as `Hypotheses`, `file.py:object`, a
    table of them, or a matrix for each name. `out` is a folder for the trace and a page.
    `set` takes the agent's settings and, for the paper's hypotheses,
    `distance` and `alpha`. `column` names the column of `time` or of a signal, `where` keeps the
    rows with given values, and `unit={"time": "ms"}` overrules the header. `missing`, `sheet`,
    `path`, `wide` and `compute` are as for `read`.
    """
    own = None if hypotheses is None else Hypotheses.given(hypotheses)
    options = checked(options, READING)
    check(set=set)
    asked = {"hypotheses": hypotheses, "set": set, **options}
    if out is not None:
        from bodyself.tracking.result import Tracking  # Pages are slow to import.

        Tracking.check_folder(os.fspath(out))
    for name in options.keys() & {"yes", "no", "between", "within"}:
        raise InputError(f"{name} is for trials, and a recording has none. Leave it out.")
    column, unit = options.pop("column", {}), options.pop("unit", {})
    for role in unit.keys() - {"time"}:
        raise unknown("column with a unit", role, ["time"])
    names = own.signals if own else SIGNALS
    roles = Rules(dict.fromkeys(["time", *names], Rule()))
    column = {roles.spelt(role): str(name).strip() for role, name in column.items()}
    for role in column.keys() - roles.inputs.keys():
        raise unknown("role", role, roles.inputs)
    expected = [column.get(x, x) for x in ("time", *names)]
    table, name, notes = read_plain(signals, expected, **options)
    clock = column_of(table, name, "time", column)

    if own and isinstance(hypotheses, Mapping) and column.keys() <= {"time"}:
        # Bare matrices do not name their signals, so the table may.
        others = tuple(each for each in table.columns if each != clock)
        if len(others) == len(names) and not any(find(table, each) for each in names):
            own, names = replace(own, signals=others), others
            notes.append(f"The rows of each mapping were taken to be {listed(others)}.")

    settings = dict(set or {})
    hands = {key: settings.pop(key) for key in OF_THE_HANDS if key in settings}
    if own and hands:
        raise InputError(
            f"The setting {next(iter(hands))} shapes the paper's hypotheses, and has no effect on "
            "your own. Leave it out."
        )
    used = own or rubber_hand(**{key: finite(key, value) for key, value in hands.items()})
    rule = rule_for(used, settings, papers=not own)
    values = samples(table, name, [column_of(table, name, each, column) for each in names])
    times = seconds(table, clock, unit.get("time"))

    if not unit and (shortest := np.diff(times).min()) >= LONG_STEP:
        notes.append(
            f"The samples are at least {shortest:g} seconds apart. If the times are in "
            "milliseconds, give --unit time=ms."
        )
    if silent := [x for x, empty in zip(names, np.isnan(values[1:]).all(0), strict=True) if empty]:
        notes.append(f"There is no value at all for {listed(silent)}.")
    result = trace(used, rule, times, values)
    result.attrs["notes"] = notes
    if out is not None:
        evidence = isinstance(rule, Tracker)
        Tracking.of(result, used, evidence, signals, asked).save(os.fspath(out))
    return result
