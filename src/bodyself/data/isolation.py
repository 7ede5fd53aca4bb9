"""A process of its own for the formats whose libraries can crash.

SciPy's MATLAB reader crashes on some damaged files, and calamine aborts on a sheet whose last cell
is too far away to fit in memory. Neither must take a user's session with it. Unlike
`multiprocessing`, loky does not run the user's script again in the worker.
"""

import os
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from bodyself.data.request import Request
from bodyself.errors import InputError

Reader = Callable[[Path, Request], dict[str, pd.DataFrame]]


def isolated(reader: Reader, path: Path, request: Request) -> dict[str, pd.DataFrame]:
    """What `reader(path, request)` returns or raises; or an error if it crashes."""
    from loky import get_reusable_executor

    worker = get_reusable_executor(max_workers=1, timeout=60, initializer=_silence)
    try:
        work = worker.submit(_read, Path.cwd(), reader, path, replace(request, decided={}))
        tables, decided = work.result()
    except BrokenExecutor:
        remedy = "Save it again, or as CSV."
        raise InputError(f"{path} is damaged, or too large for the memory. {remedy}") from None
    for decision, files in decided.items():
        request.decided.setdefault(decision, []).extend(files)
    return tables


def _silence() -> None:
    """A library's last words would only bury the message that names the file."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)


def _read(folder: Path, reader: Reader, path: Path, request: Request) -> Any:
    os.chdir(folder)
    return reader(path, request), request.decided
