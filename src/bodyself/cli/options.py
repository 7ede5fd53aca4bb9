"""The shared options, as Cyclopts takes them."""

from collections.abc import Sequence
from dataclasses import field, make_dataclass
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, Token

from bodyself.options import MODEL, OPTIONS, READING, SIMULATING, in_groups


def whole(kind: object, tokens: Sequence[Token]) -> int:
    """Convert an option to an integer. Left to itself, Cyclopts rounds 1.5 without a word."""
    try:
        return int(tokens[0].value)
    except ValueError:
        raise ValueError(f"{tokens[0].value!r} is not a whole number.") from None


Seed = Annotated[
    int,
    Parameter(
        metavar="N", converter=whole, help="The same seed gives the same numbers (default 0)."
    ),
]
Many = list[str] | None


class Typed:
    """Some options as they were typed."""

    def keywords(self) -> dict[str, Any]:
        """Those that were given, as the public functions take them."""
        return {name: OPTIONS[name].parse(texts) for name, texts in vars(self).items() if texts}


def _typed(*groups: str) -> type:
    fields = [
        (
            x.name,
            Annotated[Many, Parameter(metavar=x.form, group=x.group, help=x.help)],
            field(default=None),
        )
        for x in in_groups(*groups)
    ]
    made = make_dataclass("Typed", fields, bases=(Typed,), frozen=True, kw_only=True)
    return Parameter(name="*")(made)


if TYPE_CHECKING:
    Reading = Typed
    Shared = Typed
    Simulating = Typed
else:
    Reading, Shared, Simulating = _typed(READING), _typed(READING, MODEL), _typed(SIMULATING)
NO_READING, NO_OPTIONS, NO_SIMULATING = Reading(), Shared(), Simulating()
