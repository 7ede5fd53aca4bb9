"""The cells of a CSV or TSV file, whatever its separator and whatever stands above its header."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median_high
from typing import NamedTuple

import chardet
import pandas as pd

from bodyself.data import limits
from bodyself.data.cells import number, numbered, text
from bodyself.data.request import NoTableError, Request
from bodyself.errors import InputError

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
HEADER_WITHIN = 100  # rows


class Header(NamedTuple):
    """A row that may be the header."""

    known: int  # how many of its cells name a role
    filled: int
    row: int  # from 1; without a header, the row above the first trial
    lines: int  # up to its end: more than `row` if a quoted cell holds a line break
    separator: str
    names: list[str]


_NO_HEADER = Header(0, 0, 0, 0, ",", [])


def text_of(path: Path) -> str:
    """A file's text, with LF at the end of each line."""
    saved = path.read_bytes()
    limits.check(path, saved.count(b"\n") - 1, limits.ROWS, "rows")
    encoding = chardet.detect(saved, include_encodings=ENCODINGS, max_bytes=len(saved) + 1)[
        "encoding"
    ]
    if encoding is None:
        raise UnicodeError("it is not text")
    return io.TextIOWrapper(io.BytesIO(saved), encoding).read()


def read_delimited(path: Path, request: Request) -> dict[str, pd.DataFrame]:
    """The one table of a text file."""
    try:
        return {"": parse(text_of(path).encode(), str(path), request)}
    except UnicodeError:
        raise InputError(f"{path} is not a table in plain text. Save it as CSV (UTF-8).") from None


def parse(content: bytes, name: str, request: Request, separators: str = "\t;,|") -> pd.DataFrame:
    """The cells of UTF-8 text under their header, indexed by row as in a spreadsheet."""
    if not content.strip():
        raise NoTableError(f"{name} is empty: it has no header and no rows.")
    try:
        header = _find_header(content, request, separators)
        cells = _cells(content, header, request)
    except csv.Error:
        raise InputError(f"{name} is not a table in plain text. Save it as CSV (UTF-8).") from None
    except InputError as error:
        raise InputError(f"{name}{error}") from None
    if not header.filled:
        request.note(name, f"there is no header, and the trials start at row {header.row + 1}")
    elif header.row > 1:
        request.note(name, f"row {header.row} was taken as the header")
    return cells


def names_a_role(content: bytes, request: Request) -> bool:
    """Whether tab-separated text may be a table of trials, or the rest of one."""
    header = _best_row(content, "\t", request, _NO_HEADER)
    return header.known > 0 or _headless(content, "\t") is not None


