"""How much is read. Each limit is far above any real study, and is checked before the work."""

from bodyself.errors import InputError

BYTES = 1_000_000_000  # of all the files together
# Workbooks, JSON and MATLAB files pass through a Python object for each cell.
UNPACKED_BYTES = 250_000_000
ROWS = 20_000_000
COLUMNS = 20_000
CELLS = 200_000_000
SHEET_CELLS = 20_000_000
PARTICIPANTS = 100_000
DESIGN_ROWS = 100_000  # distinct ones, of one participant


def check(subject: object, count: int, most: int, things: str, remedy: str = "") -> None:
    """Refuse a `count` above `most`."""
    if count > most:
        remedy = remedy or "Keep only the rows and columns that you need, or pool trials as counts."
        raise InputError(f"{subject}: {count:,} {things} are over the limit of {most:,}. {remedy}")


def check_shape(subject: object, rows: int, columns: int) -> None:
    check(subject, rows, ROWS, "rows")
    check(subject, columns, COLUMNS, "columns")
    check(subject, rows * columns, CELLS, "cells")


def check_unpacked(subject: object, size: int) -> None:
    check(subject, size, UNPACKED_BYTES, "bytes of content", "Save only the trials, or as CSV.")
