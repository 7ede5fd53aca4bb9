"""The command, and the Python call, that make a result again."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from bodyself.options import OPTIONS, Option

_USUALLY_ON = ("pool",)
_SHELL_NAMES = {"models": "model"}


def shell_command(command: str, arguments: Sequence[str], options: Mapping[str, Any]) -> str:
    """`bodyself COMMAND ...`, quoted for a POSIX shell. `options` are as Python takes them."""
    words = ["bodyself", command, *(f"./{x}" if x.startswith("-") else x for x in arguments)]
    for name, value in _given(options).items():
        flag = "--" + _SHELL_NAMES.get(name, name).replace("_", "-")
        if isinstance(value, bool) and name not in OPTIONS:
            words.append(flag if value else f"--no-{flag[2:]}")
            continue
        for text in OPTIONS.get(name, Option(name, "")).typed(value):
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return shlex.join([*words, "--out", "results"])


def python_call(command: str, arguments: Sequence[str], options: Mapping[str, Any]) -> str:
    """`bodyself.COMMAND(...)`. The `arguments` are source code, such as `repr(path)`."""
    parts = [*arguments, *(f"{name}={value!r}" for name, value in _given(options).items())]
    return f'bodyself.{command}({", ".join(parts)}).save("results")'


def typable(options: Mapping[str, Any]) -> bool:
    return all(OPTIONS[name].typable(x) for name, x in options.items() if name in OPTIONS)


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in options.items()
        if (value is not False or name in (*OPTIONS, *_USUALLY_ON)) and value not in (None, [], {})
    }
