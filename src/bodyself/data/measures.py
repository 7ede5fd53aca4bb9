"""Measured columns as numbers in their models' units, whatever unit the files use."""

import numpy as np
import pandas as pd

from bodyself.data.cells import listed, numbers, refuse
from bodyself.data.record import Reading
from bodyself.data.rules import Rule
from bodyself.data.units import factors, symbol
from bodyself.errors import InputError

# The longest delay of an experiment is taken to lie between 20 ms and 5 s.
MOST_SECONDS, LEAST_MILLISECONDS = 5.0, 20.0
LARGEST = 1e12


def measure(
    table: pd.DataFrame, role: str, rule: Rule, headers: list[str], given: str, reading: Reading
) -> None:
    """Convert a column in place, from the unit `given`, or else that in each file's header."""
    values, factor = numbers(table, role), factors(rule.unit)
    if not rule.unit and not given and (units := list(dict.fromkeys(filter(None, headers)))):
        # A column in any unit still has one. Files that differ are brought to the first's.
        factor, reading.units[role] = factors(units[0]) if units[1:] else {}, symbol(units[0])
        reading.units_from[role] = "the header or sidecar"
    if rule.linear and "db" in (name := reading.source(role)).casefold():
        raise InputError(
            f"The column {name!r} seems to hold decibels, but the model needs amplitudes. "
            f"Give --compute '{role}=10 ** (`{name}` / 20)'."
        )
    if rule.usual and not (given or reading.repeated):
        unstated = np.array([not unit for unit in headers])[table.index.codes[0]]
        _refuse_unusual(table, role, rule, np.abs(values[unstated & (values != 0)]), reading)
    if not factor or not (given or any(headers) or rule.guess_unit):
        if not pd.api.types.is_numeric_dtype(table[role]):
            table[role] = values
        if given:
            reading.units[role], reading.units_from[role] = given, "--unit"
        return
    stated = [symbol(given or each) for each in headers]
    for unit in set(stated) - {"", *factor}:
        remedy = f" Give --unit {role}=UNIT, or convert the column with --compute."
        raise InputError(
            f"{given or unit!r} is no unit of {role}. The choices are: {', '.join(factor)}."
            f"{'' if given else remedy}"
        )
    refuse(table, role, np.abs(values) > LARGEST, f"which is too large for a {role}. Correct it.")
    origin = "--unit" if given else "the header or sidecar" if any(stated) else "their size"
    if rule.guess_unit:
        stated = _judged(table, role, values, stated, bool(given), reading)
    scale = np.array([factor.get(unit, 1.0) for unit in stated])[table.index.codes[0]]
    # Rounded so that 0.083 s and 83 ms are the same number, and pool. Adding 0 turns -0 into 0.
    table[role] = np.round(values * scale, 9) + 0.0
    if rule.unit:
        reading.units[role] = ", ".join(sorted(set(stated) - {""}))
    reading.units_from[role] = origin


def _refuse_unusual(
    table: pd.DataFrame, role: str, rule: Rule, sizes: np.ndarray, reading: Reading
) -> None:
    """Ask for the unit if the sizes are odd in the model's, or a like column had another."""
    if rule.usual and np.isfinite(sizes).any():
        large, others = np.nanquantile(sizes, 0.9), factors(rule.unit).keys() - {rule.unit}
        if not rule.usual[0] <= large <= rule.usual[1] or others & {*reading.units.values()}:
            raise InputError(
                f"{table.index[0][0]}: column {reading.source(role)!r} reaches {large:g}, which "
                f"may not be {rule.unit}. Give --unit {role}=UNIT, such as mm or {rule.unit}."
            )


