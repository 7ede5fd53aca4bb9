"""How a table was understood: the record in `attrs["reading"]`, and the same in sentences."""

from typing import Any, TypedDict

from bodyself.data.cells import listed
from bodyself.text import counted

# Where the participant came from, when not from a column.
FROM_PATH, FROM_NOWHERE = "path", "none"
UNIT_NAMES = {"s": "seconds", "ms": "milliseconds", "us": "microseconds"}


class Reading(TypedDict):
    """Small and fit for JSON, because pandas copies it with every operation on the table."""

    files: list[str]
    skipped: list[str]  # files in a folder that may hold data but were not read
    roles: dict[str, str]  # role: the column it came from
    sources: dict[str, str]  # the reverse, with every spelling that the files use
    renamed: dict[str, str]  # a column that bore a role's name without taking it: its name now
    units: dict[str, str]  # role: unit as found
    units_from: dict[str, str]  # role: what showed the unit
    coding: dict[str, Any]  # column, counts, and the values taken as yes, no and other
    where: dict[str, list[str]]
    delay_summary: list[float]  # to tell later whether a user changed `delay` or `stimulus`
    silent: list[str]  # participants whose every row was left out for want of an answer
    filled: dict[str, str]  # role: what its empty cells were taken to mean
    missing: list[str]  # the user's own codes for a missing value
    decided: list[str]  # sentences on sheets, headers, labels, joined traits and missing codes
    rows: int
    left_out: dict[str, int]
    notes: list[str]


def blank() -> Reading:
    """The record of a table that has not been read yet."""
    return Reading(
        files=[],
        skipped=[],
        roles={},
        sources={},
        renamed={},
        units={},
        units_from={},
        coding={},
        where={},
        delay_summary=[],
        silent=[],
        filled={},
        missing=[],
        decided=[],
        rows=0,
        left_out={},
        notes=[],
    )


def describe(reading: Reading, participants: list[str]) -> list[str]:
    """The record as sentences for the summary."""
    files, roles = reading["files"], reading["roles"]
    origin = files[0] if len(files) == 1 else counted(len(files), "file") if files else "the table"
    people = counted(len(participants), "participant")
    notes = [f"Read {counted(reading['rows'], 'row')} of {people} from {origin}."]
    if reading["skipped"]:
        notes.append(
            f"Not read (copies, results, or files without trials): {listed(reading['skipped'], 3)}."
        )
    notes += reading["decided"]
    if roles["participant"] == FROM_PATH:
        names = listed(participants, 3)
        notes.append(
            f"No column names the participant, so the file's name or folder does: {names}."
        )
    elif roles["participant"] == FROM_NOWHERE:
        notes.append("No column names the participant, so all rows count as one person's.")
    sources = reading["sources"].items()
    taken = [f"{name!r} as {role}" for name, role in sources if name.casefold() != role]
    if taken:
        notes.append(f"Columns were taken as follows: {', '.join(taken)}.")
    for name, now in reading["renamed"].items():
        notes.append(f"The column {name!r} was set aside, and is kept as {now!r}.")
    for role, unit in reading["units"].items():
        subject = "Delays were" if role == "delay" else f"{role.capitalize()} was"
        unit = " or ".join(UNIT_NAMES.get(each, each) for each in unit.split(", "))
        converted = "; results are in ms" if role == "delay" and unit != "milliseconds" else ""
        notes.append(
            f"{subject} read as {unit}, going by {reading['units_from'][role]}{converted}."
        )
    for role, meaning in reading["filled"].items():
        notes.append(f"An empty {role} was read as 0: {meaning}.")
    if reading["coding"].get("column"):
        notes.append(_describe_coding(reading["coding"]))
    for column, values in reading["where"].items():
        notes.append(f"Rows were kept where {column} is {listed(values, last='or')}.")
    for reason, count in reading["left_out"].items():
        verb = "was" if count == 1 else "were"
        notes.append(f"{counted(count, 'row')} {verb} left out: {reason}.")
    if reading["silent"]:
        notes.append(f"No answer at all came from {listed(reading['silent'])}.")
    return notes


def _describe_coding(coding: dict[str, Any]) -> str:
    role = coding["column"]
    if coding["counts"]:
        return f"Each row gives the number of '{role}' answers out of its trials."
    meanings = {"yes": f"yes ({role})", "no": "no", "other": "no answer"}
    parts = [f"{listed(coding[side])} as {said}" for side, said in meanings.items() if coding[side]]
    return f"Answers were read as follows: {', '.join(parts)}."
