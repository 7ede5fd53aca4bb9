"""Which column of a header takes which role."""

from collections.abc import Mapping, Sequence

from bodyself.data.cells import listed, numbered
from bodyself.data.rules import Rules
from bodyself.errors import InputError, unknown


def assign(
    header: Sequence[str], column: Mapping[str, str], rules: Rules, file: str
) -> dict[str, str]:
    """The column of `header` for each role: as the user chose, else by name."""
    roles = {role: chosen(header, name, file) for role, name in column.items()}
    taken = set(roles.values())
    suggested = [(name, rules.recognise(name)[0]) for name in header]
    present = {*column, *(role for _, role in suggested)}
    # A stand-in that may not be needed is no reason to refuse a table.
    idle = {
        x.otherwise for role, x in rules.inputs.items() if role in present
    } - rules.inputs.keys()
    for role, rule in rules.by_role.items():
        if role in column or rule.complement in column:
            continue
        names = [name for name, found in suggested if found == role]
        # A column keeps the role that it is named after when it is chosen for another too.
        exact = [name for name in names if name.casefold() == role.casefold()]
        names = [name for name in names if name not in taken]
        # A bare "id" often numbers the rows, so any other name beats it.
        names = exact or [name for name in names if name.casefold() != "id"] or names
        names = [role] if names.count(role) == 1 and not rule.synonyms else names
        if len(names) > 1 and role not in idle:
            remedy = "Rename one" if len(set(names)) == 1 else f"Choose with --column {role}=NAME"
            raise InputError(f"{file}: the columns {listed(names)} could be the {role}. {remedy}.")
        if len(names) == 1:
            roles[role] = names[0]
    return roles


def chosen(header: Sequence[str], wanted: str, file: str) -> str:
    """The column that a user means by a name or a number."""
    names = [name for name in header if name == wanted]
    names = names or [name for name in header if name.casefold() == wanted.casefold()]
    names = names or [name for name in header if name == numbered(wanted)]
    if not names:
        raise InputError(f"{file}: {unknown('column', wanted, header)}")
    if len(names) > 1:
        raise InputError(f"{file}: {len(names)} columns are called {wanted!r}. Rename all but one.")
    return names[0]


def layout(header: Sequence[str], roles: Mapping[str, str], rules: Rules) -> dict[str, int]:
    """The name of each column of the result, and its position in `header`."""
    positions = {role: header.index(name) for role, name in roles.items()}
    used = set(positions.values())
    opposites = [rule.complement for role, rule in rules.responses.items() if role in roles]
    reserved = {*roles, *opposites}
    for position, name in enumerate(header):
        if position in used:
            continue
        if name.casefold() in reserved:
            name += "_original"
        while name in positions:
            name += "_again"
        positions[name] = position
    return dict(sorted(positions.items(), key=lambda item: item[1]))
