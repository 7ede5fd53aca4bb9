"""Delays in milliseconds and lengths in centimetres, whatever unit the files use."""

import numpy as np
import pandas as pd

from bodyself.data.cells import listed, numbers, put, refuse, source
from bodyself.data.ranking import blocks, distinct_values, numbered_rows
from bodyself.data.record import Reading
from bodyself.data.roles import recognise
from bodyself.errors import InputError, unknown

_LENGTHS = {"cm": 1.0, "mm": 0.1, "m": 100.0}
FACTORS = {"delay": {"ms": 1.0, "s": 1000.0, "us": 0.001}, "drift": _LENGTHS, "distance": _LENGTHS}
_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9, "min": 1 / 60}
_SPELLINGS = {
    "s": "sec second sek sekunden",
    "ms": "msec milli millisecond millisekunden",
    "us": "μs usec micro microsecond",
    "ns": "nsec nano nanosecond",
    "min": "min minute",
    "m": "meter metre",
    "cm": "centimeter centimetre",
    "mm": "millimeter millimetre",
}
_SYMBOLS = {
    name + plural: symbol
    for symbol, names in _SPELLINGS.items()
    for name in names.split()
    for plural in ("", "s")
}

# The longest delay of an experiment is taken to lie between 20 ms and 5 s.
MOST_SECONDS, LEAST_MILLISECONDS = 5.0, 20.0
LARGEST = 1e12
_REMEDY = "--unit delay=ms or --unit delay=s"


def symbol(role: str, unit: str, remedy: str = "") -> str:
    """The usual symbol for a role's unit. A stimulus may have any unit."""
    if role == "stimulus":
        return unit
    if role not in FACTORS:
        raise unknown("column with a unit", role, [*FACTORS, "stimulus"])
    folded = unit.strip().casefold()
    found = _SYMBOLS.get(folded, folded)
    if found not in FACTORS[role]:
        choices = ", ".join(FACTORS[role])
        raise InputError(f"{unit!r} is no unit of {role}. The choices are: {choices}.{remedy}")
    return found


def per_second(unit: str) -> float:
    """How many of a recording's units of time make a second."""
    folded = unit.strip().casefold()
    found = _SYMBOLS.get(folded, folded)
    if found not in _PER_SECOND:
        raise InputError(
            f"{unit!r} is no unit of time. Give --unit time=UNIT, with one of: "
            f"{', '.join(_PER_SECOND)}."
        )
    return _PER_SECOND[found]


def convert_units(
    table: pd.DataFrame,
    roles: list[dict[str, str]],
    person: np.ndarray,
    unit: dict[str, str],
    settled: set[str],
    reading: Reading,
) -> None:
    """Convert, in place, each column that an earlier reading has not `settled`."""
    if absent := [role for role in unit if role not in table]:
        raise InputError(
            f"--unit is given for {absent[0]}, but the table has no such column. "
            f"Name it with --column {absent[0]}=NAME."
        )
    if "stimulus" in unit:
        reading["units"]["stimulus"], reading["units_from"]["stimulus"] = unit["stimulus"], "--unit"
    file = table.index.codes[0]
    for role in [role for role in FACTORS if role in table]:
        if role in settled and role in reading["units"]:
            own = next(iter(FACTORS[role]))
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
        if max(np.fmax.reduce(values), -np.fmin.reduce(values)) > LARGEST:
            problem = f"which is too large for a {role}. Correct it."
            refuse(table, role, np.abs(values) > LARGEST, problem)
        if role == "delay":
            found = _judge_delays(table, values, person, found, trusted=role in unit)
        put(table, role, _scaled(values, table[role].dtype.kind == "i", role, found, file))
        reading["units"][role] = ", ".join(sorted(set(found) - {""}))
        reading["units_from"][role] = origin


def _header_unit(role: str, name: str) -> str:
    stated = recognise(name)[1]
    remedy = f" It stands in the header {name!r}: convert the column, or give --unit {role}=UNIT."
    return symbol(role, stated, remedy) if stated else ""


def _scaled(
    values: np.ndarray, whole: bool, role: str, units: list[str], file: np.ndarray
) -> np.ndarray:
    """Values in the role's own unit, given each file's unit and each row's file."""
    factors = np.array([FACTORS[role].get(unit, 1.0) for unit in units])
    if (factors == 1).all() and whole:
        return values
    scaled = values * (factors[file] if len(set(factors)) > 1 else factors[0])
    # Rounded so that 0.083 s and 83 ms are the same number, and their trials pool.
    np.round(scaled, 9, out=scaled)
    scaled += 0.0  # -0.0 becomes 0.0.
    return scaled


