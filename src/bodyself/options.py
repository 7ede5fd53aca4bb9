"""The shared options: one record each, which serves the shell, Python and the reports."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from numbers import Real
from typing import Any

from bodyself.errors import InputError, unknown

READING, MODEL, SIMULATING = "Reading the table", "Changing the model", "Simulating"


@dataclass(frozen=True)
class Option:
    """`--name FORM` in a shell, and `name=` in Python.

    `value` converts what is typed: after `NAME=` if the option is `by_name`, and at each comma if
    it has a `separator`. One that is `by_name` only "sometimes" may also be given for all names.
    `check` tells what is wrong with a value from Python or the shell.
    """

    name: str
    form: str
    help: str = ""
    group: str = ""
    by_name: bool | str = False
    separator: str = ""
    repeated: bool = True
    value: Callable[[str], Any] = str
    check: Callable[[Any], str] = lambda _: ""

    def parse(self, texts: Sequence[str] | None) -> Any:
        """The Python value of each time that it was typed, or None if it was not."""
        if not texts:
            return None
        if self.by_name is True or (self.by_name and any("=" in text for text in texts)):
            return {name: self._parsed(text, name) for name, text in self._pairs(texts).items()}
        values = [self._parsed(text) for text in texts]
        values = [x for value in values for x in value] if self.separator else values
        if not self.repeated and len(values) > 1:
            raise InputError(f"Give --{self.name} once.")
        return values if self.repeated else values[0]

    def typed(self, value: Any) -> list[str]:
        """The inverse of `parse`."""
        if isinstance(value, Mapping):
            joint = self.separator or ","
            return [f"{name}={joint.join(map(str, as_list(x)))}" for name, x in value.items()]
        texts = [str(item) for item in as_list(value)]
        return [self.separator.join(texts)] if self.separator else texts

    def typable(self, value: Any) -> bool:
        """Whether a command can say this, without splitting an item at its own comma."""
        lists = value.values() if isinstance(value, Mapping) else [value]
        items = [str(item) for one in lists for item in as_list(one)]
        return not (self.separator and any(self.separator in item for item in items))

    def _parsed(self, text: str, name: str = "") -> Any:
        try:
            if self.separator:
                return [self.value(item.strip()) for item in text.split(self.separator)]
            return self.value(text)
        except ValueError:
            if self.value is _finite:
                subject = f"--{self.name} {name}".strip()
                raise InputError(f"{subject} needs a number such as 0.5, not {text!r}.") from None
            raise self._misused(f"{name}={text}" if name else text) from None

    def _pairs(self, texts: Sequence[str]) -> dict[str, str]:
        pairs: dict[str, str] = {}
        for text in texts:
            # A name such as threshold[movement=active] holds an "=" of its own, and so may a value.
            head = text.partition("=")[0]
            start = text.find("]=") if "[" in head and "]" not in head else 0
            cut = text.find("=", start) if start >= 0 else -1
            name, value = text[:cut].strip(), text[cut + 1 :].strip()
            if cut < 0 or not name or not value:
                raise self._misused(text)
            if pairs.setdefault(name, value) != value:
                raise InputError(
                    f"--{self.name} names {name!r} twice. Give it once, as {self.form}."
                )
        return pairs

    def _misused(self, text: str) -> InputError:
        return InputError(f"--{self.name} takes {self.form}, but was given {text!r}.")


def as_list(given: Any) -> list[Any]:
    """One thing, or several, as a list."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return list(given) if several else [] if given is None else [given]


def finite_numbers(given: Mapping[str, Any]) -> dict[str, float]:
    numbers = {}
    for name, value in given.items():
        try:
            numbers[name] = _finite(value)
        except (TypeError, ValueError):
            raise InputError(f"{name} must be a finite number, not {value!r}.") from None
    return numbers


def _finite(value: Any) -> float:
    if not isfinite(float(value)):
        raise ValueError(value)
    return float(value)


def _level(level: Any) -> str:
    inside = isinstance(level, Real) and 0 < float(level) < 1
    return "" if inside else f"The level must lie between 0 and 1, as 0.75 does, not be {level!r}."


def _axis(axis: Any) -> str:
    return "" if axis in ("linear", "log") else f"The axis must be linear or log, not {axis!r}."


_ALL = [
    Option("column", "ROLE=COLUMN", "Which column plays a role.", READING, True),
    Option("where", "COLUMN=V1,V2", "Keep only rows with these values.", READING, True, ","),
    Option("yes", "V1,V2", "The responses that mean yes.", READING, separator=","),
    Option("no", "V1,V2", "The responses that mean no.", READING, separator=","),
    Option("unit", "ROLE=UNIT", "A column's unit, such as delay=s.", READING, True),
    Option(
        "missing", "[COLUMN=]V1,V2", "Your codes for a missing value.", READING, "sometimes", ","
    ),
    Option("sheet", "NAME", "A sheet or MATLAB variable, or all.", READING),
    Option("vary", "PARAMETER=COLUMN", "One fit, with a value for each level.", MODEL, True),
    Option("fix", "NAME=VALUE", "Hold a parameter at a value.", MODEL, True, value=_finite),
    Option("free", "NAME", "Estimate a parameter that is fixed.", MODEL, separator=","),
    Option("prior", "NAME=PRIOR", "Such as offset='Normal(0, 1)'.", MODEL, True),
    Option(
        "set",
        "NAME=VALUE",
        "A parameter to simulate with, or an input the table lacks.",
        MODEL,
        True,
        value=_finite,
    ),
    Option(
        "level",
        "P",
        "How far up a curve its threshold is (default 0.5).",
        MODEL,
        repeated=False,
        value=_finite,
        check=_level,
    ),
    Option(
        "axis",
        "linear|log",
        "A curve's axis (default: as the stimuli are spaced).",
        MODEL,
        repeated=False,
        check=_axis,
    ),
    Option("like", "DIR", "Observers like a saved fit's.", SIMULATING, repeated=False),
    Option(
        "range",
        "NAME=LOW:HIGH",
        "Keep observers within this range.",
        SIMULATING,
        True,
        ":",
        value=float,
    ),
    Option(
        "scheduler", "ADDRESS", "Spread the work over a Dask cluster.", SIMULATING, repeated=False
    ),
    # These belong to one command, which has their help.
    Option("effect", "NAME=SIZE", by_name=True, value=_finite),
    Option("participants", "whole numbers such as 10,20", separator=",", value=int),
    Option("trials", "whole numbers such as 10,20", separator=",", value=int),
]
OPTIONS = {option.name: option for option in _ALL}


def in_groups(*groups: str) -> list[Option]:
    return [option for option in _ALL if option.group in groups]


def checked(given: Mapping[str, Any], *groups: str) -> dict[str, Any]:
    """The options that were given in Python, which must be of these groups."""
    known = {option.name: option for option in in_groups(*groups)}
    given = {name: value for name, value in given.items() if value is not None}
    for name, value in given.items():
        if name not in known:
            raise unknown("option", name, known)
        if known[name].by_name is True and not isinstance(value, Mapping):
            raise InputError(f"{name} takes a dictionary by name, not {value!r}.")
        if problem := known[name].check(value):
            raise InputError(problem)
    return dict(given)
