"""From the records of options to the commands that Cyclopts parses."""

from collections.abc import Callable, Sequence
from dataclasses import field, make_dataclass
from typing import Annotated, Any, ClassVar

from cyclopts import App, Parameter

from bodyself.options import OPTIONS, Option, in_groups

app = App(
    name="bodyself",
    help="Bayesian models of the bodily self: from a raw trial table to fitted, compared models.",
    help_format="plaintext",
    default_parameter=Parameter(negative=(), show_default=False, json_list=False, json_dict=False),
)
COMMANDS: list[Callable[..., None]] = []


class Typed:
    """A command's options as they were typed."""

    records: ClassVar[Sequence[Option]]

    def keywords(self) -> dict[str, Any]:
        """Those that were given, as the public functions take them."""
        given = [(one, getattr(self, one.name)) for one in self.records]
        return {one.name: one.parse(x) if one.form else x for one, x in given if x is not None}


def command(*wanted: str | Option) -> Callable[[Any], Any]:
    """Make a function a command. Its `options` are these records, or those of a name or group."""
    each = ([x] if isinstance(x, Option) else in_groups(x) or [OPTIONS[x]] for x in wanted)
    records = [one for some in each for one in some]

    def register(function: Any) -> Any:
        if records:
            fields = [(one.name, _annotation(one), field(default=None)) for one in records]
            # Cyclopts does not look into a class of the standard library, as this would seem to be.
            known = {"records": records, "__module__": __name__}
            typed = make_dataclass("Options", fields, bases=(Typed,), namespace=known)
            function.__annotations__["options"] = Annotated[typed, Parameter(name="*")]
            function.__kwdefaults__ = {"options": typed()}
        COMMANDS.append(function)
        return app.command(function, sort_key=len(COMMANDS))

    return register


def _annotation(one: Option) -> Any:
    negative = [f"--no-{one.name}"] * one.usually_on
    about = Parameter(
        one.flag,
        negative=negative,
        metavar=one.form,
        group=one.group or "Analysis",
        help=one.help,
        allow_leading_hyphen=bool(one.form),  # as in --no -3,-2
    )
    return Annotated[list[str] | None if one.form else bool | None, about]