def _judge_delays(
    table: pd.DataFrame, delay: np.ndarray, person: np.ndarray, stated: list[str], trusted: bool
) -> list[str]:
    """The unit of each file: as `stated` ("" where it is not), else by the size of its delays.

    Sizes that contradict each other are always refused, and those that contradict the stated unit
    are unless it is `trusted`. `person` is a code for each row's participant.
    """
    found = distinct_values(delay)
    size = np.abs(found[found != 0])
    may_be_mixed = (size <= 2 * MOST_SECONDS).any() and (size >= LEAST_MILLISECONDS).any()
    if may_be_mixed or len(stated) > 1:
        groups = _sizes(delay, table.index.codes[0], person)
    else:  # It does not matter whose the delays are.
        groups = _sizes(found, *np.zeros((2, len(found)), int))
    groups["unit"] = np.array(stated)[groups["file"]]
    judged = "ms"
    for unit, alike in groups.groupby("unit"):
        _refuse_mixed(table, alike, is_stated=bool(unit))
        longest, fractions = alike["longest"].max(), alike["fractions"].any()
        file = table.index.levels[0][alike["file"].iloc[alike["longest"].argmax()]]
        subject = f"{file}: the delays in column {source(table, 'delay')!r}"
        if not unit and longest < LEAST_MILLISECONDS:
            if not fractions:
                raise InputError(
                    f"{subject} are whole numbers up to {longest:g}, which look like codes for "
                    f"levels. Replace them with the delays they stand for or, if they are times, "
                    f"give {_REMEDY}."
                )
            if longest > MOST_SECONDS:
                raise InputError(
                    f"{subject} go up to {longest:g}, which may be seconds or milliseconds. "
                    f"Give {_REMEDY}."
                )
            judged = "s"
        elif unit and not trusted:
            in_ms = longest * FACTORS["delay"][unit]
            if not MOST_SECONDS * 2 < in_ms < LEAST_MILLISECONDS * 1000:
                raise InputError(
                    f"{subject} go up to {longest:g}, which is unlikely in {unit}, the unit that "
                    f"the header states. Settle it with {_REMEDY}."
                )
    if not trusted and len(set(stated)) == 1 and groups["fractions"].any():
        _refuse_twins(table, delay, found)
    return [unit or judged for unit in stated]


def _refuse_twins(table: pd.DataFrame, delay: np.ndarray, found: np.ndarray) -> None:
    """Levels such as 0.083 beside 83 show a change of unit within one participant's rows."""
    small = found[(found != 0) & (np.abs(found) < 1)]
    twins = small[np.isin(np.round(small * 1000, 9), found[np.abs(found) >= LEAST_MILLISECONDS])]
    between = (np.abs(found) >= 1) & (np.abs(found) < LEAST_MILLISECONDS)
    # Delays that run densely from 0 upwards have such twins by chance.
    if len(twins) > 1 and between.sum() <= len(small):
        problem = (
            "which looks like seconds, while other rows give the same delay in milliseconds. "
            "Convert them to one unit."
        )
        refuse(table, "delay", np.isin(delay, twins), problem)


def _sizes(delay: np.ndarray, file: np.ndarray, person: np.ndarray) -> pd.DataFrame:
    """The longest delay of each participant in each file. Zero says nothing about the unit."""
    parts = []
    for block in blocks(len(delay)):
        group, example = numbered_rows([file[block], person[block]])
        size, longest = np.abs(delay[block]), np.zeros(len(example))
        np.fmax.at(longest, group, size)
        fractions = np.zeros(len(example), bool)
        fractions[group[size > np.floor(size)]] = True
        parts.append([x[longest > 0] for x in (block.start + example, longest, fractions)])
    row, longest, fractions = map(np.concatenate, zip(*parts, strict=True))
    found = pd.DataFrame({"row": row, "longest": longest, "fractions": fractions})
    return (
        found.assign(file=file[row], person=person[row])
        .groupby(["file", "person"], as_index=False)
        .max()
    )


def _refuse_mixed(table: pd.DataFrame, groups: pd.DataFrame, is_stated: bool) -> None:
    longest = groups["longest"]
    small = longest <= np.where(groups["fractions"], MOST_SECONDS, 2 * MOST_SECONDS)
    beyond_doubt = groups["fractions"] & (longest * 100 <= longest.max())
    if is_stated:
        small &= beyond_doubt
    if longest.max() < LEAST_MILLISECONDS or not small.any():
        return
    odd = groups[small]
    people = list(dict.fromkeys(table["participant"].iloc[odd["row"]]))
    files = list(dict.fromkeys(table.index.levels[0][odd["file"]]))
    who = f"{people[0]}'s delays" if len(people) == 1 else f"the delays of {listed(people, 5)}"
    way_out = "" if beyond_doubt.any() else " If all are milliseconds, give --unit delay=ms."
    kind = "seconds" if odd["fractions"].any() else "seconds or codes for levels"
    raise InputError(
        f"{files[0]}{' and other files' if len(files) > 1 else ''}: in column "
        f"{source(table, 'delay')!r}, {who} look like {kind} (up to {odd['longest'].max():g}) and "
        f"the others' like milliseconds (up to {longest.max():g}). Convert them to one unit, or "
        f"keep them in separate files with the unit in each header, as in 'delay (s)'.{way_out}"
    )
