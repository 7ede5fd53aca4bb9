"""The cells of a CSV or TSV file, whatever its separator and whatever stands above its header."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import chardet
import pandas as pd

from bodyself.data.cells import MISSING, key, number
from bodyself.data.roles import recognise
from bodyself.errors import InputError

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
HEADER_WITHIN = 100  # rows


class Header(NamedTuple):
    """A row that may be the header."""

    known: int  # how many of its cells name a role
    filled: int
    row: int  # from 1
    lines: int  # up to its end: more than `row` if a quoted cell holds a line break
    separator: str
    names: list[str]


def read_delimited(path: Path, column: dict[str, str]) -> pd.DataFrame:
    """The cells under their header, indexed by row as a spreadsheet numbers them."""
    content = path.read_bytes()
    encoding = chardet.detect(content, include_encodings=ENCODINGS, max_bytes=len(content) + 1)
    try:
        if encoding["encoding"] is None:
            raise UnicodeError
        # As UTF-8 with one kind of line ending, which pandas parses fastest and without slips.
        content = io.TextIOWrapper(io.BytesIO(content), encoding["encoding"]).read().encode()
        return _parse(content, column)
    except (UnicodeError, csv.Error):
        raise InputError(f"{path} is not a table in plain text. Save it as CSV (UTF-8).") from None
    except InputError as error:
        raise InputError(f"{path}{error}") from None


def _parse(content: bytes, column: dict[str, str]) -> pd.DataFrame:
    header = _find_header(content, {name.casefold() for name in column.values()})
    names, separator = header.names, header.separator
    # Given a first row longer than the header, pandas would take its first cells for an index.
    first_row, _ = next(islice(_rows(content, separator), header.row, None), ([], 0))
    width = max(len(names), len(first_row))
    as_typed = _text_columns(header, first_row, column, large=len(content) > 1_000_000)
    body = io.BytesIO(content)
    for _ in range(header.lines):
        body.readline()
    try:
        cells = pd.read_csv(
            body,
            sep=r"\s+" if separator == " " else separator,
            header=None,
            names=range(width),
            dtype=as_typed,
            keep_default_na=False,
            na_values=[""],
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
        )
    except pd.errors.ParserError as error:
        if long_row := re.search(r"fields in line (\d+)", str(error)):
            raise InputError(_too_long(header.row + int(long_row[1]))) from None
        raise InputError(": a quotation mark is never closed. Close or remove it.") from None
    cells.index = pd.RangeIndex(header.row + 1, header.row + 1 + len(cells))
    names = names + [""] * (width - len(names))
    for position in [position for position, name in enumerate(names) if not name]:
        filled = cells[position].first_valid_index()
        if filled is None:
            del cells[position]
        elif position >= len(header.names):
            raise InputError(_too_long(filled))
    cells.columns = [names[position] or f"column {position + 1}" for position in cells.columns]
    return cells


def _text_columns(
    header: Header, first_row: list[str], column: dict[str, str], large: bool
) -> dict[int, str]:
    """The type, by position, of each column that pandas should not try to read as numbers."""
    chosen = column.get("participant", "").casefold()
    types = {}
    for position, name in enumerate(header.names):
        first = key(first_row[position].strip()) if position < len(first_row) else ""
        # Categories spare hashing millions of strings. They are slow to set up for a small file,
        # and pandas makes numbers of them unless one is a word.
        if large and isinstance(first, str) and first not in MISSING:
            types[position] = "category"
        # 007 is not 7; and where semicolons separate, 1.000 may be a thousand.
        elif (
            recognise(name)[0] == "participant"
            or name.casefold() == chosen
            or header.separator == ";"
        ):
            types[position] = "object"
    return types


def _too_long(row: int) -> str:
    return (
        f", row {row} has more cells than the header. If a cell holds the separator, as a decimal "
        "comma may, put it in quotes or save the file with semicolons or tabs."
    )


def _rows(content: bytes, separator: str) -> Iterator[tuple[list[str], int]]:
    """The first rows, each with the number of lines read so far."""
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    stripped = map(str.strip, lines) if separator == " " else lines
    reader = csv.reader(stripped, delimiter=separator, skipinitialspace=True)
    return ((cells, reader.line_num) for cells in islice(reader, HEADER_WITHIN + 1))


def _find_header(content: bytes, wanted: set[str]) -> Header:
    """The row, under any separator, that names most roles; of those, the first of the fullest."""
    start = content[:50_000]
    best = Header(0, 0, 0, 0, ",", [])
    for separator in [mark for mark in "\t;,|" if mark.encode() in start] or [","]:
        best = _best_row(content, separator, wanted, best)
        if best.known > 1:
            return best
    if best.filled < 2 and not best.known:
        spaced = _best_row(content, " ", wanted, best)
        best = spaced if spaced.known else best
    if not best.filled:
        raise InputError(" has no header. Its first row should name the columns.")
    return best


def _best_row(content: bytes, separator: str, wanted: set[str], best: Header) -> Header:
    for row, (cells, lines) in enumerate(_rows(content, separator), start=1):
        names = [" ".join(cell.split()) for cell in cells]
        filled = [name for name in names if name]
        known = sum(bool(recognise(name)[0]) or name.casefold() in wanted for name in filled)
        numeric = sum(number(name) is not None for name in filled)
        if (known, len(filled)) > best[:2] and (not numeric or known > numeric):
            best = Header(known, len(filled), row, lines, separator, names)
            if known > 1:
                break
    return best
