"""A results folder that is replaced whole, and may hold the user's own files too.

New files are written into a hidden folder. Renaming that to `_READY` is the one step that makes
them the results: a failure before it changes nothing, and after it whoever next opens the folder
finishes moving them into place. `run.json` lists the files that are ours to replace.
"""

import json
import os
import tempfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from bodyself.errors import InputError
from bodyself.results.tables import column_types, read_table, write_table

FORMAT = 1
RECORD = "run.json"
_READY = ".bodyself-ready"
_BOOKKEEPING = ("format", "command", "files", "column_types")

# A table, a text, or a function that writes the file, such as a figure's `savefig`.
Content: TypeAlias = pd.DataFrame | str | Callable[[Path], object]


def check_writable(folder: str | Path, command: str, names: Iterable[str]) -> None:
    """Refuse a folder in which `command` could not write `names`, or only at a loss."""
    folder = Path(folder).expanduser()
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"Results go into a folder, and {nearest} is not one. Choose another.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"You have no permission to write in {nearest}. Choose another folder.")
    record = _open(folder)
    if record and record["command"] != command:
        raise InputError(
            f"{folder} holds the results of `{record['command']}`, which those of `{command}` "
            "would replace. Choose another folder."
        )
    for name in (*names, RECORD):
        path = folder / name
        if os.path.lexists(path) and (name not in record.get("files", ()) or path.is_dir()):
            raise InputError(
                f"{path} was not written by bodyself, and the results would overwrite it. "
                "Move it, or choose another folder."
            )


def write_folder(
    folder: str | Path, command: str, files: Mapping[str, Content], run: Mapping[str, Any]
) -> None:
    """Save `files` and `run`, in place of what the same command saved there before."""
    folder = Path(folder).expanduser()
    check_writable(folder, command, files)
    folder.mkdir(parents=True, exist_ok=True)
    tables = {name: table for name, table in files.items() if isinstance(table, pd.DataFrame)}
    record = {
        "format": FORMAT,
        "command": command,
        **run,
        "files": [*files, RECORD],
        "column_types": {name: column_types(table) for name, table in tables.items()},
    }
    contents = {**files, RECORD: json.dumps(record, indent=2, ensure_ascii=False) + "\n"}
    with tempfile.TemporaryDirectory(prefix=".bodyself-", dir=folder) as scratch:
        staged = Path(scratch, "new")
        staged.mkdir()
        for name, content in contents.items():
            _write(staged / name, content)
        staged.rename(folder / _READY)
    _finish_swap(folder)


def read_folder(folder: str | Path, command: str) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The tables, by file name, and the `run` that `write_folder` saved."""
    folder = Path(folder).expanduser()
    record = _open(folder)
    if record.get("command") != command:
        raise InputError(f"{folder} holds no results of `bodyself {command}`.")
    tables = {}
    for name, types in record["column_types"].items():
        path = folder / Path(name).name
        try:
            tables[name] = read_table(path, types)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"{path} is missing or has been changed: {error}") from error
    return tables, {key: value for key, value in record.items() if key not in _BOOKKEEPING}


def _write(path: Path, content: Content) -> None:
    if isinstance(content, pd.DataFrame):
        write_table(content, path)
    elif isinstance(content, str):
        # A file name that is not valid Unicode may be quoted in the text.
        path.write_text(content, encoding="utf-8", errors="backslashreplace")
    else:
        content(path)


def _open(folder: Path) -> dict[str, Any]:
    """The folder's record, once its files are in place."""
    if (folder / _READY).is_dir():
        _finish_swap(folder)
    return _record(folder)


def _record(folder: Path) -> dict[str, Any]:
    """What `run.json` holds, or nothing if there is none that bodyself wrote."""
    try:
        record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return {}
    if not (isinstance(record, dict) and "bodyself" in record):
        return {}
    if isinstance(record.get("format"), int) and record["format"] > FORMAT:
        raise InputError(
            f"{folder} was saved by bodyself {record['bodyself']} in format {record['format']}, "
            f"and this version knows formats up to {FORMAT}. Upgrade bodyself."
        )
    return record if all(key in record for key in _BOOKKEEPING) else {}


def _finish_swap(folder: Path) -> None:
    """Move the new files into place. Safe to repeat after an interruption at any point."""
    ready = folder / _READY
    if new := _record(ready):
        stale = set(_record(folder).get("files", ())) - set(new["files"])
        # Going by the folder's listing, an edited record cannot name a file outside it.
        for path in folder.iterdir():
            if path.name in stale and path.is_file():
                path.unlink()
        for path in sorted(ready.iterdir(), key=lambda path: path.name == RECORD):
            path.replace(folder / path.name)
    ready.rmdir()