def _judged(
    table: pd.DataFrame,
    role: str,
    times: np.ndarray,
    stated: list[str],
    trusted: bool,
    reading: Reading,
) -> list[str]:
    """The unit of each file: as `stated` ("" where it is not), else by the size of its times.

    Sizes that contradict each other are always refused, and those that contradict the stated unit
    are unless it is `trusted`.
    """
    size = np.abs(times)
    rows = pd.DataFrame({"longest": size, "fractions": size > np.floor(size)})
    rows = rows.assign(file=table.index.codes[0], person=table["participant"].array)
    groups = rows.groupby(["file", "person"], as_index=False, sort=False).max()
    groups = groups[groups["longest"] > 0]  # Zero says nothing about the unit.
    groups["unit"] = np.array(stated)[groups["file"]]
    groups["file"] = table.index.levels[0][groups["file"]]
    judged, remedy = "ms", f"--unit {role}=ms or --unit {role}=s"
    for unit, alike in groups.groupby("unit"):
        _refuse_mixed(alike, role, reading.source(role), is_stated=bool(unit))
        longest, file = alike.loc[alike["longest"].idxmax(), ["longest", "file"]]
        subject = f"{file}: the {role}s in column {reading.source(role)!r}"
        # `read` has most likely converted such a table, and must not do so twice.
        doubted = reading.repeated and reading.source(role) == role
        if not unit and longest < LEAST_MILLISECONDS:
            if not alike["fractions"].any():
                raise InputError(
                    f"{subject} are whole numbers up to {longest:g}, which look like codes for "
                    f"levels. Convert them with --compute or, if they are times, give {remedy}."
                )
            if longest > MOST_SECONDS or doubted:
                raise InputError(
                    f"{subject} go up to {longest:g}, which may be seconds or milliseconds. "
                    f"Give {remedy}."
                )
            judged = "s"
        elif unit:
            in_ms = longest * factors("ms")[unit]
            if MOST_SECONDS * 2 < in_ms < LEAST_MILLISECONDS * 1000:
                continue
            if not trusted:
                raise InputError(
                    f"{subject} go up to {longest:g}, which is unlikely in {unit}, the unit that "
                    f"the header states. Settle it with {remedy}."
                )
            if doubted and unit != "ms":
                raise InputError(f"{subject} seem to be in ms already. Leave out the unit.")
    if not trusted and len(set(stated)) == 1 and groups["fractions"].any():
        _refuse_twins(table, role, times)
    return [unit or judged for unit in stated]


def _refuse_twins(table: pd.DataFrame, role: str, times: np.ndarray) -> None:
    """Levels such as 0.083 beside 83 show a change of unit within one participant's rows."""
    found = pd.unique(times)
    small = found[(found != 0) & (np.abs(found) < 1)]
    twins = small[np.isin(np.round(small * 1000, 9), found[np.abs(found) >= LEAST_MILLISECONDS])]
    between = (np.abs(found) >= 1) & (np.abs(found) < LEAST_MILLISECONDS)
    # Times that run densely from 0 upwards have such twins by chance.
    if len(twins) > 1 and between.sum() <= len(small):
        problem = (
            f"which looks like seconds, while other rows give the same {role} in milliseconds. "
            "Convert them with --compute."
        )
        refuse(table, role, np.isin(times, twins), problem)


def _refuse_mixed(groups: pd.DataFrame, role: str, header: str, is_stated: bool) -> None:
    """`groups` holds the longest time of each participant in each file."""
    longest = groups["longest"]
    small = longest <= np.where(groups["fractions"], MOST_SECONDS, 2 * MOST_SECONDS)
    beyond_doubt = groups["fractions"] & (longest * 100 <= longest.max())
    if is_stated:
        small &= beyond_doubt
    if longest.max() < LEAST_MILLISECONDS or not small.any():
        return
    odd = groups[small]
    people, files = list(odd["person"].unique()), odd["file"].unique()
    who = f"{people[0]}'s {role}s" if len(people) == 1 else f"the {role}s of {listed(people, 5)}"
    way_out = "" if beyond_doubt.any() else f" If all are milliseconds, give --unit {role}=ms."
    kind = "seconds" if odd["fractions"].any() else "seconds or codes for levels"
    raise InputError(
        f"{files[0]}{' and other files' if len(files) > 1 else ''}: in column {header!r}, {who} "
        f"look like {kind} (up to {odd['longest'].max():g}) and the others' like milliseconds (up "
        f"to {longest.max():g}). Convert them with --compute, or choose with --where.{way_out}"
    )
