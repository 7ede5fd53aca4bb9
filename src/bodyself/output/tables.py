"""Tables as CSV that a spreadsheet opens safely and that reads back unchanged."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import TextIO

import pandas as pd
from pandas.api.types import is_numeric_dtype

# A spreadsheet runs text that starts like a formula, unless an apostrophe comes first. Text with
# an apostrophe of its own gets a second one, so that reading can always remove the first.
_RISKY_START = re.compile(r"[\t\r']|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def write_table(table: pd.DataFrame, target: Path | TextIO) -> None:
    """Write CSV in full precision, with an apostrophe before text that looks like a formula."""
    # The csv module quotes a carriage return in a cell only if lines end in one.
    ending = "\r\n" if isinstance(target, Path) else "\n"
    _map_text(table, _escape).to_csv(target, index=False, lineterminator=ending)


def column_types(table: pd.DataFrame) -> list[str]:
    """What `read_table` needs to tell the participant `007` from the number 7."""
    return [str(kind) if is_numeric_dtype(kind) else "str" for kind in table.dtypes]


def read_table(path: Path, types: list[str]) -> pd.DataFrame:
    """Read what `write_table` wrote."""
    # The fast parser cuts a cell short at a null.
    engine = "python" if b"\0" in path.read_bytes() else "c"
    # Through text, because pandas's own parser may change the last digit of a number.
    table = pd.read_csv(path, dtype="str", na_filter=False, engine=engine)
    for name, kind in zip(table, types, strict=True):
        if kind in ("bool", "boolean"):
            table[name] = table[name].map({"True": True, "False": False}).astype(kind)
        elif kind != "str":
            table[name] = table[name].mask(table[name] == "").astype(kind)
    return _map_text(table, lambda text: text.removeprefix("'"))


def _escape(text: str) -> str:
    return f"'{text}" if _RISKY_START.match(text) and not _NUMBER.fullmatch(text) else text


def _map_text(table: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    """Apply `change` to the header and to every cell that holds text."""
    table = table.copy(deep=False)
    for name, column in table.items():
        if is_numeric_dtype(column):
            continue
        texts = [value for value in column.unique() if isinstance(value, str)]
        changed = {text: change(text) for text in texts if change(text) != text}
        if changed:
            table[name] = column.astype("str").replace(changed)
    return table.rename(columns=lambda name: change(str(name)))
