"""The agent's settings by name, as a user types them or passes them in a dictionary."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from bodyself.errors import InputError, unknown
from bodyself.rubber_hand.perception import Settings

NAMES = tuple(field.name for field in fields(Settings))
PER_SIGNAL = ("prior_mean", "log_prior_precision")
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def agent_settings(
    given: Mapping[str, Any], signals: Sequence[str], others: Sequence[str] = ()
) -> tuple[Settings, dict[str, Any]]:
    """The agent's checked settings, and the untouched values of those among the caller's `others`.

    A value may be text. `log_prior_precision[Av]` sets one signal's, and overrides a value for all.
    """
    whole: dict[str, Any] = {}
    single: list[tuple[str, str, float]] = []
    for name, value in given.items():
        match = re.fullmatch(r"(\w+)\[\s*(.*?)\s*\]", str(name))
        if match and match[1] in PER_SIGNAL:
            if match[2] not in signals:
                raise unknown("signal", match[2], signals)
            single.append((match[1], match[2], finite(name, value)))
        elif name in NAMES:
            whole[name] = _typed(name, value) if isinstance(value, str) else value
        elif name not in others:
            raise unknown("setting", str(name), [*others, *NAMES])
    settings = Settings(**whole)
    each = {name: settings.per_signal(name, signals).tolist() for name in PER_SIGNAL}
    for name, signal, value in single:
        each[name][signals.index(signal)] = value
        whole[name] = tuple(each[name])
    rest = {name: value for name, value in given.items() if name in others}
    return Settings(**whole), rest


def finite(name: str, value: Any) -> float:
    """A setting that must be one number."""
    try:
        number = float(value)
    except (TypeError, ValueError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"The setting {name} needs a number such as 0.5, not {value!r}.")
    return number


def _typed(name: str, text: str) -> Any:
    if name == "selection":
        return text.casefold()
    return _TRUTH.get(text.casefold(), text) if name == "share" else finite(name, text)
