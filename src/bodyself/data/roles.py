"""Which column of a header takes which role."""

from collections.abc import Container, Mapping, Sequence

from bodyself.data.cells import listed, numbered
from bodyself.data.rules import Rules
from bodyself.errors import InputError

DECLINED = "none"  # as in --column trials=none
AGAIN = "_again"  # ends the name of a column whose own is taken


def meant(header: Sequence[str], wanted: str) -> list[str]:
    """The columns that a user may mean by a name, a number or the last part of a MATLAB path.

    Where files differ, `wanted` lists their spellings between commas.
    """
    for one in () if wanted == DECLINED else dict.fromkeys([wanted, *wanted.split(",")]):
        folded = {one.strip().casefold(), numbered(one.strip())}
        names = [name for name in header if name == one]
        names = names or [name for name in header if name.casefold() in folded]
        names = names or [name for name in header if name.rpartition(".")[2].casefold() in folded]
        if names:
            return names
    return []


def assign(
    header: Sequence[str], column: Mapping[str, str], rules: Rules, file: str
) -> dict[str, str]:
    """The column of `header` for each role: as the user chose, else by name."""
    candidates = {role: meant(header, wanted) for role, wanted in column.items()}
    taken = {name for names in candidates.values() for name in names}
    suggested = [(name, rules.recognise(name.removesuffix(AGAIN))[0]) for name in header]
    present = {*column, *(role for _, role in suggested)}
    # A stand-in that may not be needed is no reason to refuse a table.
    idle = {x.otherwise for role, x in rules.inputs.items() if role in present}
    for role, rule in rules.by_role.items():
        if role in column or column.get(rule.complement, DECLINED) != DECLINED:
            continue
        names = [name for name, found in suggested if found == role]
        # A column keeps the role that it is named after when it is chosen for another too.
        exact = [name for name in names if name.removesuffix(AGAIN).casefold() == role.casefold()]
        names = [name for name in names if name not in taken]
        # A bare "id" often numbers the rows, so any other name beats it.
        names = exact or [name for name in names if name.casefold() != "id"] or names
        if role in names and role + AGAIN not in names and not rule.synonyms:
            names = [role]
        candidates[role] = [] if names[1:] and role in idle - rules.inputs.keys() else names
    for role, names in candidates.items():
        if len(names) > 1:
            remedy = f"Choose with --column {role}=NAME"
            raise InputError(f"{file}: the columns {listed(names)} could be the {role}. {remedy}.")
    return {role: names[0] for role, names in candidates.items() if names}


def layout(
    header: Sequence[str], roles: Mapping[str, str], column: Mapping[str, str], rules: Rules
) -> dict[str, int]:
    """The name of each column of the result, and its position in `header`."""
    positions = {role: header.index(name) for role, name in roles.items()}
    used = set(positions.values())
    opposites = [rule.complement for role, rule in rules.responses.items() if role in roles]
    for position, name in enumerate(header):
        if position not in used:
            own = name.removesuffix(AGAIN)
            name = f"{own}_original" if own.casefold() in {*roles, *column, *opposites} else name
            positions[unused(name, positions)] = position
    return dict(sorted(positions.items(), key=lambda item: item[1]))


def unused(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += AGAIN
    return name
