"""Units of time, length and frequency, and how headers spell them."""

import re

from bodyself.errors import InputError

_PER_SECOND = {"ms": 1e3, "s": 1.0, "us": 1e6, "ns": 1e9, "min": 1 / 60}
_FAMILIES = (_PER_SECOND, {"cm": 100.0, "mm": 1e3, "m": 1.0}, {"Hz": 1e3, "kHz": 1.0})
_SPELLINGS = {
    "s": "sec second sek sekunden",
    "ms": "msec milli millisecond millisekunden",
    "us": "μs usec micro microsecond",
    "ns": "nsec nano nanosecond",
    "min": "min minute",
    "m": "meter metre",
    "cm": "centimeter centimetre",
    "mm": "millimeter millimetre",
    "Hz": "hz hertz",
    "kHz": "khz kilohertz",
}
_SYMBOLS = {
    name + plural: symbol
    for symbol, names in _SPELLINGS.items()
    for name in names.split()
    for plural in ("", "s")
}
_SUFFIX = re.compile(
    r"(.+?)(?:\s*[(\[]\s*(?:in )?(.+?)\s*[)\]]"
    r"|[\s_./,-]*(?:in[\s_])?(ms|msecs?|milliseconds?|s(?<![a-z]s)|secs?|seconds?|mm|cm|deg|hz)"
    r"|[\s_./,-]+(m|us))\.?"
)


def split_unit(header: str) -> tuple[str, str]:
    """A header without its unit, and that unit or "", in lower case."""
    header = header.strip().casefold()
    match = _SUFFIX.fullmatch(header)
    return (match[1], match[2] or match[3] or match[4]) if match else (header, "")


def symbol(unit: str) -> str:
    folded = unit.strip().casefold()
    return _SYMBOLS.get(folded, folded)


def factors(unit: str) -> dict[str, float]:
    """What turns each unit of the same dimension into `unit`. Empty for an unknown unit."""
    unit = symbol(unit)
    family = next((each for each in _FAMILIES if unit in each), {})
    return {other: family[unit] / size for other, size in family.items()}


def per_second(unit: str) -> float:
    """How many of a recording's units of time make a second."""
    if symbol(unit) not in _PER_SECOND:
        raise InputError(
            f"{unit!r} is no unit of time. Give --unit time=UNIT, with one of: "
            f"{', '.join(_PER_SECOND)}."
        )
    return _PER_SECOND[symbol(unit)]
