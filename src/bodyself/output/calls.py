"""The command, and the Python call, that make a result again."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

# Options whose values are typed as V1,V2. Any other list repeats its option.
_JOINED = ("where", "yes", "no", "missing", "sweep")
_USUALLY_ON = ("pool",)
_SHELL_NAMES = {"models": "model"}


def shell_command(command: str, arguments: Sequence[str], options: Mapping[str, Any]) -> str:
    """`bodyself COMMAND ...`, quoted for a POSIX shell. `options` are as Python takes them."""
    words = ["bodyself", command, *(f"./{x}" if x.startswith("-") else x for x in arguments)]
    for name, value in _given(options).items():
        flag = "--" + _SHELL_NAMES.get(name, name).replace("_", "-")
        if isinstance(value, bool) and name not in _JOINED:
            words.append(flag if value else f"--no-{flag[2:]}")
            continue
        for text in _typed(name, value):
            words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
    return shlex.join([*words, "--out", "results"])


def python_call(command: str, arguments: Sequence[str], options: Mapping[str, Any]) -> str:
    """`bodyself.COMMAND(...)`. The `arguments` are source code, such as `repr(path)`."""
    parts = [*arguments, *(f"{name}={value!r}" for name, value in _given(options).items())]
    return f'bodyself.{command}({", ".join(parts)}).save("results")'


def typable(options: Mapping[str, Any]) -> bool:
    """Whether a command can say all this: it would split a value at a comma."""
    values = [options.get(name) or [] for name in _JOINED]
    lists = [
        x for value in values for x in (value.values() if isinstance(value, dict) else [value])
    ]
    return not any("," in str(item) for items in lists for item in _items(items))


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in options.items()
        if (value is not False or name in (*_JOINED, *_USUALLY_ON)) and value not in (None, [], {})
    }


def _typed(name: str, value: Any) -> list[str]:
    if isinstance(value, Mapping):
        joint = ":" if name == "range" else ","
        return [f"{key}={joint.join(map(str, _items(each)))}" for key, each in value.items()]
    texts = [str(item) for item in _items(value)]
    return [",".join(texts)] if name in _JOINED else texts


def _items(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]