def _cells(content: bytes, header: Header, request: Request) -> pd.DataFrame:
    # Given a first row longer than the header, pandas would take its first cells for an index.
    first_row, _ = next(islice(_rows(content, header.separator), header.row, None), ([], 0))
    width = max(len(header.names), len(first_row))
    body = b"".join(content.split(b"\n", header.lines)[header.lines :])
    limits.check_shape("", body.count(b"\n"), width)

    if b'"' in body:
        body = _without_stray_quotes(body, header, width)

    def as_typed(name: str) -> bool:
        """007 is not 7. Where commas are free to be decimal, 1.000 may be a thousand."""
        rule = request.rule(name)
        doubted = header.separator == ";" or (header.separator != "," and rule and rule.guess_unit)
        return request.role(name) == "participant" or bool(doubted and has_point)

    has_point = b"." in body
    try:
        cells = pd.read_csv(
            io.BytesIO(body),
            sep=r"\s+" if header.separator == " " else header.separator,
            header=None,
            names=range(width + 1),  # Some rows may end in a separator.
            dtype={at: "str" for at, name in enumerate(header.names) if as_typed(name)},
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
    names = header.names + [""] * (cells.shape[1] - len(header.names))
    for position in [position for position, name in enumerate(names) if not name]:
        filled = cells[position].first_valid_index()
        if filled is None:
            del cells[position]
        elif position >= len(header.names):
            raise InputError(_too_long(filled))
    cells.columns = [names[position] or numbered(position + 1) for position in cells.columns]
    return cells


def _without_stray_quotes(body: bytes, header: Header, width: int) -> bytes:
    """A lone quotation mark opens a cell that swallows whole rows, up to the next one."""
    mark, lines = header.separator, body.decode().split("\n")
    if not any(line.count('"') % 2 for line in lines):
        return body
    if all(line.count(mark) == width - 1 for line in lines if line.strip()):
        return body.replace(b'"', b"")
    rows = csv.reader((line + "\n" for line in lines), delimiter=mark, skipinitialspace=True)
    for row, cells in enumerate(rows, start=header.row + 1):
        if any(x.count(mark) >= (width - 1) * x.count("\n") > 0 for x in cells):
            raise InputError(f", row {row}: a quotation mark opens a cell that holds other rows.")
    return body


def _too_long(row: int) -> str:
    return (
        f", row {row} has more cells than the header. If a cell holds the separator, as a decimal "
        "comma may, put it in quotes or save the file with semicolons or tabs."
    )


def _rows(content: bytes, separator: str) -> Iterator[tuple[list[str], int]]:
    """The first rows, each with the number of lines read so far."""
    with io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="") as lines:
        stripped = map(str.strip, lines) if separator == " " else lines
        reader = csv.reader(stripped, delimiter=separator, skipinitialspace=True)
        yield from ((cells, reader.line_num) for cells in islice(reader, HEADER_WITHIN + 1))


def _find_header(content: bytes, request: Request, separators: str) -> Header:
    """The row, under any separator, that names most roles; of those, the first of the fullest."""
    marks = "".join(mark for mark in separators if mark.encode() in content[:50_000])
    best = _NO_HEADER
    for separator in marks or separators[0]:
        best = _best_row(content, separator, request, best)
        if best.known > 1:
            return best
    spaces = " " * (len(separators) > 1)
    if best.filled < 2 and not best.known and spaces:
        spaced = _best_row(content, " ", request, best)
        best = spaced if spaced.known else best
    by_number = any(name.removeprefix(numbered("")).isdecimal() for name in request.column.values())
    if by_number or not (best.known or request.wide):
        bare = next(filter(None, (_headless(content, mark) for mark in marks + spaces)), None)
        if bare and by_number:
            return bare
        best = _NO_HEADER if bare else best
    if not best.filled:
        raise InputError(
            " has no header. Name the columns in its first row, or by number, as in "
            "--column delay=2 --column detected=3."
        )
    return best


def _headless(content: bytes, separator: str) -> Header | None:
    """Numbers for names, if the first row that is as wide as the rest holds a number."""
    rows = list(_rows(content, separator))
    widths = [sum(bool(cell.strip()) for cell in cells) for cells, _ in rows]
    usual = median_high([width for width in widths if width] or [0])
    for row, (cells, _) in enumerate(rows if usual > 1 else []):
        has_number = any(number(cell.strip()) is not None for cell in cells)
        # The first column often has no name.
        if widths[row] + (cells[:1] == [""]) >= usual and not has_number:
            return None
        if has_number and (widths[row] >= usual or len(cells) >= usual > widths[row] > 1):
            names = [numbered(position + 1) for position in range(len(cells))]
            return Header(0, 0, row, rows[row - 1][1] if row else 0, separator, names)
    return None


def _best_row(content: bytes, separator: str, request: Request, best: Header) -> Header:
    for row, (cells, lines) in enumerate(_rows(content, separator), start=1):
        names = [text(" ".join(cell.split())) for cell in cells]
        filled = [name for name in names if name]
        words = [name for name in filled if number(name) is None]
        known, numeric = sum(map(request.knows, words)), len(filled) - len(words)
        width = len(filled) + (request.wide and names[:1] == [""] and len(filled) > 1)
        if (known, width) > best[:2] and (not numeric or known > numeric or request.wide):
            best = Header(known, width, row, lines, separator, names)
            if known > 1:
                break
    return best
