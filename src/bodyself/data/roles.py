"""Which column of a header takes which role."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from bodyself.data.cells import listed, numbered
from bodyself.errors import InputError, unknown

# Names are compared without letter case, spaces or punctuation. "response" is no synonym, because
# it does not say whether yes means "detected" or "same"; nor are "delayed" and "synchronous", which
# as often name the condition.
SYNONYMS = {
    "participant": (
        "participant participantid participantnumber participantcode subject subjectid "
        "subjectnumber subjectnr subj subjid sub observer pid ppt pp vp id"
    ),
    "delay": "delay soa asynchrony lag",
    "stimulus": "stimulus",
    "detected": "detected ndetected",
    "same": "same nsame",
    "trials": "trials ntrials numtrials",
    "drift": "drift",
    "distance": "distance",
    "probe_hz": "probehz probefreq probefrequency probefreqhz probefrequencyhz",
    "texture_hz": (
        "texturehz texturefreq texturefrequency texturefreqhz texturefrequencyhz "
        "objecthz objectfreq objectfrequency objectfreqhz objectfrequencyhz"
    ),
    "intensity": "intensity probeintensity probeamplitude",
}
COMPLEMENT = {"detected": "same", "same": "detected"}
RESPONSES = ("detected", "same", "drift")

_ROLE_OF = {name: role for role, names in SYNONYMS.items() for name in names.split()}
_KINDS_OF_NAME = ("id", "code", "number", "nr", "name")
_HAS_UNIT = ("delay", "stimulus", "drift", "distance", "intensity")
_UNIT_SUFFIX = re.compile(
    r"(.+?)(?:\s*[(\[]\s*(?:in )?(.+?)\s*[)\]]"
    r"|[\s_./,-]*(?:in[\s_])?(ms|msecs?|milliseconds?|s(?<![a-z]s)|secs?|seconds?|mm|cm|deg)"
    r"|[\s_./,-]+(m|us))\.?"
)


@lru_cache(maxsize=4096)
def recognise(name: str) -> tuple[str | None, str | None]:
    """The role that a column's name suggests, and the unit that it states."""
    name = name.strip().casefold()
    match = _UNIT_SUFFIX.fullmatch(name)
    stem, unit = (match[1], match[2] or match[3] or match[4]) if match else (name, None)
    if unit == "hz":  # A bare "probe" or "texture" may hold anything, so the unit is in the name.
        stem, unit = stem + unit, None
    role = _ROLE_OF.get(re.sub(r"[\W_]", "", stem))
    # "same (0 = yes)" must not pass for "same", nor "participant (age)" for "participant".
    if unit and role not in _HAS_UNIT and not (role == "participant" and unit in _KINDS_OF_NAME):
        return None, unit
    return role, unit


def assign(header: Sequence[str], column: Mapping[str, str], file: str) -> dict[str, str]:
    """The column of `header` for each role: as the user chose, else by name."""
    roles = {role: _chosen(header, name, file) for role, name in column.items()}
    taken = set(roles.values())
    for role in SYNONYMS:
        if role in column or COMPLEMENT.get(role) in column:
            continue
        if role == "intensity" and roles.keys().isdisjoint({"probe_hz", "texture_hz"}):
            continue
        names = [name for name in header if recognise(name)[0] == role]
        # The delay stays the delay when it serves as another input too.
        names = [name for name in names if name not in taken or name.casefold() == "delay"]
        exact = [name for name in names if name.casefold() == role]
        # A bare "id" often numbers the rows, so any other name beats it.
        names = exact or [name for name in names if name.casefold() != "id"] or names
        if len(names) > 1:
            remedy = "Rename one" if len(set(names)) == 1 else f"Choose with --column {role}=NAME"
            raise InputError(f"{file}: the columns {listed(names)} could be the {role}. {remedy}.")
        if names:
            roles[role] = names[0]
    if "stimulus" in roles and roles["stimulus"] == roles.get("delay"):
        del roles["stimulus"]
    return roles


def _chosen(header: Sequence[str], wanted: str, file: str) -> str:
    names = [name for name in header if name == wanted]
    names = names or [name for name in header if name.casefold() == wanted.casefold()]
    names = names or [name for name in header if name == numbered(wanted)]
    if not names:
        raise InputError(f"{file}: {unknown('column', wanted, header)}")
    if len(names) > 1:
        raise InputError(f"{file}: {len(names)} columns are called {wanted!r}. Rename all but one.")
    return names[0]


def layout(header: Sequence[str], roles: Mapping[str, str]) -> dict[str, int]:
    """The position in `header` of each column of the result: the roles, then all the others."""
    positions = {role: header.index(name) for role, name in roles.items()}
    used = set(positions.values())
    reserved = {*roles, *COMPLEMENT} if roles.keys() & COMPLEMENT else set(roles)
    for position, name in enumerate(header):
        if position in used:
            continue
        if name.casefold() in reserved:
            name += "_original"
        while name in positions:
            name += "_again"
        positions[name] = position
    return positions
