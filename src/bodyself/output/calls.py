"""The command, and the Python call, that make a result again."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

from bodyself.options import OPTIONS


def shell_command(command: str, arguments: Sequence[str], options: Mapping[str, Any]) -> str:
    """`bodyself COMMAND ...`, quoted for a POSIX shell. `options` are as Python takes them."""
    words = [word for name, x in _given(options).items() for word in OPTIONS[name].words(x)]
    paths = [f"./{x}" if x.startswith("-") else x for x in arguments]
    return shlex.join(["bodyself", command, *paths, *words, "--out", "results"])


def python_call(command: str, arguments: Sequence[str], options: Mapping[str, Any]) -> str:
    """`bodyself.COMMAND(...)`. The `arguments` are source code, such as `repr(path)`."""
    parts = [*arguments, *(f"{name}={value!r}" for name, value in _given(options).items())]
    return f'bodyself.{command}({", ".join(parts)}).save("results")'


def typable(options: Mapping[str, Any]) -> bool:
    return all(OPTIONS[name].typable(x) for name, x in options.items())


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in options.items()
        if value not in (None, [], {}) and (OPTIONS[name].form or value != OPTIONS[name].usually_on)
    }
