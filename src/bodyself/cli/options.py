"""The options that mean the same in every command, and their Python form."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from typing import Annotated, Any

from cyclopts import Parameter, Token

from bodyself.errors import InputError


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

_FORMS = {
    "column": "ROLE=COLUMN",
    "where": "COLUMN=V1,V2",
    "yes": "V1,V2",
    "no": "V1,V2",
    "unit": "ROLE=UNIT",
    "missing": "[COLUMN=]V1,V2",
    "sheet": "NAME",
    "vary": "PARAMETER=COLUMN",
    "fix": "NAME=VALUE",
    "free": "NAME",
    "prior": "NAME=PRIOR",
    "set": "NAME=VALUE",
    "level": "P",
    "axis": "linear|log",
    "sweep": "NAME=V1,V2",
    "effect": "NAME=SIZE",
    "like": "DIR",
    "range": "NAME=LOW:HIGH",
    "scheduler": "ADDRESS",
}


def _option(name: str, group: str, help: str) -> Parameter:
    return Parameter(metavar=_FORMS[name], group=group, help=help)


_READ, _SHAPE = "Reading the table", "Changing the model"


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Reading:
    """As typed. Each may be repeated."""

    column: Annotated[Many, _option("column", _READ, "Which column plays a role.")] = None
    where: Annotated[Many, _option("where", _READ, "Keep only rows with these values.")] = None
    yes: Annotated[Many, _option("yes", _READ, "The responses that mean yes.")] = None
    no: Annotated[Many, _option("no", _READ, "The responses that mean no.")] = None
    unit: Annotated[Many, _option("unit", _READ, "A column's unit, such as delay=s.")] = None
    missing: Annotated[Many, _option("missing", _READ, "Your codes for a missing value.")] = None
    sheet: Annotated[Many, _option("sheet", _READ, "A sheet or MATLAB variable, or all.")] = None

    def keywords(self) -> dict[str, Any]:
        """The options that were given, as the public functions take them."""
        keywords = {
            "column": parse_pairs("column", self.column),
            "where": _lists("where", self.where),
            "yes": parse_items(self.yes),
            "no": parse_items(self.no),
            "unit": parse_pairs("unit", self.unit),
            "missing": _lists("missing", self.missing)
            if any("=" in text for text in self.missing or ())
            else parse_items(self.missing),
            "sheet": self.sheet,
        }
        return {name: value for name, value in keywords.items() if value}


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Shared(Reading):
    """Those, and the options that change a model."""

    vary: Annotated[Many, _option("vary", _SHAPE, "One fit, with a value for each level.")] = None
    fix: Annotated[Many, _option("fix", _SHAPE, "Hold a parameter at a value.")] = None
    free: Annotated[Many, _option("free", _SHAPE, "Estimate a parameter that is fixed.")] = None
    prior: Annotated[Many, _option("prior", _SHAPE, "Such as offset='Normal(0, 1)'.")] = None
    set: Annotated[
        Many, _option("set", _SHAPE, "A parameter to simulate with, or an input the table lacks.")
    ] = None
    level: Annotated[
        float | None, _option("level", _SHAPE, "How far up a curve its threshold is (default 0.5).")
    ] = None
    axis: Annotated[
        str | None, _option("axis", _SHAPE, "A curve's axis (default: as the stimuli are spaced).")
    ] = None

    def keywords(self) -> dict[str, Any]:
        keywords = {
            **super().keywords(),
            "vary": parse_pairs("vary", self.vary),
            "fix": parse_numbers("fix", self.fix),
            "free": parse_items(self.free),
            "prior": parse_pairs("prior", self.prior),
            "set": parse_numbers("set", self.set),
        }
        for_curves = {"level": self.level, "axis": self.axis}
        given = {name: value for name, value in for_curves.items() if value is not None}
        return {name: value for name, value in keywords.items() if value} | given


_SIM = "Simulating"


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Simulating:
    """Where virtual observers come from, and where they are fitted."""

    like: Annotated[str | None, _option("like", _SIM, "Observers like a saved fit's.")] = None
    range: Annotated[Many, _option("range", _SIM, "Keep observers within this range.")] = None
    scheduler: Annotated[
        str | None, _option("scheduler", _SIM, "Spread the work over a Dask cluster.")
    ] = None

    def keywords(self) -> dict[str, Any]:
        ranges = {}
        for name, text in parse_pairs("range", self.range).items():
            try:
                low, high = map(float, text.split(":"))
            except ValueError:
                raise InputError(f"--range {name} needs LOW:HIGH, not {text!r}.") from None
            ranges[name] = low, high
        return {"like": self.like, "range": ranges, "scheduler": self.scheduler}


NO_READING, NO_OPTIONS, NO_SIMULATING = Reading(), Shared(), Simulating()


def parse_items(texts: Sequence[str] | None) -> list[str]:
    return [item.strip() for text in texts or () for item in text.split(",")]


def _lists(option: str, texts: Sequence[str] | None) -> dict[str, list[str]]:
    return {name: parse_items([text]) for name, text in parse_pairs(option, texts).items()}


def parse_pairs(option: str, texts: Sequence[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        # A name such as threshold[movement=active] holds an "=" of its own, and so may a value.
        head = text.partition("=")[0]
        start = text.find("]=") if "[" in head and "]" not in head else 0
        cut = text.find("=", start) if start >= 0 else -1
        name, value = text[:cut].strip(), text[cut + 1 :].strip()
        if cut < 0 or not name or not value:
            raise InputError(f"--{option} takes {_FORMS[option]}, but was given {text!r}.")
        if pairs.setdefault(name, value) != value:
            raise InputError(f"--{option} names {name!r} twice. Give it once, as {_FORMS[option]}.")
    return pairs


def parse_numbers(option: str, texts: Sequence[str] | None) -> dict[str, float]:
    numbers = {}
    for name, text in parse_pairs(option, texts).items():
        try:
            numbers[name] = float(text)
        except ValueError:
            numbers[name] = float("nan")
        if not isfinite(numbers[name]):
            raise InputError(f"--{option} {name} needs a number such as 0.5, not {text!r}.")
    return numbers
