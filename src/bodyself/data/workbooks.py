"""The sheets of Excel and OpenDocument workbooks."""

import csv
import io
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from bodyself.data import limits
from bodyself.data.cells import listed, text
from bodyself.data.delimited import names_a_role, parse
from bodyself.data.request import NoTableError, Request, parsing, several


def read_workbook(path: Path, request: Request) -> dict[str, pd.DataFrame]:
    """The chosen sheets, else the only one that holds data."""
    with parsing(path, "a workbook"):
        sheets = _filled_sheets(path, request)
    if not sheets:
        raise NoTableError(f"{path} has no filled cell{' there' * bool(request.sheet)}.")
    if len(sheets) > 1 and not request.sheet:
        known = [name for name, content in sheets.items() if names_a_role(content, request)]
        if len(known) != 1:
            raise several(path, "sheet", list(sheets))
        others = listed([name for name in sheets if name not in known])
        request.note(path, f"only the sheet {known[0]!r} was read, as no role is named in {others}")
        sheets = {known[0]: sheets[known[0]]}
    elif request.sheet:
        request.note(path, f"--sheet chose {listed(list(sheets))}")
    return {
        name: parse(content, f"{path}[{name}]", request, "\t") for name, content in sheets.items()
    }


def _filled_sheets(path: Path, request: Request) -> dict[str, bytes]:
    """Each sheet as tab-separated text, so that its header and cells are judged as a CSV's are."""
    from python_calamine import CalamineWorkbook

    size = path.stat().st_size
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
    limits.check_unpacked(path, size)
    sheets, merges = {}, path.suffix.lower() != ".ods"  # calamine cannot tell those of ODS.
    with CalamineWorkbook.from_path(path) as book:
        for name in request.sheets(path, "sheet", book.sheet_names) or book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
            if sheet.end is None:
                continue
            cells = (sheet.end[0] + 1) * (sheet.end[1] + 1)
            remedy = "Delete any stray cell far from the table, or save it as CSV."
            limits.check(f"{path}[{name}]", cells, limits.SHEET_CELLS, "cells", remedy)
            rows: list[list[Any]] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            for (top, left), (bottom, _) in (merges and sheet.merged_cell_ranges) or ():
                for row in rows[top + 1 : bottom + 1] if left <= sheet.end[1] else ():
                    row[left] = rows[top][left]  # A merged cell holds for all its rows.
            content = io.StringIO()
            csv.writer(content, delimiter="\t", lineterminator="\n").writerows(
                map(_typed, row) for row in rows
            )
            if content.getvalue().strip('\t\n"'):
                sheets[name] = content.getvalue().encode()
    return sheets


def _typed(cell: object) -> str:
    """A cell as the sheet shows it, on one line. A failed formula must not pass for no answer."""
    return " ".join(text(getattr(cell, "value", cell)).splitlines())
