"""Which files a user means, and which reader each needs."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from bodyself.data import bids, formats, limits
from bodyself.data.delimited import read_delimited
from bodyself.data.isolation import Reader, isolated
from bodyself.data.request import Request
from bodyself.data.workbooks import read_workbook
from bodyself.errors import InputError
from bodyself.runtime.paths import expanded, result_names

# A new format is one entry here. Its function returns the cells of each table under their header,
# indexed by their row, and named by their sheet ("" if it has none). Of copies, the first is read.
FORMATS: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], read_delimited),
    ".parquet": formats.read_parquet,
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".sav", ".zsav"], formats.read_spss),
    ".mat": formats.read_matlab,
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], formats.read_json),
}
_MAY_CRASH = (formats.read_matlab, read_workbook)

_NOT_DATA = ("readme", "license", "licence", "changes")


def reader_of(path: Path) -> Reader:
    """A file named outright may have any ending, such as .dat."""
    return FORMATS.get(path.suffix.lower(), read_delimited)


def load(path: Path, request: Request) -> dict[str, pd.DataFrame]:
    """The cells of one file, by sheet."""
    with opening(path):
        limits.check(path, path.stat().st_size, limits.BYTES, "bytes")
        reader = reader_of(path)
        with path.open("rb") as file:  # JATOS saves JSON as .txt.
            if reader is read_delimited and re.match(rb'\W{0,3}[\s\[]*{\s*"', file.read(64)):
                reader = formats.read_json
        return isolated(reader, path, request) if reader in _MAY_CRASH else reader(path, request)


@contextmanager
def opening(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from None
    except MemoryError:
        raise InputError(f"{path} does not fit in memory. Keep only what you need.") from None


def expand(given: Sequence[Any], skip: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """The files behind paths, folders and globs, each once; and those that are passed over."""
    if not given:
        raise InputError("No data were given. Name a file or a folder.")
    files: list[Path] = []
    skipped: list[Path] = []
    for item in given:
        if not isinstance(item, str | os.PathLike):
            remedy = "Join DataFrames with pandas.concat, and give an array's columns names."
            raise InputError(
                f"Data are files or one DataFrame, not {type(item).__name__}. {remedy}"
            )
        if not os.fspath(item):
            raise InputError("A file's name is empty. Name one, or give . for the current folder.")
        path = expanded(item)
        if os.path.exists(path) and not path.is_dir():  # noqa: PTH110 (never raises, unlike Path's)
            files.append(path)
            continue
        found = _in_folder(path) if os.path.isdir(path) else _matching(path)  # noqa: PTH112
        tables = _without_copies([file for file in found if file.name != "run.json"])
        if not tables:
            raise InputError(
                f"{path} holds no table to read ({', '.join(FORMATS)}). "
                "Hidden files and bodyself's own results are passed over."
            )
        files += [file for file in found if file in tables]
        skipped += [file for file in found if file not in tables]
    for pattern in skip:
        unwanted = {
            x
            for x in files
            if Path(pattern).parts and any(y.match(pattern) for y in (x, *x.parents))
        }
        if not 0 < len(unwanted) < len(set(files)):
            raise InputError(f"--skip {pattern!r} matches {'every' if unwanted else 'no'} file.")
        files, skipped = [x for x in files if x not in unwanted], skipped + sorted(unwanted)
    once: dict[object, Path] = {}
    size = 0
    for file in files:
        with opening(file):
            about = file.stat()
        # Some network drives give every file the number 0.
        if once.setdefault((about.st_dev, about.st_ino or file.resolve()), file) is file:
            size += about.st_size
    limits.check(given[0], size, limits.BYTES, "bytes")
    return list(once.values()), skipped


def _without_copies(found: list[Path]) -> set[Path]:
    """PsychoPy saves one session as both p01.csv and p01.xlsx, and BIDS describes it in JSON."""
    order = list(FORMATS.values())
    ranks = [(str(file).removesuffix(file.suffix), order.index(reader_of(file))) for file in found]
    best = dict(sorted(ranks, reverse=True))
    return {file for file, (stem, rank) in zip(found, ranks, strict=True) if rank == best[stem]}


def _matching(pattern: Path) -> list[Path]:
    matches = sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(f"There is no file or folder {str(pattern)!r}.")
    found: list[Path] = []
    for match in matches:
        if match.is_dir():
            found += _in_folder(match)
        elif not (_is_result(match) or match.name.startswith("~$")):
            # "data/*" means the tables there, but "data/*.dat" means what it says.
            found += [match] if pattern.suffix or _may_be_data(match) else []
    return found


def _in_folder(folder: Path) -> list[Path]:
    found = sorted(filter(_may_be_data, _walk(folder)))
    events = [file for file in found if bids.TRIALS.fullmatch(file.name)]
    if not events and not (folder / "dataset_description.json").exists():
        return found
    copies = {"derivatives", "sourcedata"}
    return [file for file in events if copies.isdisjoint(file.relative_to(folder).parts)]


def _walk(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise InputError(f"{error.filename} cannot be opened: {error.strerror}.")

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        real = Path(parent).resolve()
        results = result_names(real) if "run.json" in names else set()
        if results is None or real in visited:
            folders.clear()
            # Listed among the skipped files, in case the folder is not one of our results.
            yield from (Path(parent, name) for name in names if name == "run.json")
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in names if name not in results)


def _is_result(file: Path) -> bool:
    results = result_names(file.parent)
    return results is None or file.name in results


def _may_be_data(file: Path) -> bool:
    if file.name.startswith((".", "~$")) or file.stem.casefold() in _NOT_DATA:
        return False
    return file.suffix.lower() in FORMATS
