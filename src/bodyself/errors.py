"""The one exception for a user's mistake, and the wording shared by its messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something the user gave cannot be used. The message names it and the remedy."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, suggesting the nearest."""
    by_folded = {str(choice).casefold(): str(choice) for choice in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    choices = list(by_folded.values())
    listed = ", ".join(choices[:20]) + (", ..." if len(choices) > 20 else "")
    return InputError(f"There is no {kind} {name!r}.{hint} The choices are: {listed or 'none'}.")
