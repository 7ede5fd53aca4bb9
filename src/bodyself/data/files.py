"""Which files a user means, and what their paths say about the participant."""

import glob
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

import pandas as pd

from bodyself.data.delimited import read_delimited
from bodyself.errors import InputError

# A new format is one entry here. Its function takes a path and the columns that the user named,
# with their roles, and returns the cells under their header, indexed by their row in the file.
FORMATS: dict[str, Callable[[Path, dict[str, str]], pd.DataFrame]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
}
OTHER_FORMATS = {".xlsx", ".xlsm", ".xls", ".ods", ".mat", ".sav", ".parquet", ".json"}

_NOT_DATA = ("readme", "license", "licence", "changes")
_BIDS_EVENTS = re.compile(r"sub-[A-Za-z0-9]+_.*events\.tsv")
_BIDS_SUBJECT = re.compile(r"sub-[A-Za-z0-9]+")


def load(path: Path, column: dict[str, str]) -> pd.DataFrame:
    """The cells of one file. A file named outright may have any ending, such as .dat."""
    suffix = path.suffix.lower()
    if suffix in OTHER_FORMATS:
        raise InputError(f"{path}: {suffix} files cannot be read. Save the table as CSV.")
    try:
        return FORMATS.get(suffix, read_delimited)(path, column)
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}.") from None


def expand(given: Sequence[str | os.PathLike[str]]) -> tuple[list[Path], list[Path]]:
    """The files behind paths, folders and globs, each once; and those in formats we do not read."""
    if not given:
        raise InputError("No data were given. Name a file or a folder.")
    files: list[Path] = []
    skipped: list[Path] = []
    for item in given:
        path = Path(item).expanduser()
        if os.path.exists(path) and not path.is_dir():  # noqa: PTH110 (never raises, unlike Path's)
            files.append(path)
            continue
        found = _in_folder(path) if os.path.isdir(path) else _matching(path)  # noqa: PTH112
        tables = [file for file in found if file.suffix.lower() not in OTHER_FORMATS]
        if not tables:
            raise InputError(
                f"{path} holds no table to read ({', '.join(FORMATS)}). Save the trials as CSV. "
                "Hidden files and bodyself's own results are passed over."
            )
        files += tables
        skipped += [file for file in found if file.suffix.lower() in OTHER_FORMATS]
    once: dict[Path, Path] = {}
    for file in files:
        once.setdefault(file.resolve(), file)
    return list(once.values()), skipped


def _matching(pattern: Path) -> list[Path]:
    matches = sorted(map(Path, glob.glob(str(pattern), recursive=True)))  # noqa: PTH207
    if not matches:
        raise InputError(f"There is no file or folder {str(pattern)!r}.")
    found: list[Path] = []
    for match in matches:
        if match.is_dir():
            found += _in_folder(match)
        elif not (match.parent / "run.json").exists() and not match.name.startswith("~$"):
            # "data/*" means the tables there, but "data/*.dat" means what it says.
            found += [match] if pattern.suffix or _may_be_data(match) else []
    return found


def _in_folder(folder: Path) -> list[Path]:
    found = sorted(filter(_may_be_data, _walk(folder)))
    events = [file for file in found if _BIDS_EVENTS.fullmatch(file.name)]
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
        if "run.json" in names or real in visited:
            folders.clear()
            # Listed among the skipped files, in case the folder is not one of our results.
            yield from (Path(parent, name) for name in names if name == "run.json")
            continue
        visited.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in names)


def _may_be_data(file: Path) -> bool:
    if file.name.startswith((".", "~$")) or file.stem.casefold() in _NOT_DATA:
        return False
    return file.suffix.lower() in FORMATS or file.suffix.lower() in OTHER_FORMATS


def participants(files: Collection[Path]) -> list[str]:
    """A name for each file's participant: the BIDS subject, else what sets its path apart."""
    paths = [file.absolute() for file in files]
    subjects = [_bids_subject(path) for path in paths]
    # One name without a digit, such as "sub-study", would make everyone one person.
    if all(subjects) and (len(set(subjects)) > 1 or not subjects[0][4:].isalpha()):
        return subjects
    if len(paths) == 1:
        return [paths[0].stem]
    # Words and the marks between them, so that p01 and p02 keep their "p0".
    words = [re.split(r"([\W_])", path.with_suffix("").as_posix()) for path in paths]
    start = _shared(words)
    end = _shared([each[start:][::-1] for each in words])
    return ["".join(each[start : len(each) - end]) for each in words]


def _bids_subject(path: Path) -> str:
    if match := _BIDS_SUBJECT.match(path.name):
        return match[0]
    folders = [part for part in path.parent.parts if _BIDS_SUBJECT.fullmatch(part)]
    return folders[-1] if folders else ""


def _shared(sequences: list[list[str]]) -> int:
    """How many items all begin with, leaving each at least one."""
    most = min(map(len, sequences)) - 1
    return next((at for at in range(most) if len({each[at] for each in sequences}) > 1), most)
